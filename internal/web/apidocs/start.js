// @ts-check

/** @typedef {{url: string, dom_id: string, deepLinking: boolean, showExtensions: boolean, validatorUrl: null, requestInterceptor: (call: Call) => Call}} Options */
/** @typedef {{url: string, method?: string, body?: unknown, headers: Record<string, string>}} Call */

const { SwaggerUIBundle } = /** @type {typeof window & {SwaggerUIBundle: (options: Options) => void}} */ (window);

let lastWrite = "";
let lastKey = "";

/**
 * Gives a write an Idempotency-Key if none was typed. The same write twice in a row keeps its key, so a
 * double click acts once. Any other gets a new one.
 * @param {Call} call
 */
function withKey(call) {
  if ((call.method ?? "GET") === "GET" || call.headers["Idempotency-Key"]) return call;
  // A file cannot be compared, so each upload is a new write.
  const write = call.body instanceof FormData ? "" : JSON.stringify([call.method, call.url, call.headers, call.body]);
  if (write === "" || write !== lastWrite) lastKey = crypto.getRandomValues(new Uint32Array(4)).join("-");
  lastWrite = write;
  call.headers["Idempotency-Key"] = lastKey;
  return call;
}

SwaggerUIBundle({
  url: new URL("../openapi.yaml", import.meta.url).href,
  dom_id: "#swagger-ui",
  deepLinking: true,
  // This shows each operation's x-callers.
  showExtensions: true,
  // By default Swagger UI sends the spec's address to an outside validator.
  validatorUrl: null,
  requestInterceptor: withKey,
});
