// Creates one order, however many tries that takes:
//   npm ci && ORDERD_URL=http://127.0.0.1:8080 ORDERD_API_KEY=… npm run example
import { connect, unwrap } from "./src/index.js";

const orderd = connect({ baseUrl: process.env.ORDERD_URL ?? "", bearer: process.env.ORDERD_API_KEY ?? "" });

const order = await unwrap(
  orderd.POST("/api/orders", {
    body: { customer_id: "c-7", currency: "USD", items: [{ name: "Oolong", unit_amount: 1250, quantity: 2 }] },
  }),
);
console.log(`order ${order.order_no} is ${order.status}; pay at ${order.checkout_url}`);
