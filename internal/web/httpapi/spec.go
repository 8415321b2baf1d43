package httpapi

import (
	"path"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"orderd/api"
	"orderd/internal/auth"
)

// operation is what the guards need to know of one operation in the spec.
type operation struct {
	ID         string         `yaml:"operationId"`
	Callers    []auth.Role    `yaml:"x-callers"`
	Scope      api.TokenScope `yaml:"x-scope"`
	Parameters []parameter

	Path    string   `yaml:"-"`
	Query   []string `yaml:"-"` // These are the names of its query parameters.
	Filters []string `yaml:"-"` // These of them name something, and have a minLength.
}

type parameter struct {
	Ref    string `yaml:"$ref"`
	Name   string
	In     string
	Schema struct {
		Type      string
		MinLength int `yaml:"minLength"`
	}
}

type pathItem struct {
	Parameters []parameter
	Operations map[string]operation `yaml:",inline"`
}

var operations = sync.OnceValues(func() ([]operation, error) {
	var spec struct {
		Paths      map[string]pathItem
		Components struct{ Parameters map[string]parameter }
	}
	if err := yaml.Unmarshal(api.Spec, &spec); err != nil {
		return nil, err
	}
	var all []operation
	for route, item := range spec.Paths {
		for _, op := range item.Operations {
			op.Path = route
			op.Parameters = slices.Concat(item.Parameters, op.Parameters)
			for i, p := range op.Parameters {
				if p.Ref != "" {
					p = spec.Components.Parameters[path.Base(p.Ref)]
					op.Parameters[i] = p
				}
				if p.In == "query" {
					op.Query = append(op.Query, p.Name)
				}
				if p.In == "query" && p.Schema.MinLength > 0 {
					op.Filters = append(op.Filters, p.Name)
				}
			}
			all = append(all, op)
		}
	}
	return all, nil
})

// parameterType returns the JSON type that the spec gives to the parameters of a name.
func parameterType(name string) string {
	all, _ := operations() // The server does not start if this fails.
	for _, op := range all {
		for _, p := range op.Parameters {
			if p.Name == name {
				return p.Schema.Type
			}
		}
	}
	return ""
}
