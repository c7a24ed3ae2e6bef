package drift

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// side is one version of a field: its value, and the same with secrets masked.
type side struct{ value, shown any }

func (s side) masked() bool { return s.shown == manifest.Masked }

func (s side) field(name string) side {
	child := side{asMap(s.value)[name], asMap(s.shown)[name]}
	if s.masked() {
		child.shown = manifest.Masked
	}
	return child
}

// element is not for a masked list, which is one value.
func (s side) element(i int) side {
	if i == absent {
		return side{}
	}
	return side{s.value.([]any)[i], s.shown.([]any)[i]}
}

func asMap(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

// edit is a field in which two versions of a manifest differ.
type edit struct {
	at       manifest.Path
	from, to side
	// reordered marks a list whose elements have changed places.
	reordered bool
}

// editsOf compares two versions of a manifest. Unlike Diff it follows a list's
// elements when they move, and so it carries their masking with it.
func editsOf(before, after manifest.Object, mask manifest.Mask) []edit {
	root := func(o manifest.Object) side {
		o = o.Authored()
		delete(o, "status")
		if data := maps.Clone(o.Map("data")); data != nil && o.Str("apiVersion") == "v1" {
			for key, value := range data { // an entry of a ConfigMap or Secret is sent as ""
				if value == nil {
					data[key] = ""
				}
			}
			o["data"] = map[string]any(data)
		}
		return side{map[string]any(o), map[string]any(mask.Apply(o))}
	}
	var e editor
	e.compare(nil, shapeOf(after), root(before), root(after))
	return e.edits
}

var null = json.RawMessage("null")

type editor struct{ edits []edit }

func (e *editor) compare(at manifest.Path, s shape, from, to side) {
	if from.masked() || to.masked() {
		from.shown, to.shown = manifest.Masked, manifest.Masked
	}
	switch {
	case both[map[string]any](from, to, s.omitted):
		names := slices.Concat(sortedKeys(asMap(from.value)), sortedKeys(asMap(to.value)))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			_, was := asMap(from.value)[name]
			if value, is := asMap(to.value)[name]; is && !was && value == nil { // it may remove somebody else's value
				e.edits = append(e.edits, edit{at: at.Key(name), to: side{null, null}})
			}
			e.compare(at.Key(name), s.field(name), from.field(name), to.field(name))
		}
	case both[[]any](from, to, s.omitted) && !to.masked():
		e.list(at, s, from, to)
	case s.sameScalar(from.value, to.value), s.omitted && isEmpty(from.value) && isEmpty(to.value):
	default:
		e.edits = append(e.edits, edit{at: at, from: from, to: to})
	}
}

// both reports whether two sides hold a T. With orAbsent, one of them may be absent.
func both[T any](from, to side, orAbsent bool) bool {
	_, a := from.value.(T)
	_, b := to.value.(T)
	return a && b || orAbsent && (a && to.value == nil || b && from.value == nil)
}

func (e *editor) list(at manifest.Path, s shape, from, to side) {
	before, _ := from.value.([]any)
	after, _ := to.value.([]any)
	if manifest.Equal(before, after) {
		return
	}
	aligned := align(before, after, s.mergeKey)
	for _, p := range aligned.pairs {
		old, now := from.element(p.from), to.element(p.to)
		path, named := at.Index(p.to), now
		if p.to == absent {
			path, named = at.Index(p.from), old
		}
		if aligned.key != "" && !old.field(aligned.key).masked() && !now.field(aligned.key).masked() {
			path = at.Select(identify(named.value, []string{aligned.key})...)
		}
		if p.from == absent || p.to == absent { // even a null takes up a place
			e.edits = append(e.edits, edit{at: path, from: old, to: now})
		} else {
			e.compare(path, s.element(), old, now)
		}
	}
	if aligned.reordered {
		e.edits = append(e.edits, edit{at: at, from: from, to: to, reordered: true})
	}
}

// isDescription reports whether the edit changes only documentation.
func (e edit) isDescription() bool {
	name, _ := e.at.LastKey()
	return name == "description" && both[string](e.from, e.to, true)
}
