// Creates one order, however many tries that takes:
//   npm ci && ORDERD_URL=http://127.0.0.1:8080 ORDERD_API_KEY=… npm run example
import { connect } from "./src/index.js";

const orderd = connect({ baseUrl: process.env.ORDERD_URL ?? "", bearer: process.env.ORDERD_API_KEY ?? "" });

// One key for one intent. A shop stores it with the cart, so that it outlives a crash too.
const key = crypto.randomUUID();
const { data: order, error, response } = await orderd.POST("/api/orders", {
  params: { header: { "Idempotency-Key": key } },
  body: { customer_id: "c-7", currency: "USD", items: [{ name: "Oolong", unit_amount: 1250, quantity: 2 }] },
});
if (!order) throw new Error(`${response.status}: ${JSON.stringify(error)}`);

console.log(`order ${order.order_no} is ${order.status}; pay at ${order.checkout_url}`);
