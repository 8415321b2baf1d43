import createClient, { type Client } from "openapi-fetch";

import type { components, paths } from "./schema.gen.js";

export type Schemas = components["schemas"];

export interface Options {
  baseUrl: string;
  /** An API key, or in a browser a customer token. */
  bearer: string;
  /** How often one request is sent at most; 6 by default. */
  tries?: number;
  /** How long one try may take; 15,000 by default. */
  timeoutMs?: number;
}

/**
 * Returns a typed client that sends a request again, unchanged, until its answer is final.
 * Every try has the same Idempotency-Key, so together they have one effect.
 */
export function connect({ baseUrl, bearer, tries = 6, timeoutMs = 15_000 }: Options): Client<paths> {
  return createClient<paths>({
    baseUrl,
    headers: { Authorization: `Bearer ${bearer}` },
    async fetch(request) {
      for (let attempt = 1; ; attempt++) {
        let pauseMs = 100 * 2 ** attempt;
        try {
          const signal = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
          const response = await fetch(request.clone(), { signal });
          await response.clone().arrayBuffer(); // an answer can also be lost halfway
          // Retry-After comes with in_progress and rate_limited. Any other 4xx is final.
          const retryAfter = response.headers.get("Retry-After");
          if (attempt >= tries || (response.status < 500 && retryAfter === null)) return response;
          pauseMs = Math.max(pauseMs, 1000 * Number(retryAfter) || 0);
        } catch (error) {
          if (attempt >= tries || request.signal.aborted) throw error;
        }
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
    },
  });
}
