package drift

import (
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
		if name, ok := place[:i+1].LastKey(); ok {
			node = node.Map("f:" + name)
			continue
		}
		element, _ := place[:i+1].Get(live)
		var child manifest.Object
		for name := range node {
			if match := elementKey(name); match != nil && manifest.Fits(element, match) {
				child = node.Map(name)
			}
		}
		node = child
	}
	return node, node != nil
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

// inAtomic reports whether a map is, or lies within, one that server-side apply
// replaces, as it does a selector. No manager then owns any single field of it.
func inAtomic(live manifest.Object, at manifest.Path) bool {
	for ; len(at) > 0; at = at[:len(at)-1] {
		if nodes := nodesAt(live, at); nodes != nil {
			return !slices.ContainsFunc(nodes, func(node manifest.Object) bool { return len(node) > 0 })
		}
	}
	return false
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

// Managers returns who owns a field of live.
func Managers(live manifest.Object, at manifest.Path) []string {
	var managers []string
	for _, place := range at.Find(live) {
		for _, entry := range fieldSets(live) {
			if node, _ := descend(entry, live, place); node != nil && !slices.Contains(managers, entry.Str("manager")) {
				managers = append(managers, entry.Str("manager"))
			}
		}
	}
	return managers
}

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
			if _, wanted := child.Get(want); wanted {
				visit(child, node.Map(name))
			} else if value, _ := child.Get(live); value != nil && !child.HasPrefix(manifest.Keys("status")) {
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
