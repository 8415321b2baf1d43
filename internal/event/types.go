package event

import (
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"orderd/api"
	"orderd/internal/platform/errs"
)

// Types choose events. One that ends in * stands for all that start so, and none at all stands for every type.
type Types []Type

// Include reports whether the types choose t.
func (types Types) Include(t Type) bool {
	return len(types) == 0 || slices.ContainsFunc(types, func(pattern Type) bool {
		if start, open := strings.CutSuffix(string(pattern), "*"); open {
			return strings.HasPrefix(string(t), start)
		}
		return pattern == t
	})
}

// Check refuses a type that fits no event, since whoever asked for it would wait for ever without a word.
func (types Types) Check() error {
	for _, pattern := range types {
		if len(Types{pattern}.expand()) == 0 {
			return errs.Invalid("no event has the type %.80q; a type may end in *, and these exist: %s", pattern, Types(known()))
		}
	}
	return nil
}

func (types Types) String() string {
	var names []string
	for _, t := range types {
		names = append(names, string(t))
	}
	return strings.Join(names, ", ")
}

// expand lists the types that are chosen, without any *.
func (types Types) expand() []Type {
	return slices.DeleteFunc(slices.Clone(known()), func(t Type) bool { return !types.Include(t) })
}

// known reads the spec, which is the one list of event types. A test event is never in the feed.
var known = sync.OnceValue(func() []Type {
	var spec struct {
		Components struct {
			Schemas struct {
				EventType struct{ Enum []Type } `yaml:"EventType"`
			}
		}
	}
	_ = yaml.Unmarshal(api.Spec, &spec) // It is compiled in, and the code is generated from it.
	return slices.DeleteFunc(spec.Components.Schemas.EventType.Enum, func(t Type) bool { return t == Type(api.EventTypeWebhookTest) })
})
