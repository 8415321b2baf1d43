export { connect, type Options, type Orderd } from "./connect.js";
export { OrderdError, unwrap, type ErrorCode } from "./errors.js";
export type { Schemas } from "./schemas.js";
export { verifyWebhook, WebhookVerificationError, type TypedEvent } from "./webhook.js";
