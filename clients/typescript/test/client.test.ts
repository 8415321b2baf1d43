// test/clients runs this file. It sets ORDERD_URL, and LOSSY_URL to a proxy that loses three answers to each write.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, test, type TestContext } from "node:test";
import { Webhook } from "standardwebhooks";

import { connect, OrderdError, unwrap, verifyWebhook, WebhookVerificationError } from "../src/index.js";

const bearer = process.env.ORDERD_API_KEY ?? "";
const orderd = connect({ baseUrl: process.env.ORDERD_URL ?? "", bearer });
const lossyUrl = process.env.LOSSY_URL ?? "";

const newOrder = (customer_id: string) => ({
  customer_id,
  currency: "USD",
  items: [{ name: "Oolong", unit_amount: 1250, quantity: 2 }],
});

async function collect<Item>(items: AsyncIterable<Item>) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

const ordersOf = (customer_id: string) => collect(orderd.list("/api/orders", { params: { query: { customer_id, limit: 2 } } }));

test("a filter that is empty or null is refused, and only an unset one is left out", async () => {
  await unwrap(orderd.GET("/api/orders", { params: { query: { customer_id: undefined } } }));
  for (const missing of ["", JSON.parse("null")]) {
    assert.match((await failureOf(ordersOf(missing))).message, /customer_id is empty/);
  }
});

test("a page is refused an API key", () => {
  Reflect.set(globalThis, "document", {});
  try {
    assert.throws(() => connect({ baseUrl: lossyUrl, bearer }), /customer-tokens/);
  } finally {
    Reflect.deleteProperty(globalThis, "document");
  }
});

async function failureOf(call: Promise<unknown>) {
  const error = await call.then(() => "no error", (error: unknown) => error);
  assert.ok(error instanceof OrderdError, String(error));
  return error;
}

