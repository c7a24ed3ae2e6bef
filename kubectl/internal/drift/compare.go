// Package drift compares what was asked for with what a cluster holds, and
// words the difference. It does no I/O.
package drift

import (
	"fmt"
	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Change is a field in which two objects differ. A nil value is an absent field.
type Change struct {
	Path       manifest.Path
	Want, Live any
	// Weak marks a difference that a server's defaulting often explains: an
	// empty value that is absent, or an extra field in a list's element.
	Weak bool
}

// Digest identifies the change without revealing it.
func (c Change) Digest() string { return manifest.Digest([]any{c.Path.String(), c.Live}) }

// Compare returns the fields that applying want could change in live. It cannot
// know what admission would make of them. Status is never compared.
func Compare(want, live manifest.Object, serverSide bool) []Change {
	c := comparison{}
	if serverSide {
		c.owned = live
	}
	return c.run(want, live.Authored())
}

// Diff returns every field in which two whole objects differ.
func Diff(want, live manifest.Object) []Change {
	return (&comparison{exact: true}).run(want.Authored(), live.Authored())
}

// Dropped returns the fields of live that applied has and want lacks, which is
// what client-side apply prunes.
func Dropped(applied, want, live manifest.Object) []Change {
	var dropped []Change
	for _, change := range Compare(applied, want, false) {
		if change.Live != nil {
			continue
		}
		// Of a dropped map, only the keys that were applied are ours.
		paths := []manifest.Path{change.Path}
		if fields, ok := change.Want.(map[string]any); ok && len(change.Path.Element()) < len(change.Path) {
			paths = nil
			for _, name := range sortedKeys(fields) {
				paths = append(paths, change.Path.Key(name))
			}
		}
		for _, at := range paths {
			if value, _ := at.Get(live); value != nil {
				dropped = append(dropped, Change{Path: at, Live: value})
			}
		}
	}
	return dropped
}

type comparison struct {
	exact   bool
	owned   manifest.Object // the live object, if its managedFields decide how fields merge
	changes []Change
}

func (c *comparison) run(want, live manifest.Object) []Change {
	s := shapeOf(want)
	want, live = maps.Clone(want), maps.Clone(live)
	for _, field := range []string{"status", "apiVersion"} {
		delete(want, field)
		delete(live, field)
	}
	c.fields(nil, s, want, live, c.exact)
	return c.changes
}

// value compares one field. whole is set inside a value that apply replaces,
// where a field that only live has would be removed.
func (c *comparison) value(at manifest.Path, s shape, want, live any, whole bool) {
	wantMap, isMap := want.(map[string]any)
	liveMap, liveIsMap := live.(map[string]any)
	wantList, isList := want.([]any)
	liveList, liveIsList := live.([]any)
	switch {
	case want == nil && liveIsMap && whole && s.omitted:
		c.fields(at, s, nil, liveMap, whole)
	case want == nil:
		if live != nil && whole && (!isEmpty(live) || !s.omitted) {
			c.changes = append(c.changes, Change{Path: at, Live: live, Weak: true})
		}
	case isMap && (liveIsMap || live == nil && s.omitted):
		c.fields(at, s, wantMap, liveMap, whole)
	case isList && (liveIsList || live == nil && s.omitted):
		c.list(at, s, wantList, liveList, whole)
	case live == nil && s.omitted && isEmpty(want):
	case live == nil || !s.sameScalar(want, live):
		c.changes = append(c.changes, Change{Path: at, Want: want, Live: live, Weak: live == nil && manifest.IsVoid(want)})
	}
}

func (c *comparison) fields(at manifest.Path, s shape, want, live map[string]any, whole bool) {
	var extra []string
	for name := range live {
		if _, ok := want[name]; !ok {
			extra = append(extra, name)
		}
	}
	whole = whole || s.replaced || extra != nil && atomicAround(c.owned, at) != nil
	names := sortedKeys(want)
	if whole {
		slices.Sort(extra)
		names = append(names, extra...)
	}
	for _, name := range names {
		c.value(at.Key(name), s.field(name), want[name], live[name], whole)
	}
}

func (c *comparison) list(at manifest.Path, s shape, want, live []any, whole bool) {
	var keys []string
	if s.mergeKey != "" {
		keys = []string{s.mergeKey}
	} else if !whole {
		keys, s.merged = mergeRule(c.owned, at, s.merged)
	}
	switch {
	case keys != nil:
		c.keyedList(at, s, keys, want, live, whole)
	case s.merged && !whole: // a set, such as finalizers
		for _, item := range want {
			if !slices.ContainsFunc(live, func(other any) bool { return manifest.Equal(item, other) }) {
				c.changes = append(c.changes, Change{Path: at, Want: want, Live: live})
				return
			}
		}
	default:
		for i := range max(len(want), len(live)) {
			switch {
			case i >= len(want):
				c.changes = append(c.changes, Change{Path: at.Index(i), Live: live[i]})
			case i >= len(live):
				c.changes = append(c.changes, Change{Path: at.Index(i), Want: want[i]})
			case whole || !manifest.Equal(want[i], live[i]): // spares a walk of a CRD's schemas
				c.value(at.Index(i), s.element(), want[i], live[i], true)
			}
		}
	}
}

// keyedList pairs elements by key. A key may repeat, as port 53 does for TCP
// and UDP; such elements pair up in order.
func (c *comparison) keyedList(at manifest.Path, s shape, keys []string, want, live []any, whole bool) {
	taken := make([]bool, len(live))
	var order []int
	for i, element := range want {
		match := identify(element, keys)
		var fitting []int
		for j, other := range live {
			if manifest.Fits(other, match) {
				fitting = append(fitting, j)
			}
		}
		path := at.Select(match...)
		if match == nil || len(fitting) > 1 {
			path = at.Index(i)
		}
		free := slices.IndexFunc(fitting, func(j int) bool { return !taken[j] })
		if free < 0 {
			c.changes = append(c.changes, Change{Path: path, Want: element})
			continue
		}
		j := fitting[free]
		taken[j], order = true, append(order, j)
		c.value(path, s.element(), element, live[j], whole)
	}
	for j, element := range live {
		if match := identify(element, keys); whole && !taken[j] && match != nil {
			c.changes = append(c.changes, Change{Path: at.Select(match...), Live: element})
		}
	}
	if !slices.IsSorted(order) {
		c.changes = append(c.changes, Change{Path: at, Want: orderOf(want, keys), Live: orderOf(live, keys)})
	}
}

// order stands for a keyed list whose elements have changed places.
type order string

func orderOf(list []any, keys []string) order {
	var names []string
	for _, element := range list {
		for _, m := range identify(element, keys) {
			names = append(names, m.Value)
		}
	}
	return order(fmt.Sprint("the order ", names))
}

func isEmpty(value any) bool {
	return manifest.IsVoid(value) || value == "" || value == false || value == int64(0)
}

func sortedKeys(fields map[string]any) []string { return slices.Sorted(maps.Keys(fields)) }
