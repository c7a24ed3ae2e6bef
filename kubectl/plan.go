package kubectl

import (
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/gocty"
)

// plan is one resource's change. Computed attributes start as they are in
// state, or unknown for a new resource.
type plan struct {
	prior, config values
	memo          *memo

	planned  map[string]cty.Value
	replaced []string
}

func (p *plan) creating() bool { return p.prior.IsNull() }

// args returns the planned values: the configuration with its defaults.
func (p *plan) args() values { return values{cty.ObjectVal(p.planned)} }

// changed reports whether any of the attributes differs from state, or may.
func (p *plan) changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !equivalent(p.prior.attr(name), p.planned[name]) })
}

// set plans a string. An empty one and null are not told apart.
func (p *plan) set(name, value string) {
	if planned := cty.StringVal(value); !equivalent(p.planned[name], planned) {
		p.planned[name] = planned
	}
}

func (p *plan) setMap(name string, entries map[string]string) {
	planned := cty.MapValEmpty(cty.String)
	if len(entries) > 0 {
		elements := make(map[string]cty.Value, len(entries))
		for key, value := range entries {
			elements[key] = cty.StringVal(value)
		}
		planned = cty.MapVal(elements)
	}
	if !equivalent(p.planned[name], planned) {
		p.planned[name] = planned
	}
}

func (p *plan) unknown(names ...string) {
	for _, name := range names {
		p.planned[name] = cty.UnknownVal(p.planned[name].Type())
	}
}

// replace blames a replacement on those of the attributes that have changed.
func (p *plan) replace(names ...string) { p.replaced = append(p.replaced, names...) }

// asInState reports whether every argument is, or defaults to, what state has.
func (p *plan) asInState(fields schemaMap) bool {
	for name, attribute := range fields {
		value := p.config.attr(name)
		if value.IsNull() && attribute.Default != nil {
			value, _ = gocty.ToCtyValue(attribute.Default, value.Type()) // the SDK has checked that it fits
		}
		if !attribute.Computed && !attribute.WriteOnly && !equivalent(value, p.prior.attr(name)) {
			return false
		}
	}
	return !p.creating()
}
