// @ts-check

/** @typedef {{url: string, dom_id: string, deepLinking: boolean, showExtensions: boolean, validatorUrl: null}} Options */

const { SwaggerUIBundle } = /** @type {typeof window & {SwaggerUIBundle: (options: Options) => void}} */ (window);

SwaggerUIBundle({
  url: new URL("../openapi.yaml", import.meta.url).href,
  dom_id: "#swagger-ui",
  deepLinking: true,
  // This shows each operation's x-callers.
  showExtensions: true,
  // By default Swagger UI sends the spec's address to an outside validator.
  validatorUrl: null,
});
