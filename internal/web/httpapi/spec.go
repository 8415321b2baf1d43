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
	ID         string      `yaml:"operationId"`
	Callers    []auth.Role `yaml:"x-callers"`
	Parameters []parameter

	Path  string   `yaml:"-"`
	Query []string `yaml:"-"` // the names of its query parameters
}

type parameter struct {
	Ref  string `yaml:"$ref"`
	Name string
	In   string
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
			for _, p := range slices.Concat(item.Parameters, op.Parameters) {
				if p.Ref != "" {
					p = spec.Components.Parameters[path.Base(p.Ref)]
				}
				if p.In == "query" {
					op.Query = append(op.Query, p.Name)
				}
			}
			all = append(all, op)
		}
	}
	return all, nil
})
