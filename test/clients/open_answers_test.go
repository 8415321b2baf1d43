package clients_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
)

func TestAClientThatValidatesAnswersOutlivesANewField(t *testing.T) {
	t.Parallel()
	seen := map[*openapi3.Schema]bool{}
	var check func(*openapi3.SchemaRef)
	check = func(ref *openapi3.SchemaRef) {
		if ref == nil || seen[ref.Value] {
			return
		}
		schema := ref.Value
		seen[schema] = true
		open := schema.AdditionalProperties.Has
		assert.True(t, open == nil || *open, "%s is in an answer, so leave out additionalProperties: false", ref.Ref)
		for _, part := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.AllOf, schema.AnyOf, schema.OneOf) {
			check(part)
		}
		check(schema.Items)
	}

	check(apptest.Spec().Components.Schemas["AnyEvent"])
	for _, path := range apptest.Spec().Paths.Map() {
		for _, operation := range path.Operations() {
			for _, response := range operation.Responses.Map() {
				for _, content := range response.Value.Content {
					check(content.Schema)
				}
			}
		}
	}
}
