import type { components } from "./schema.gen.js";

/** Every model of the API, such as `Schemas["Order"]`. */
export type Schemas = components["schemas"];
