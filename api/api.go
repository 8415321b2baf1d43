// Package api holds orderd's OpenAPI spec, and the models and Go client generated from it.
package api

import _ "embed"

//go:generate go tool oapi-codegen -config codegen/models.yaml openapi.yaml
//go:generate go tool oapi-codegen -config codegen/client.yaml openapi.yaml
//go:generate go tool oapi-codegen -config codegen/server.yaml openapi.yaml

// Spec is openapi.yaml.
//
//go:embed openapi.yaml
var Spec []byte
