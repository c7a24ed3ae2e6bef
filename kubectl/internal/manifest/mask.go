package manifest

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Masked stands in for a secret value.
const Masked = "(sensitive value)"

// Mask lists the fields to hide. Every Mask, the empty one too, hides all of a
// Secret but the fields that are known to be harmless.
type Mask []Path

var (
	harmless         = []string{"apiVersion", "kind", "metadata", "type", "immutable"}
	harmlessMetadata = append([]string{"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}, serverMetadata...)
	lastAppliedPath  = Keys("metadata", "annotations", LastApplied)
)

// places returns where o holds secrets.
func (m Mask) places(o Object) []Path {
	var found []Path
	if o.looksSecret() { // a misspelt or misplaced stringData is as secret as the right one
		found = append(otherFields(nil, o, harmless), otherFields(Keys("metadata"), o.Map("metadata"), harmlessMetadata)...)
	}
	for _, pattern := range m {
		found = append(found, pattern.Find(o)...)
	}
	return found
}

// looksSecret also takes a Secret whose kind or apiVersion has a mistake for one.
func (o Object) looksSecret() bool {
	return strings.EqualFold(o.Str("kind"), "Secret") && !strings.Contains(o.Str("apiVersion"), ".")
}

func otherFields(at Path, fields Object, known []string) (found []Path) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			found = append(found, at.Key(name))
		}
	}
	return found
}

// Hides reports whether the mask can hide anything in an object of o's kind.
func (m Mask) Hides(o Object) bool { return len(m) > 0 || o.looksSecret() }

// Apply returns o with its secrets replaced by Masked.
func (m Mask) Apply(o Object) Object {
	if !m.Hides(o) {
		return o
	}
	out := o.Copy()
	for _, at := range append(m.places(o), lastAppliedPath) { // the annotation repeats the object
		if value, ok := at.Get(out); ok && value != Masked {
			at.Set(out, Masked)
		}
	}
	return out
}

// Following returns a mask that also hides the fields that m hides in o after
// they have moved to another position in their list.
func (m Mask) Following(o Object) Mask {
	out := slices.Clone(m)
	for _, pattern := range m {
		for _, at := range pattern.Find(o) {
			out = append(out, at.Anchor(o))
		}
	}
	return out
}

// Secrets is a set of values to keep out of free text, such as a server's error.
type Secrets map[string]struct{}

// Add collects the values that mask hides in o.
func (s Secrets) Add(mask Mask, o Object) {
	for _, at := range mask.places(o) {
		value, _ := at.Get(o)
		s.add(value)
	}
}

func (s Secrets) add(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if s.add(child); child == nil { // YAML reads {word} as a map
				s.add(key)
			}
		}
	case []any:
		for _, child := range value {
			s.add(child)
		}
	case nil, bool:
	default:
		text := Text(value)
		s.addSpellings(text)
		s.addSpellings(base64.StdEncoding.EncodeToString([]byte(text)))
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
			s.addSpellings(string(plain))
		}
	}
}

// addSpellings adds text as it looks alone, line by line, and escaped once or
// twice by Go or JSON.
func (s Secrets) addSpellings(text string) {
	// So short a value is part of any sentence. Servers put values in quotes.
	const shortest = 4
	if len(text) < shortest {
		if text != "" {
			s[strconv.Quote(text)] = struct{}{}
		}
		return
	}
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, once := range []string{text, inner(strconv.Quote(text)), inner(string(JSON(text)))} {
		s[once], s[inner(strconv.Quote(once))] = struct{}{}, struct{}{}
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= 2*shortest {
			s[line] = struct{}{}
		}
	}
}

// Redact replaces every secret in text by Masked.
func (s Secrets) Redact(text string) string {
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		if strings.Contains(text, secret) {
			pairs = append(pairs, secret, Masked)
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(append([]string{Masked, Masked}, pairs...)...).Replace(text)
}
