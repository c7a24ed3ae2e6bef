package drift

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file reads metadata.managedFields. Each manager has a tree in which
// "f:name" is a map key, `k:{"name":"x"}` an element of a keyed list, "v:..." a
// member of a set, and an empty node a field that is owned as a whole.

// fieldSets returns the entries for the object itself, not for its status.
func fieldSets(live manifest.Object) []manifest.Object {
	return slices.DeleteFunc(live.Maps("metadata", "managedFields"), func(entry manifest.Object) bool {
		return entry.Str("subresource") == "status"
	})
}

// elementKey decodes a "k:" name into what picks the element.
func elementKey(name string) []manifest.Match {
	var fields map[string]any
	if text, ok := strings.CutPrefix(name, "k:"); !ok || json.Unmarshal([]byte(text), &fields) != nil {
		return nil
	}
	return identify(fields, sortedKeys(fields))
}

// descend follows a place in live through one manager's tree. It stops early,
// with reached false, at a field that the manager owns as a whole.
func descend(entry, live manifest.Object, place manifest.Path) (node manifest.Object, reached bool) {
	node = entry.Map("fieldsV1")
	for i := range place {
		if len(node) == 0 {
			return node, false
		}
		node = node.Map(childName(node, live, place[:i+1]))
	}
	return node, node != nil
}

// childName returns the name under which a node has the last step of a place.
func childName(node, live manifest.Object, place manifest.Path) string {
	if name, ok := place.LastKey(); ok {
		return "f:" + name
	}
	element, _ := place.Get(live)
	for name := range node {
		if match := elementKey(name); match != nil && manifest.Fits(element, match) {
			return name
		}
	}
	return ""
}

// nodesAt returns the tree of each manager that has one at exactly this path.
func nodesAt(live manifest.Object, at manifest.Path) []manifest.Object {
	var nodes []manifest.Object
	if live == nil {
		return nil
	}
	for _, place := range at.Find(live) {
		for _, entry := range fieldSets(live) {
			if node, reached := descend(entry, live, place); reached {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// mergeRule tells how server-side apply merges a list that no Go type describes.
func mergeRule(live manifest.Object, at manifest.Path, merged bool) (keys []string, _ bool) {
	for _, node := range nodesAt(live, at) {
		for name := range node {
			for _, m := range elementKey(name) {
				keys = append(keys, m.Field)
			}
			if name != "." {
				return keys, true
			}
		}
	}
	return nil, merged
}

// Managers returns who owns a field of live or, for no path, any of it.
func Managers(live manifest.Object, at manifest.Path) []string {
	places := at.Find(live)
	if at == nil {
		places = []manifest.Path{nil}
	}
	var managers []string
	for _, place := range places {
		for _, entry := range fieldSets(live) {
			if node, _ := descend(entry, live, place); node != nil && !slices.Contains(managers, entry.Str("manager")) {
				managers = append(managers, entry.Str("manager"))
			}
		}
	}
	return managers
}

// Owners returns the managers that a server-side apply conflicts with if it changes
// a field: those of the field, or of the list or map that is replaced along with it.
func Owners(live manifest.Object, at manifest.Path) []string {
	if whole := atomicAround(live, at); whole != nil {
		at = whole
	} else if value, _ := at.Get(live); !manifest.IsVoid(value) && reflect.ValueOf(value).Kind() == reflect.Slice {
		return nil // a list that merges, and whose elements have only changed places
	}
	return Managers(live, at)
}

// InAtomic reports whether a field lies within a list or map that server-side apply replaces.
func InAtomic(live manifest.Object, at manifest.Path) bool {
	whole := atomicAround(live, at)
	return whole != nil && len(whole) < len(at)
}

// atomicAround returns the field at or above a path that is owned as a whole, or nil.
func atomicAround(live manifest.Object, at manifest.Path) manifest.Path {
	for ; len(at) > 0; at = at[:len(at)-1] {
		if nodes := nodesAt(live, at); nodes != nil {
			if slices.ContainsFunc(nodes, func(node manifest.Object) bool { return len(node) > 0 }) {
				return nil
			}
			return at
		}
	}
	return nil
}

// sharedMaps are those in which each key stands alone, and may be anybody's.
var sharedMaps = []string{"metadata.labels", "metadata.annotations", "data", "binaryData"}

// Released returns the fields of live that manager has applied and want lacks,
// which server-side apply prunes unless somebody else owns them too.
func Released(manager string, want, live manifest.Object) []Change {
	var released []Change
	var visit func(manifest.Path, manifest.Object)
	visit = func(at manifest.Path, node manifest.Object) {
		for _, name := range sortedKeys(node) {
			child := at.Key(strings.TrimPrefix(name, "f:"))
			if match := elementKey(name); match != nil {
				// A key field that the server defaults, such as protocol, is not in want.
				child = at.Select(slices.DeleteFunc(match, func(m manifest.Match) bool { return m.Field == "protocol" })...)
			} else if !strings.HasPrefix(name, "f:") {
				continue
			}
			if _, wanted := child.Get(want); wanted || len(child) <= 2 && slices.Contains(sharedMaps, child.String()) {
				visit(child, node.Map(name))
			} else if value, _ := child.Get(live); value != nil && !child.HasPrefix(manifest.Keys("status")) && name != "f:"+manifest.HolderAnnotation {
				released = append(released, Change{Path: child, Live: value, Weak: true})
			}
		}
	}
	for _, entry := range fieldSets(live) {
		if entry.Str("manager") == manager && entry.Str("operation") == "Apply" {
			visit(nil, entry.Map("fieldsV1"))
		}
	}
	return released
}
