package kubectl

import (
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

// values reads a configuration, a plan or a state. Whatever is null, unknown or
// not in the schema reads as zero, so that resource types can share their readers.
type values struct{ cty.Value }

func usable(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

func (v values) attr(name string) cty.Value {
	if !usable(v.Value) || !v.Type().HasAttribute(name) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return v.GetAttr(name)
}

func (v values) known(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !v.attr(name).IsWhollyKnown() })
}

func (v values) str(name string) string {
	if value := v.attr(name); usable(value) {
		return value.AsString()
	}
	return ""
}

func (v values) flag(name string) bool { return v.attr(name).RawEquals(cty.True) }

// off reports whether a flag is explicitly false.
func (v values) off(name string) bool { return v.attr(name).RawEquals(cty.False) }

func (v values) elements(name string) []cty.Value {
	if value := v.attr(name); usable(value) {
		return slices.DeleteFunc(value.AsValueSlice(), func(element cty.Value) bool { return !usable(element) })
	}
	return nil
}

func (v values) strings(name string) []string {
	var list []string
	for _, element := range v.elements(name) {
		list = append(list, element.AsString())
	}
	return list
}

func (v values) blocks(name string) []values {
	var list []values
	for _, element := range v.elements(name) {
		list = append(list, values{element})
	}
	return list
}

func (v values) stringMap(name string) map[string]string {
	entries := map[string]string{}
	if value := v.attr(name); usable(value) {
		for key, element := range value.AsValueMap() {
			if usable(element) {
				entries[key] = element.AsString()
			}
		}
	}
	return entries
}

// equivalent reports whether two known values are the same, taking null for the
// zero value, as the SDK and the state of other providers do.
func equivalent(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return isZero(a) && isZero(b)
	case a.Type().IsObjectType():
		for name := range a.Type().AttributeTypes() {
			if !equivalent(a.GetAttr(name), b.GetAttr(name)) {
				return false
			}
		}
		return true
	case a.Type().IsListType():
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), equivalent)
	}
	return a.RawEquals(b)
}

func isZero(value cty.Value) bool {
	switch {
	case !value.IsKnown():
		return false
	case value.IsNull():
		return true
	case value.Type().IsObjectType():
		return !slices.ContainsFunc(value.AsValueSlice(), func(field cty.Value) bool { return !isZero(field) })
	case value.CanIterateElements():
		return value.LengthInt() == 0
	}
	return value.RawEquals(cty.False) || value.RawEquals(cty.StringVal(""))
}

// differs reports whether any of the attributes is not equivalent in other.
func (v values) differs(other values, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !equivalent(v.attr(name), other.attr(name)) })
}
