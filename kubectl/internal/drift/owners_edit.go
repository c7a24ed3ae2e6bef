package drift

import (
	"cmp"

	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file rewrites metadata.managedFields.

// Disown takes a field of live, and all below it, out of an entry of managedFields.
// It reports whether the entry had it.
func Disown(entry, live manifest.Object, at manifest.Path) bool {
	var remove func(node manifest.Object, place manifest.Path, depth int) bool
	remove = func(node manifest.Object, place manifest.Path, depth int) bool {
		name := childName(node, live, place[:depth+1])
		child := node.Map(name)
		last := depth == len(place)-1 || len(child) == 0
		if child == nil || !last && !remove(child, place, depth+1) {
			return false
		}
		// An empty node would claim its field as a whole.
		if last || len(child) == 0 || len(child) == 1 && child["."] != nil {
			delete(node, name)
		}
		return true
	}
	places := at.Find(live)
	return places != nil && entry.Str("subresource") != "status" && remove(entry.Map("fieldsV1"), places[0], 0)
}

// Owning returns an entry of managedFields that has the fields of live.
func Owning(fields []manifest.Path, live manifest.Object, apiVersion string) manifest.Object {
	tree := manifest.Object{}
	for _, at := range fields {
		var node manifest.Path
		for i := range at {
			name := childName(nil, live, at[:i+1])
			for _, list := range nodesAt(live, at[:i]) { // an element goes by the key that its owners use
				name = cmp.Or(name, childName(list, live, at[:i+1]))
			}
			node = node.Key(name)
		}
		node.Set(tree, map[string]any{})
	}
	return manifest.Object{"apiVersion": apiVersion, "fieldsType": "FieldsV1", "fieldsV1": map[string]any(tree)}
}

// Claims returns the entries of managedFields that have a field of live, cut down to it.
func Claims(live manifest.Object, at manifest.Path) (claims []manifest.Object) {
	for _, place := range at.Find(live) {
		for _, entry := range fieldSets(live) {
			if node, _ := descend(entry, live, place); node == nil {
				continue
			}
			node, branch := entry.Map("fieldsV1"), manifest.Keys("fieldsV1")
			for i := 0; i < len(place) && len(node) > 0; i++ {
				name := childName(node, live, place[:i+1])
				node, branch = node.Map(name), branch.Key(name)
			}
			claim := maps.Clone(entry)
			delete(claim, "fieldsV1")
			branch.Set(claim, map[string]any(node.Copy()))
			claims = append(claims, claim)
		}
	}
	return claims
}

// WithClaim adds one of Claims to the entries of managedFields.
func WithClaim(entries []any, claim manifest.Object) []any {
	var merge func(into, from manifest.Object)
	merge = func(into, from manifest.Object) {
		for name := range from {
			if into.Map(name) == nil {
				into[name] = map[string]any{}
			}
			merge(into.Map(name), from.Map(name))
		}
	}
	for _, entry := range (manifest.Object{"all": entries}).Maps("all") {
		if !slices.ContainsFunc([]string{"manager", "operation", "apiVersion", "subresource"}, func(field string) bool { return entry[field] != claim[field] }) {
			merge(entry.Map("fieldsV1"), claim.Map("fieldsV1"))
			return entries
		}
	}
	return append(entries, map[string]any(claim.Copy()))
}
