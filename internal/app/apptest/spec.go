package apptest

import (
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
)

// Spec is api/openapi.yaml, parsed.
var Spec = sync.OnceValue(loadSpec)

func loadSpec() *openapi3.T { return gatewaytest.Must(openapi3.NewLoader().LoadFromData(api.Spec)) }

// specRouter has a spec whose objects are closed, so that a test fails on a field that the spec lacks.
// The published one leaves answers open, so that a client which validates outlives a new field.
var specRouter = sync.OnceValue(func() routers.Router {
	spec := loadSpec()
	spec.Servers = nil // It must match any host.
	for name, schema := range spec.Components.Schemas {
		if name != "EventBase" { // It is only a part of other objects.
			closeObjects(schema.Value)
		}
	}
	return gatewaytest.Must(legacy.NewRouter(spec))
})

func closeObjects(schema *openapi3.Schema) {
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
	for _, property := range schema.Properties {
		closeObjects(property.Value)
	}
	if schema.Items != nil {
		closeObjects(schema.Items.Value)
	}
}
