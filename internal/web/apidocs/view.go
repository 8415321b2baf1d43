package apidocs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/yuin/goldmark"

	"orderd/api"
)

type operation struct {
	*openapi3.Operation
	Method, Path string
	Inputs       openapi3.Parameters // its own and its path's
}

// operations returns those of a tag, in the order in which the spec was written.
func operations(spec *openapi3.T, tag string) (list []operation) {
	for route, item := range spec.Paths.Map() {
		for method, op := range item.Operations() {
			if slices.Contains(op.Tags, tag) {
				list = append(list, operation{op, method, route, slices.Concat(item.Parameters, op.Parameters)})
			}
		}
	}
	place := func(op operation) int { return bytes.Index(api.Spec, []byte("operationId: "+op.OperationID+"\n")) }
	slices.SortFunc(list, func(a, b operation) int { return cmp.Compare(place(a), place(b)) })
	return list
}

type field struct {
	Name     string
	Required bool
	Schema   *openapi3.SchemaRef
}

// fields returns an object's properties, the required ones first.
func fields(schema *openapi3.Schema) (list []field) {
	for _, name := range schema.Required {
		list = append(list, field{name, true, schema.Properties[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			list = append(list, field{name, false, schema.Properties[name]})
		}
	}
	return list
}

// typeOf names a type, as a link if it is one of the spec's schemas.
func typeOf(ref *openapi3.SchemaRef) template.HTML {
	switch schema := ref.Value; {
	case ref.Ref != "":
		return template.HTML(fmt.Sprintf(`<a href="#schema-%[1]s">%[1]s</a>`, template.HTMLEscapeString(path.Base(ref.Ref))))
	case len(schema.AllOf) == 1:
		return typeOf(schema.AllOf[0])
	case schema.Items != nil:
		return "list of " + typeOf(schema.Items)
	default:
		name := cmp.Or(strings.Join(schema.Type.Slice(), " or "), "any")
		if schema.Format != "" {
			name += " (" + schema.Format + ")"
		}
		if schema.Nullable {
			name += " or null"
		}
		return template.HTML(template.HTMLEscapeString(name))
	}
}

// limits is a schema's constraints, as Markdown.
func limits(schema *openapi3.Schema) string {
	var sentences []string
	say := func(format string, value any) { sentences = append(sentences, fmt.Sprintf(format, value)) }
	if len(schema.Enum) > 0 {
		values := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			values[i] = fmt.Sprintf("`%v`", value)
		}
		say("One of %s.", strings.Join(values, ", "))
	}
	if schema.Pattern != "" {
		say("Matches `%s`.", schema.Pattern)
	}
	if schema.Min != nil {
		say("At least %.0f.", *schema.Min)
	}
	if schema.Max != nil {
		say("At most %.0f.", *schema.Max)
	}
	if schema.MaxLength != nil {
		say("At most %d characters.", *schema.MaxLength)
	}
	if most := cmp.Or(schema.MaxItems, schema.MaxProps); most != nil {
		say("At most %d entries.", *most)
	}
	if schema.Default != nil {
		say("`%v` by default.", schema.Default)
	}
	return strings.Join(sentences, " ")
}

func example(content *openapi3.MediaType) any {
	if content.Example == nil && content.Schema != nil {
		return content.Schema.Value.Example
	}
	return content.Example
}

// markdown drops any HTML in the text.
func markdown(text string) (template.HTML, error) {
	var out strings.Builder
	err := goldmark.Convert([]byte(text), &out)
	return template.HTML(out.String()), err
}

func indentedJSON(value any) (string, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	return string(text), err
}
