package httpapi

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"orderd/internal/platform/errs"
)

const (
	// requestEntriesMax is the longest list that any route takes.
	requestEntriesMax = 500
	// callbackEntriesMax leaves room for whatever else a gateway sends. net/url holds a form to the same number.
	callbackEntriesMax = 10_000
)

// checkEntries refuses JSON with too long an array or object, before any of it is decoded. The limit on
// a body's bytes does not bound its memory: each three bytes of [{},{},…] would become a whole struct.
func checkEntries(text []byte, entriesMax int64) error {
	if int64(len(text)) <= 2*entriesMax {
		return nil // An entry takes two bytes at least.
	}
	// The scan is as lenient as any decoder that follows it, so it never stops short of one.
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		parent := tokens.StackDepth()
		if _, err := tokens.ReadToken(); err != nil {
			return nil // This is the end, or a fault that the decoder will explain.
		}
		if parent == 0 || tokens.StackDepth() < parent {
			continue // The token opened the body, or closed an array or object.
		}
		kind, entries := tokens.StackIndex(parent)
		if kind == '{' {
			entries /= 2 // Names and values are both counted.
		}
		if entries > entriesMax {
			return errs.Invalid("%s has too many entries: no array or object may have more than %d",
				fieldName(tokens.StackPointer().Parent()), entriesMax)
		}
	}
}
