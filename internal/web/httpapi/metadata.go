package httpapi

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"orderd/internal/auth"
)

// visibleTo empties the metadata of a rendered order for a caller who may not see it. Every JSON answer
// passes through here as bytes, so no route can forget it, and a stored answer is covered too.
func visibleTo(caller auth.Caller, answer []byte) []byte {
	if caller.SeesMetadata() {
		return answer
	}
	members := jsontext.NewDecoder(bytes.NewReader(answer))
	if opening, _ := members.ReadToken(); opening.Kind() != '{' {
		return answer
	}
	for members.PeekKind() == '"' {
		name, _ := members.ReadToken()
		isMetadata := name.String() == "metadata"
		value, _ := members.ReadValue() // orderd rendered the answer, so it can be read.
		if end := int(members.InputOffset()); isMetadata {
			return slices.Concat(answer[:end-len(value)], []byte("{}"), answer[end:])
		}
	}
	return answer
}
