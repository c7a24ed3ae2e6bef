package manifest

import (
	"maps"
	"slices"
	"strconv"
)

// Find returns the place of every field that p matches, as keys and indexes.
func (p Path) Find(o Object) []Path {
	var found []Path
	p.walk(map[string]any(o), nil, func(at Path, _ any) {
		if len(at) > 0 { // ** also matches the object itself, which is no field
			found = append(found, at)
		}
	})
	return found
}

// Get returns the first field that p matches. Everything below a masked value
// reads as masked.
func (p Path) Get(o Object) (value any, found bool) {
	p.walk(map[string]any(o), nil, func(_ Path, v any) {
		if !found {
			value, found = v, true
		}
	})
	return value, found
}

func (p Path) walk(value any, at Path, visit func(Path, any)) {
	if len(p) == 0 || value == Masked && p[0].kind != anyDepth {
		visit(at, value)
		return
	}
	s, rest := p[0], p[1:]
	if s.kind == anyDepth {
		rest.walk(value, at, visit)
		rest = p
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if s.picks(i, item) {
				rest.walk(item, at.Index(i), visit)
			}
		}
	case map[string]any:
		if s.kind >= anyChild {
			for _, name := range slices.Sorted(maps.Keys(value)) {
				rest.walk(value[name], at.Key(name), visit)
			}
			return
		}
		for name := s.name; s.kind <= key; name, rest = name+"."+rest[0].name, rest[1:] {
			if child, ok := value[name]; ok {
				rest.walk(child, at.Key(name), visit)
			}
			if s.kind == key || len(rest) == 0 || rest[0].kind != word {
				break
			}
		}
	}
}

func (s step) picks(i int, item any) bool {
	switch s.kind {
	case word:
		return s.name == strconv.Itoa(i)
	case index:
		return s.index == i
	case selector:
		return Fits(item, s.match)
	default:
		return s.kind >= anyChild
	}
}

// Anchor rewrites a place in o to pick list elements by name where they have
// one, so that it finds the same field in a version of o with other elements.
func (p Path) Anchor(o Object) Path {
	anchored := slices.Clone(p)
	for i, s := range p {
		if s.kind != index {
			continue
		}
		if name, ok := p[:i+1].Key("name").Get(o); ok {
			if named := p[:i].Select(Match{"name", Text(name)}); len(named.Find(o)) == 1 {
				anchored[i] = named[i]
			}
		}
	}
	return anchored
}

// Set writes value at a path without wildcards, creating what leads to it.
func (p Path) Set(o Object, value any) { p.set(map[string]any(o), value) }

func (p Path) set(into, value any) any {
	if len(p) == 0 {
		return value
	}
	s, rest := p[0], p[1:]
	if s.kind <= key {
		fields, ok := into.(map[string]any)
		if !ok {
			fields = map[string]any{}
		}
		fields[s.name] = rest.set(fields[s.name], value)
		return fields
	}
	list, _ := into.([]any)
	for i, item := range list {
		if s.picks(i, item) {
			list[i] = rest.set(item, value)
			return list
		}
	}
	element := map[string]any{}
	for _, m := range s.match {
		element[m.Field] = m.Value
	}
	return append(list, rest.set(element, value))
}

// Delete removes every field that p matches.
func (p Path) Delete(o Object) {
	for _, at := range slices.Backward(p.Find(o)) {
		parent, last := at[:len(at)-1], at[len(at)-1]
		switch container, _ := parent.Get(o); container := container.(type) {
		case map[string]any:
			delete(container, last.name)
		case []any:
			if last.index < len(container) {
				parent.Set(o, slices.Delete(container, last.index, last.index+1))
			}
		}
	}
}
