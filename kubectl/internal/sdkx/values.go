package sdkx

import (
	"reflect"
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

// Values is a configuration, a plan or a state. A name that its schema lacks is a
// mistake in the program, and panics.
type Values struct{ cty.Value }

func usable(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

// Attr returns an attribute, which is null if the whole is.
func (v Values) Attr(name string) cty.Value {
	if attributeType := v.Type().AttributeType(name); !usable(v.Value) {
		return cty.NullVal(attributeType)
	}
	return v.GetAttr(name)
}

// Known reports whether all of the attributes are wholly known.
func (v Values) Known(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !v.Attr(name).IsWhollyKnown() })
}

// Differs reports whether any of the attributes is not equivalent in other.
func (v Values) Differs(other Values, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !Equivalent(v.Attr(name), other.Attr(name)) })
}

// Decode reads values into a struct whose fields are tagged `tf:"name"`, or embed
// such a struct. What is null or unknown reads as zero, which for a pointer is nil.
func Decode[T any](v Values) T {
	var into T
	decode(v.Value, reflect.ValueOf(&into).Elem())
	return into
}

func decode(value cty.Value, into reflect.Value) {
	if into.Kind() == reflect.Struct {
		for field, target := range into.Fields() {
			if field.Anonymous {
				decode(value, target)
			} else {
				decode(Values{value}.Attr(field.Tag.Get("tf")), target)
			}
		}
		return
	}
	if !usable(value) {
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		decode(value, into.Elem())
	case reflect.String:
		into.SetString(value.AsString())
	case reflect.Bool:
		into.SetBool(value.True())
	case reflect.Int:
		number, _ := value.AsBigFloat().Int64()
		into.SetInt(number)
	case reflect.Slice:
		for _, element := range value.AsValueSlice() {
			if usable(element) {
				into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
				decode(element, into.Index(into.Len()-1))
			}
		}
	case reflect.Map: // of strings, from a map or a block such as timeouts
		into.Set(reflect.MakeMap(into.Type()))
		for key, element := range value.AsValueMap() {
			if usable(element) {
				into.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(element.AsString()))
			}
		}
	default:
		panic("sdkx: cannot decode into a " + into.Type().String())
	}
}

// Names returns the attributes that Decode reads into a T.
func Names[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if !field.Anonymous {
			names = append(names, field.Tag.Get("tf"))
		}
	}
	return names
}

// Equivalent reports whether two known values are the same, taking null for the
// zero value, as the SDK and the state of other providers do.
func Equivalent(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return IsZero(a) && IsZero(b)
	case a.Type().IsObjectType():
		for name := range a.Type().AttributeTypes() {
			if !Equivalent(a.GetAttr(name), b.GetAttr(name)) {
				return false
			}
		}
		return true
	case a.Type().IsListType():
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), Equivalent)
	}
	return a.RawEquals(b)
}

// IsZero reports whether a value is known to be null, empty or false.
func IsZero(value cty.Value) bool {
	switch {
	case !value.IsKnown():
		return false
	case value.IsNull():
		return true
	case value.Type().IsObjectType():
		return !slices.ContainsFunc(value.AsValueSlice(), func(field cty.Value) bool { return !IsZero(field) })
	case value.CanIterateElements():
		return value.LengthInt() == 0
	}
	return value.RawEquals(cty.False) || value.RawEquals(cty.StringVal(""))
}
