package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Path addresses fields of an object. See ParsePath for its text form.
type Path []step

type stepKind int

const (
	// A word is an unquoted name. It is a map key, a list index, or together
	// with the words after it a key that has dots.
	word stepKind = iota
	key
	index
	selector
	anyChild
	anyDepth
)

type step struct {
	kind  stepKind
	name  string
	index int
	match []Match
}

// Match picks the list element whose Field has the text Value.
type Match struct{ Field, Value string }

// Keys returns the path through the given map keys.
func Keys(names ...string) Path {
	var p Path
	for _, name := range names {
		p = p.Key(name)
	}
	return p
}

// Key returns the path extended by a map key.
func (p Path) Key(name string) Path { return p.then(step{kind: key, name: name}) }

// Index returns the path extended by a list position.
func (p Path) Index(i int) Path { return p.then(step{kind: index, index: i}) }

// Select returns the path extended by the list element that fits all matches.
func (p Path) Select(match ...Match) Path { return p.then(step{kind: selector, match: match}) }

func (p Path) then(s step) Path { return append(slices.Clip(p), s) }

// HasPrefix reports whether p starts with the same steps as prefix.
func (p Path) HasPrefix(prefix Path) bool {
	return len(prefix) <= len(p) && slices.EqualFunc(p[:len(prefix)], prefix, func(a, b step) bool {
		return max(a.kind, key) == max(b.kind, key) && a.name == b.name && a.index == b.index && slices.Equal(a.match, b.match)
	})
}

// Overlaps reports whether one path leads to, or through, the other's field.
func (p Path) Overlaps(other Path) bool { return p.HasPrefix(other) || other.HasPrefix(p) }

// Element returns the path up to the last list element on it, or nil.
func (p Path) Element() Path {
	for i, s := range slices.Backward(p) {
		if s.kind == index || s.kind == selector {
			return p[:i+1]
		}
	}
	return nil
}

// Stored returns where a Secret keeps the field that p names in stringData.
func (p Path) Stored() Path {
	if !p.HasPrefix(Keys("stringData")) {
		return p
	}
	return append(Keys("data"), p[1:]...)
}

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
		fields, _ := item.(map[string]any)
		return !slices.ContainsFunc(s.match, func(m Match) bool {
			value, ok := fields[m.Field]
			return !ok || Text(value) != m.Value
		})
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

// String returns the path in the form that ParsePath reads.
func (p Path) String() string {
	var out strings.Builder
	for _, s := range p {
		text := s.String()
		if out.Len() > 0 && !strings.HasPrefix(text, "[") {
			out.WriteByte('.')
		}
		out.WriteString(text)
	}
	return out.String()
}

func (s step) String() string {
	switch s.kind {
	case index:
		return "[" + strconv.Itoa(s.index) + "]"
	case selector:
		parts := make([]string, len(s.match))
		for i, m := range s.match {
			parts[i] = quoteIfNeeded(m.Field) + "=" + quoteIfNeeded(m.Value)
		}
		return "[" + strings.Join(parts, ",") + "]"
	case anyChild:
		return "*"
	case anyDepth:
		return "**"
	}
	if quoted := quoteIfNeeded(s.name); quoted != s.name && s.kind == key {
		return "[" + quoted + "]"
	}
	return s.name
}

func quoteIfNeeded(text string) string {
	quoted := strconv.Quote(text)
	if text == "" || len(quoted) != len(text)+2 || strings.ContainsAny(text, ".[]=,*' ") {
		return quoted
	}
	return text
}

// MarshalText writes the path into state.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a path of keys and list elements back from state.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	for i, s := range *p {
		(*p)[i].kind = max(s.kind, key)
	}
	return err
}

// LastKey returns the map key in which the path ends, if it ends in one.
func (p Path) LastKey() (string, bool) {
	last := p[len(p)-1]
	return last.name, last.kind <= key
}

// IsElementKey reports whether the path ends in the field that selects its element.
func (p Path) IsElementKey() bool {
	return len(p) > 1 && slices.ContainsFunc(p[len(p)-2].match, func(m Match) bool { return m.Field == p[len(p)-1].name })
}
