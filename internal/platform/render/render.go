// Package render writes JSON the one way that orderd does, so that equal values give equal bytes, and
// makes text safe for a spreadsheet.
package render

import (
	"fmt"

	"orderd/internal/platform/ident"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var options = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))

// JSON renders one of orderd's own models, with map keys in order. Those always can be rendered.
func JSON[Model any](model Model) []byte {
	text, err := json.Marshal(&model, options)
	if err != nil {
		panic(fmt.Sprintf("render %T: %v", model, err))
	}
	return text
}

// Hash stands for a model's content, together with any context that it is valid in. Hashes are stored,
// so a field that is added to a model must be left out of its JSON when it is not set.
func Hash[Model any](model Model, context ...string) string {
	return ident.Derive("", append(context, string(JSON(model)))...)
}
