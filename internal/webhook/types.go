package webhook

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/errs"
)

// Types are the event types that a receiver takes. One that ends in * stands for all that start so.
type Types []string

var allTypes = Types{"*"}

func (types Types) String() string { return strings.Join(types, ", ") }

func (types Types) include(t event.Type) bool {
	return slices.ContainsFunc(types, func(pattern string) bool {
		if start, open := strings.CutSuffix(pattern, "*"); open {
			return strings.HasPrefix(string(t), start)
		}
		return pattern == string(t)
	})
}

// parseTypes refuses a pattern that fits no event, since its receiver would wait for ever without a word.
func parseTypes(patterns []string) (Types, error) {
	if len(patterns) == 0 {
		return allTypes, nil
	}
	known, err := feedTypes()
	if err != nil {
		return nil, err
	}
	var types Types
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		if !slices.ContainsFunc(known, Types{pattern}.include) {
			return nil, errs.Invalid("no event has the type %.80q; a type may end in *, and these exist: %s", pattern, known)
		}
		types = append(types, pattern)
	}
	slices.Sort(types)
	return slices.Compact(types), nil
}

// feedTypes reads the spec, which is the one list of event types.
func feedTypes() ([]event.Type, error) {
	var spec struct {
		Components struct {
			Schemas struct {
				EventType struct{ Enum []event.Type } `yaml:"EventType"`
			}
		}
	}
	if err := yaml.Unmarshal(api.Spec, &spec); err != nil {
		return nil, fmt.Errorf("read the spec: %w", err)
	}
	return slices.DeleteFunc(spec.Components.Schemas.EventType.Enum, func(t event.Type) bool { return t == TestType }), nil
}
