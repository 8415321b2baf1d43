import createClient, { createQuerySerializer, type Client } from "openapi-fetch";

import { listsOf, type Lists } from "./lists.js";
import type { paths } from "./schema.gen.js";
import { send } from "./send.js";

export interface Options {
  baseUrl: string;
  /** An API key, or in a browser a customer token. */
  bearer: string;
  /** How often one request is sent at most; 6 by default. */
  tries?: number;
  /** How long one try may take; 15,000 by default. */
  timeoutMs?: number;
}

export type Orderd = Client<paths> & Lists;

const serializeQuery = createQuerySerializer();

/** Only `undefined` is left out. A filter that is null is sent empty, so that orderd refuses it and lists nobody's rows. */
function querySerializer(query: object): string {
  return serializeQuery(Object.fromEntries(Object.entries(query).map(([name, value]) => [name, value === null ? "" : value])));
}

/**
 * Returns a typed client that sends a request again, unchanged, until its answer is final.
 * A write gets a new Idempotency-Key unless it has one. Every try has that key, so together they have one effect.
 */
export function connect({ baseUrl, bearer, tries = 6, timeoutMs = 15_000 }: Options): Orderd {
  if ("document" in globalThis && !bearer.trim().startsWith("odc_")) {
    throw new TypeError("orderd: every visitor can read a page's API key; give a browser a token from POST /api/customer-tokens");
  }
  const client = createClient<paths>({
    baseUrl,
    headers: { Authorization: `Bearer ${bearer}` },
    querySerializer,
    fetch: (request) => send(request, tries, timeoutMs),
  });
  return { ...client, ...listsOf(client) };
}
