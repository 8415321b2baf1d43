// Verifies one of orderd's webhooks and signs a callback, with the npm package.
import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";

/**
 * @type {{
 *   webhook: { secret: string, body: string, headers: Record<string, string> },
 *   callback: { secret: string, body: string },
 * }}
 */
const { webhook, callback } = JSON.parse(readFileSync(0, "utf8"));
const now = new Date();

console.log(JSON.stringify({
  verified: new Webhook(webhook.secret).verify(webhook.body, webhook.headers),
  headers: [
    "webhook-id", "msg_1",
    "webhook-timestamp", String(Math.floor(now.getTime() / 1000)),
    "webhook-signature", new Webhook(callback.secret).sign("msg_1", now, callback.body),
  ],
}));
