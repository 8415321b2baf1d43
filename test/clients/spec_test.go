package clients_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
)

func schemaNamed(name string) *openapi3.Schema { return apptest.Spec().Components.Schemas[name].Value }

func refsOf(schemas openapi3.SchemaRefs) (refs []string) {
	for _, schema := range schemas {
		refs = append(refs, schema.Ref)
	}
	return refs
}

func TestEveryEventTypeHasItsSchema(t *testing.T) {
	t.Parallel()
	types, union := schemaNamed("EventType").Enum, schemaNamed("AnyEvent")
	kindsOfData := refsOf(schemaNamed("Event").Properties["data"].Value.AnyOf)
	assert.Len(t, union.OneOf, len(types), "oneOf of AnyEvent needs one schema for each EventType")
	for _, eventType := range types {
		name := eventType.(string)
		target, found := union.Discriminator.Mapping[name]
		require.True(t, found, "the mapping of AnyEvent lacks %s", name)
		at := slices.Index(refsOf(union.OneOf), target.Ref)
		require.NotEqual(t, -1, at, "oneOf of AnyEvent lacks %s", target.Ref)
		own := union.OneOf[at].Value.AllOf[1].Value.Properties
		assert.Equal(t, []any{name}, own["type"].Value.Enum, "the type in %s", target.Ref)
		assert.Contains(t, kindsOfData, own["data"].Ref, "the data of Event lacks a kind")

		typed, err := api.Event{Type: api.EventType(name), Data: json.RawMessage("{}")}.Typed()
		require.NoError(t, err)
		assert.IsNotType(t, api.Event{}, typed, "run make generate")
	}

	shared := slices.Collect(maps.Keys(schemaNamed("EventBase").Properties))
	all := slices.Collect(maps.Keys(schemaNamed("Event").Properties))
	assert.ElementsMatch(t, all, append(shared, "type", "data"), "Event and EventBase have drifted apart")
}

func TestEveryListHasTheShapeThatTheClientsPageThrough(t *testing.T) {
	t.Parallel()
	for name, schema := range apptest.Spec().Components.Schemas {
		fields := schema.Value.Properties
		if fields["data"] == nil || fields["next_cursor"] == nil {
			continue
		}
		assert.Len(t, fields, 2, "%s must have only data and next_cursor", name)
		assert.ElementsMatch(t, []string{"data", "next_cursor"}, schema.Value.Required, name)
		assert.Equal(t, name != "EventList", fields["next_cursor"].Value.Nullable, "next_cursor of %s", name)
	}
}
