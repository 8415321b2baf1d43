// Verifies an event that the Go stand-in signed, and signs it anew. Makes no request.
import { json } from 'node:stream/consumers';
import Stripe from 'stripe';

/** @type {{payload: string, header: string, secret: string}} */
const { payload, header, secret } = await json(process.stdin);

const { type } = Stripe.webhooks.constructEvent(payload, header, secret);
console.log(JSON.stringify({ type, header: Stripe.webhooks.generateTestHeaderString({ payload, secret }) }));
