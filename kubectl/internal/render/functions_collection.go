package render

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// collectionFunctions are those that no library has, or has with another meaning.
func collectionFunctions() map[string]function.Function {
	rest := &function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
	list := func(name string) function.Parameter {
		return function.Parameter{Name: name, Type: cty.List(cty.DynamicPseudoType)}
	}
	return map[string]function.Function{
		"index":     dynamic([]function.Parameter{anyParam("list"), anyParam("value")}, nil, indexOf),
		"length":    dynamic([]function.Parameter{anyParam("value")}, nil, length),
		"list":      dynamic(nil, rest, makeList),
		"lookup":    dynamic([]function.Parameter{anyParam("map"), {Name: "key", Type: cty.String}}, rest, lookup),
		"map":       dynamic(nil, rest, makeMap),
		"matchkeys": dynamic([]function.Parameter{list("values"), list("keys"), list("searchset")}, nil, matchKeys),
		"transpose": dynamic([]function.Parameter{{Name: "values", Type: cty.Map(cty.List(cty.String))}}, nil, transpose),
	}
}

func indexOf(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsListType() && !t.IsTupleType() {
		return cty.NilVal, errors.New("the first argument must be a list")
	}
	for position, element := range args[0].Elements() {
		if element.Equals(args[1]).True() {
			return position, nil
		}
	}
	return cty.NilVal, errors.New("the value is not in the list")
}

func length(args []cty.Value) (cty.Value, error) {
	switch value := args[0]; {
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case value.CanIterateElements():
		return cty.NumberIntVal(int64(value.LengthInt())), nil
	}
	return cty.NilVal, errors.New("the argument must be a string, list, set or map")
}

func makeList(args []cty.Value) (cty.Value, error) {
	return convert.Convert(cty.TupleVal(args), cty.List(cty.DynamicPseudoType))
}

func makeMap(args []cty.Value) (cty.Value, error) {
	if len(args)%2 != 0 {
		return cty.NilVal, errors.New("the arguments must be pairs of key and value")
	}
	fields := map[string]cty.Value{}
	for pair := range slices.Chunk(args, 2) {
		key, err := convert.Convert(pair[0], cty.String)
		if err != nil || key.IsNull() {
			return cty.NilVal, errors.New("each key must be a string")
		}
		if _, repeated := fields[key.AsString()]; repeated {
			return cty.NilVal, fmt.Errorf("the key %q is repeated", key.AsString())
		}
		fields[key.AsString()] = pair[1]
	}
	return convert.Convert(cty.ObjectVal(fields), cty.Map(cty.DynamicPseudoType))
}

func lookup(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsMapType() && !t.IsObjectType() || len(args) > 3 {
		return cty.NilVal, errors.New("the arguments must be a map, a key and at most one default")
	}
	if value, ok := args[0].AsValueMap()[args[1].AsString()]; ok {
		return value, nil
	}
	if len(args) < 3 {
		return cty.NilVal, fmt.Errorf("the map has no key %q, and no default is given", args[1].AsString())
	}
	if t := args[0].Type(); t.IsMapType() {
		return convert.Convert(args[2], t.ElementType())
	}
	return args[2], nil
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	values, count := args[0].AsValueSlice(), args[1].LengthInt()
	if len(values) != count {
		return cty.NilVal, errors.New("values and keys must have the same length")
	}
	// One list of both gives keys and searchset the same type.
	both, err := makeList(slices.Concat(args[1].AsValueSlice(), args[2].AsValueSlice()))
	if err != nil {
		return cty.NilVal, errors.New("keys and searchset must have the same type")
	}
	keys := both.AsValueSlice()
	var found []cty.Value
	for i, value := range values {
		if slices.ContainsFunc(keys[count:], keys[i].RawEquals) {
			found = append(found, value)
		}
	}
	return convert.Convert(cty.TupleVal(found), args[0].Type())
}

func transpose(args []cty.Value) (cty.Value, error) {
	keysOf := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errors.New("the lists may not be or hold null")
		}
		for _, element := range list.Elements() {
			keysOf[element.AsString()] = append(keysOf[element.AsString()], key)
		}
	}
	fields := map[string]cty.Value{}
	for name, keys := range keysOf {
		fields[name] = cty.ListVal(keys)
	}
	return convert.Convert(cty.ObjectVal(fields), args[0].Type())
}
