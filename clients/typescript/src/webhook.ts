import { Webhook } from "standardwebhooks";

import type { Schemas } from "./schemas.js";

export { WebhookVerificationError } from "standardwebhooks";

/** An event whose `data` is known once its `type` has been checked. A later orderd may send more types. */
export type TypedEvent = Schemas["AnyEvent"];

/** The headers of a fetch Request, or of a request in Node or Express. */
type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/**
 * Returns the event in a webhook. `body` is the request's body as it arrived, not parsed.
 * It throws a WebhookVerificationError if the secret did not sign it, or did so over five minutes ago.
 */
export function verifyWebhook(secret: string, body: string | Uint8Array, headers: RequestHeaders): TypedEvent {
  const signed: Record<string, string> = {};
  if (isFetchHeaders(headers)) {
    headers.forEach((value, name) => (signed[name] = value));
  } else {
    for (const [name, value] of Object.entries(headers)) signed[name] = String(value ?? "");
  }
  return new Webhook(secret).verify(body, signed) as TypedEvent;
}

/** instanceof would miss the Headers class that a framework brings along. */
function isFetchHeaders(headers: RequestHeaders): headers is Headers {
  return typeof headers.forEach === "function";
}
