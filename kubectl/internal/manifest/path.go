package manifest

import "slices"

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

// Fits reports whether a list element meets all the matches.
func Fits(element any, matches []Match) bool {
	fields, _ := element.(map[string]any)
	return !slices.ContainsFunc(matches, func(m Match) bool {
		value, ok := fields[m.Field]
		return !ok || Text(value) != m.Value
	})
}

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

// LastKey returns the map key in which the path ends, if it ends in one.
func (p Path) LastKey() (string, bool) {
	last := p[len(p)-1]
	return last.name, last.kind <= key
}

// IsElementKey reports whether the path ends in the field that selects its element.
func (p Path) IsElementKey() bool {
	return len(p) > 1 && slices.ContainsFunc(p[len(p)-2].match, func(m Match) bool { return m.Field == p[len(p)-1].name })
}

// Stored returns where a Secret keeps the field that p names in stringData.
func (p Path) Stored() Path {
	if !p.HasPrefix(Keys("stringData")) {
		return p
	}
	return append(Keys("data"), p[1:]...)
}
