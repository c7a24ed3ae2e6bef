package compat

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// The other kubectl providers trim each document before they parse it, so a block
// scalar at its end loses its last newline in `manifests` too. Ours is exact. A
// switch must not change that value, which may be a password.

// Trimming names the value that an object holds without the white space that ends
// it in the text. It is nil if there is none.
type Trimming = manifest.Path

// FindTrimming compares the text that another provider applied with a new one.
// Trimming cuts one value at most, so several such differences are the user's edits.
func FindTrimming(theirs, next manifest.Object) Trimming {
	before, after := texts(theirs), texts(next)
	var found []Trimming
	for value, places := range after {
		cut := text{value.field, trimEnd(value.value)}
		if len(places) > len(before[value]) && len(after[cut]) < len(before[cut]) {
			// Of equal values in a list, the one that ended the document is the last.
			found = append(found, places[len(places)-1])
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// FollowTrimming returns where the next text has the trimmed value of the last
// one, or nil if the user has edited it. Its position in a list may change.
func FollowTrimming(at Trimming, last, next manifest.Object) Trimming {
	isAt := func(place manifest.Path) bool { return place.String() == at.String() }
	for value, places := range texts(last) {
		if !slices.ContainsFunc(places, isAt) {
			continue
		}
		if places = texts(next)[value]; slices.ContainsFunc(places, isAt) {
			return at
		} else if len(places) > 0 {
			return places[len(places)-1]
		}
	}
	return nil
}

// Trim returns the object as the other provider would have read it.
func Trim(object manifest.Object, at Trimming) manifest.Object {
	value, _ := at.Get(object)
	if exact, ok := value.(string); ok {
		object = object.Copy()
		at.Set(object, trimEnd(exact))
	}
	return object
}

func trimEnd(value string) string { return strings.TrimRightFunc(value, unicode.IsSpace) }

// text is a string in a field, which is named without list positions.
type text struct{ field, value string }

// texts returns the places of each string in an object.
func texts(object manifest.Object) map[text][]manifest.Path {
	all := map[text][]manifest.Path{}
	var visit func(value any, field string, at manifest.Path)
	visit = func(value any, field string, at manifest.Path) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(value[key], field+strconv.Quote(key), at.Key(key))
			}
		case []any:
			for i, item := range value {
				visit(item, field, at.Index(i))
			}
		case string:
			all[text{field, value}] = append(all[text{field, value}], at)
		}
	}
	visit(map[string]any(object), "", nil)
	return all
}
