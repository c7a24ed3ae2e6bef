package chart

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// identity are the fields that name an object, and so cannot be hidden.
var identity = []manifest.Path{manifest.Keys("apiVersion"), manifest.Keys("kind"), manifest.Keys("metadata", "name"), manifest.Keys("metadata", "namespace")}

func isIdentity(at manifest.Path) bool {
	return slices.ContainsFunc(identity, func(field manifest.Path) bool { return field.HasPrefix(at) })
}

func (d *Document) hide(places []manifest.Path) {
	for _, at := range places {
		if !isIdentity(at) && !slices.ContainsFunc(d.Hidden, at.HasPrefix) {
			d.Hidden = append(slices.Clip(d.Hidden), at)
		}
	}
}

// differences returns the fields of a that b does not have with the same value.
func differences(a, b manifest.Object) (found []manifest.Path) {
	var compare func(at manifest.Path, a, b any)
	compare = func(at manifest.Path, a, b any) {
		if manifest.Equal(a, b) {
			return
		}
		mapA, _ := a.(map[string]any)
		mapB, _ := b.(map[string]any)
		listA, _ := a.([]any)
		listB, _ := b.([]any)
		switch {
		// Where each has a key that the other lacks, the keys themselves may be the secret.
		case mapA != nil && mapB != nil && (isIdentity(at) || hasKeysOf(mapA, mapB) || hasKeysOf(mapB, mapA)):
			for _, key := range slices.Sorted(maps.Keys(mapA)) {
				compare(at.Key(key), mapA[key], mapB[key])
			}
		case listA != nil && len(listA) == len(listB):
			for i := range listA {
				compare(at.Index(i), listA[i], listB[i])
			}
		case !isIdentity(at):
			found = append(found, at)
		}
	}
	compare(nil, map[string]any(a), map[string]any(b))
	return found
}

func hasKeysOf(a, b map[string]any) bool {
	for key := range b {
		if _, ok := a[key]; !ok {
			return false
		}
	}
	return true
}

// search hides the fields that hold any of the values. If thorough, it also
// takes keys, and values so short that they are likely to be there by chance.
func (out *Rendered) search(values []any, thorough bool) {
	if len(values) == 0 {
		return
	}
	f := newFinder(values, thorough)
	for i := range out.Documents {
		d := &out.Documents[i]
		var visit func(at manifest.Path, value any)
		visit = func(at manifest.Path, value any) {
			switch value := value.(type) {
			case map[string]any:
				for _, key := range slices.Sorted(maps.Keys(value)) {
					if thorough && f.finds(key) {
						d.hide([]manifest.Path{at})
					}
					visit(at.Key(key), value[key])
				}
			case []any:
				for i, child := range value {
					visit(at.Index(i), child)
				}
			case nil, bool:
			default:
				if f.finds(manifest.Text(value)) {
					d.hide([]manifest.Path{at})
				}
			}
		}
		if !d.CRD { // which is not a template
			visit(nil, map[string]any(d.Object))
		}
	}
}

// Conceal hides what holds one of the sensitive values, in a render that is not ours.
func (out *Rendered) Conceal(values Values) { out.search(values.secrets, true) }

// finder knows values in the spellings that templates give them.
type finder []string

func newFinder(values []any, short bool) (f finder) {
	spellings := manifest.Secrets{}
	for _, value := range values {
		text := manifest.Text(value)
		spellings.Add(manifest.Mask{manifest.Keys("all")}, manifest.Object{"all": []any{text, fmt.Sprint(value), url.QueryEscape(text)}})
		if short && text != "" {
			spellings[text] = struct{}{}
		}
	}
	return slices.Collect(maps.Keys(spellings))
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{6,}`)

// finds also looks inside base64, since a value is often encoded with other text around it.
func (f finder) finds(text string) bool {
	if slices.ContainsFunc(f, func(value string) bool { return strings.Contains(text, value) }) {
		return true
	}
	return slices.ContainsFunc(base64Run.FindAllString(text, -1), func(run string) bool {
		plain, err := base64.RawStdEncoding.DecodeString(run)
		return err == nil && f.finds(string(plain))
	})
}
