package drift

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	structtags "k8s.io/apimachinery/third_party/forked/golang/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// GoType returns the struct that defines a built-in kind, or nil for any other.
func GoType(ref manifest.Ref) reflect.Type {
	return scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)]
}

// shape is what the Go types say about one field. Its zero value says nothing.
type shape struct {
	goType   reflect.Type
	merged   bool   // a list that apply merges into, and does not replace
	mergeKey string // the field that identifies an element of such a list
	replaced bool   // a map that apply replaces, and does not merge into
	omitted  bool   // the server does not tell its zero value from its absence
}

// shapeOf knows only the metadata of a custom resource.
func shapeOf(o manifest.Object) shape {
	if goType := GoType(o.Ref()); goType != nil {
		return shape{goType: goType}
	}
	return shape{goType: reflect.TypeFor[metav1.PartialObjectMetadata]()}
}

func (s shape) field(name string) shape {
	if s.goType == nil {
		return shape{}
	}
	if s.goType.Kind() == reflect.Map {
		return shape{goType: s.goType.Elem()}
	}
	goType, strategies, mergeKey, err := structtags.LookupPatchMetadataForStruct(s.goType, name)
	if err != nil {
		return shape{}
	}
	if goType.Kind() == reflect.Pointer {
		return shape{goType: goType.Elem(), replaced: slices.Contains(strategies, "replace")}
	}
	return shape{goType: goType, merged: slices.Contains(strategies, "merge"), mergeKey: mergeKey, omitted: true}
}

func (s shape) element() shape {
	if s.goType == nil || s.goType.Kind() != reflect.Slice {
		return shape{}
	}
	return shape{goType: s.goType.Elem()}
}

// sameScalar compares two values as the server would store them.
func (s shape) sameScalar(a, b any) bool {
	if manifest.Equal(a, b) {
		return true
	}
	if s.goType != reflect.TypeFor[resource.Quantity]() {
		return false
	}
	x, errX := resource.ParseQuantity(manifest.Text(a))
	y, errY := resource.ParseQuantity(manifest.Text(b))
	return errX == nil && errY == nil && x.Equal(y)
}

// identify returns what picks an element from a list with the given keys.
func identify(element any, keys []string) []manifest.Match {
	fields, _ := element.(map[string]any)
	var match []manifest.Match
	for _, key := range keys {
		if value := fields[key]; value != nil {
			match = append(match, manifest.Match{Field: key, Value: manifest.Text(value)})
		}
	}
	return match
}

// Leaf is a field that is written as a whole: a scalar, an empty map, or a list
// that apply replaces.
type Leaf struct {
	Path  manifest.Path
	Value any
	// Ambiguous marks a keyed list whose keys do not tell its elements apart.
	Ambiguous bool
}

// IdentityFields name an object, and are not among its content.
var IdentityFields = []manifest.Path{
	manifest.Keys("apiVersion"), manifest.Keys("kind"), manifest.Keys("metadata", "name"), manifest.Keys("metadata", "namespace"),
}

// Leaves lists the fields of a partial object, its identity left out. Setting
// each of them in another object merges the one over the other.
func Leaves(o manifest.Object) []Leaf {
	var leaves []Leaf
	var visit func(manifest.Path, shape, any)
	visit = func(at manifest.Path, s shape, value any) {
		fields, _ := value.(map[string]any)
		for _, name := range sortedKeys(fields) {
			visit(at.Key(name), s.field(name), fields[name])
		}
		list, _ := value.([]any)
		elements := keyedElements(at, s, list)
		for i, element := range elements {
			visit(element, s.element(), list[i])
		}
		if len(fields)+len(elements) == 0 && !slices.ContainsFunc(IdentityFields, at.Overlaps) {
			leaves = append(leaves, Leaf{at, value, s.mergeKey != "" && len(list) > 0})
		}
	}
	visit(nil, shapeOf(o), map[string]any(o))
	return leaves
}

// keyedElements returns a path to each element, or nil unless each has its own key.
func keyedElements(at manifest.Path, s shape, list []any) []manifest.Path {
	var paths []manifest.Path
	seen := map[manifest.Match]bool{}
	for _, element := range list {
		match := identify(element, []string{s.mergeKey})
		if s.mergeKey == "" || match == nil || seen[match[0]] {
			return nil
		}
		seen[match[0]], paths = true, append(paths, at.Select(match...))
	}
	return paths
}