/** A server that gives every request one answer, or with status 0 none, and notes when each came. */
async function stub(t: TestContext, status: number, retryAfter?: string, code?: string) {
  const arrivals: number[] = [];
  const server = createServer((_, response) => {
    arrivals.push(performance.now());
    if (status === 0) return;
    response.writeHead(status, retryAfter ? { "Retry-After": retryAfter } : {});
    response.end(code ? JSON.stringify({ code, detail: "wait" }) : "<h1>Sorry</h1>");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { arrivals, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

describe("the client", { concurrency: true }, () => {
  test("has one effect when answers are lost, also where the spec has no key parameter", async () => {
    const lossy = connect({ baseUrl: lossyUrl, bearer });
    const [order, token] = await Promise.all([
      unwrap(lossy.POST("/api/orders", { body: newOrder("lossy") })),
      unwrap(lossy.POST("/api/customer-tokens", { body: { customer_id: "lossy" } })),
    ]);
    assert.deepEqual(await ordersOf("lossy"), [order]);
    assert.ok(token.token);
  });

  test("gives up with a key that finishes the call later", async () => {
    const impatient = connect({ baseUrl: lossyUrl, bearer, tries: 1 });
    const body = newOrder("impatient");
    const error = await failureOf(unwrap(impatient.POST("/api/orders", { body })));
    assert.equal(error.retryable, true);
    await unwrap(orderd.POST("/api/orders", { body, params: { header: { "Idempotency-Key": error.idempotencyKey } } }));
    assert.equal((await ordersOf("impatient")).length, 1);
  });

  test("makes a key for each call, and pages through lists", async () => {
    for (let i = 0; i < 5; i++) await unwrap(orderd.POST("/api/orders", { body: newOrder("many") }));
    const orders = await ordersOf("many");
    assert.equal(new Set(orders.map((order) => order.order_no)).size, 5);

    const path = { order_no: orders[0].order_no };
    for (const text of ["a", "b"]) await unwrap(orderd.POST("/api/orders/{order_no}/notes", { params: { path }, body: { text } }));
    const notes = await collect(orderd.list("/api/orders/{order_no}/notes", { params: { path, query: { limit: 1 } } }));
    assert.deepEqual(notes.map((note) => note.text), ["b", "a"]);
  });

  test("drops a unit, and voids a part by its reference", async () => {
    const { order_no } = await unwrap(orderd.POST("/api/orders", { body: newOrder("parts") }));
    const params = { path: { order_no } };
    const outstanding = async () => (await unwrap(orderd.GET("/api/orders/{order_no}", { params }))).amount_outstanding;
    await unwrap(orderd.POST("/api/orders/{order_no}/drops", { params, body: { items: [{ line: 1, quantity: 1 }] } }));
    const part = { amount: 250, partial: true, reference: "TS 7/26#1" };
    const { pay_no } = await unwrap(orderd.POST("/api/orders/{order_no}/payments", { params, body: part }));
    assert.equal(await outstanding(), 1000);
    await unwrap(orderd.POST("/api/payments/offline/{pay_no}/void", { params: { path: { pay_no } }, body: { reason: "Bounced" } }));
    assert.equal(await outstanding(), 1250);
  });

  test("ends the event feed when it has caught up", async () => {
    const { order_no } = await unwrap(orderd.POST("/api/orders", { body: newOrder("feed") }));
    const read = (cursor?: string) => collect(orderd.pages("/api/events", { params: { query: { order_no, cursor } } }));
    let pages = await read();
    while (pages.length === 0) pages = await read();
    assert.deepEqual(pages[0].data.map((event) => event.type), ["order.created"]);
    assert.deepEqual(await read(pages[0].next_cursor), []);
  });

  test("reports a feed cursor that is lost, and where to go on", async () => {
    const error = await failureOf(collect(orderd.pages("/api/events", { params: { query: { cursor: "1.evt_1_1" } } })));
    assert.deepEqual([error.code, error.resumeCursor, error.retryable], ["cursor_lost", "0", false]);
  });

  test("reports a refusal as a value, and through unwrap as an error", async () => {
    const call = orderd.GET("/api/orders/{order_no}", { params: { path: { order_no: "none" } } });
    assert.equal((await call).error?.code, "not_found");
    const error = await failureOf(unwrap(call));
    assert.deepEqual([error.code, error.status, error.retryable], ["not_found", 404, false]);
    assert.ok(error.requestId);
  });

  for (const [status, retryAfter, code, tries] of [
    [409, "1", "in_progress", 2],
    [429, "1", "rate_limited", 2],
    [429, undefined, undefined, 2],
    [503, "3600", undefined, 1],
    [409, undefined, "out_of_stock", 1],
  ] as const) {
    test(`tries ${tries} times after ${status} with Retry-After ${retryAfter}`, async (t) => {
      const { baseUrl, arrivals } = await stub(t, status, retryAfter, code);
      const error = await failureOf(unwrap(connect({ baseUrl, bearer, tries: 2 }).GET("/api/orders")));
      assert.deepEqual([error.status, error.code, arrivals.length], [status, code, tries]);
      if (retryAfter === "1") assert.ok(arrivals[1] - arrivals[0] >= 1000);
    });
  }

  test("throws the network's own error unless unwrapped", async (t) => {
    const { baseUrl } = await stub(t, 0);
    await assert.rejects(connect({ baseUrl, bearer, tries: 2, timeoutMs: 50 }).GET("/api/orders"), { name: "TimeoutError" });
  });

  test("stops waiting when the caller aborts", async (t) => {
    const { baseUrl, arrivals } = await stub(t, 503, "60");
    const signal = AbortSignal.timeout(500);
    await assert.rejects(unwrap(connect({ baseUrl, bearer }).GET("/api/orders", { signal })), { name: "TimeoutError" });
    assert.ok(arrivals.length <= 1);
  });

  test("keeps the key of a write that the caller aborts", async (t) => {
    const { baseUrl } = await stub(t, 503, "60");
    const call = connect({ baseUrl, bearer }).POST("/api/orders", { body: newOrder("c-1"), signal: AbortSignal.timeout(500) });
    const error = await failureOf(unwrap(call));
    assert.ok(error.retryable && error.idempotencyKey);
  });

  test("verifies a webhook, and refuses one that is changed, old or unsigned", () => {
    const secret = `whsec_${btoa("a secret of thirty-two characters")}`;
    const body = JSON.stringify({ type: "refund.failed", data: { refund_no: "退款-1" } });
    const signedAt = (time: Date) => ({
      "webhook-id": "evt_1",
      "webhook-timestamp": String(Math.floor(time.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign("evt_1", time, body),
    });
    const headers = signedAt(new Date());
    for (const event of [verifyWebhook(secret, body, new Headers(headers)), verifyWebhook(secret, Buffer.from(body), headers)]) {
      if (event.type !== "refund.failed") assert.fail(event.type);
      assert.equal(event.data.refund_no, "退款-1");
      // @ts-expect-error A refund has no checkout URL.
      assert.equal(event.data.checkout_url, undefined);
    }
    assert.throws(() => verifyWebhook(secret, `${body} `, headers), WebhookVerificationError);
    assert.throws(() => verifyWebhook(secret, body, signedAt(new Date(Date.now() - 600_000))), WebhookVerificationError);
    assert.throws(() => verifyWebhook(secret, body, {}), WebhookVerificationError);
  });
});
