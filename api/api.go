// Package api is orderd's Go client and its OpenAPI spec. Start with [Connect] and [VerifyWebhook].
// The models and the methods of the client are generated from the spec.
package api

import _ "embed"

//go:generate go tool oapi-codegen -config codegen/models.yaml openapi.yaml
//go:generate go tool oapi-codegen -config codegen/client.yaml openapi.yaml
//go:generate go tool oapi-codegen -config codegen/server.yaml openapi.yaml

// Spec is openapi.yaml.
//
//go:embed openapi.yaml
var Spec []byte
