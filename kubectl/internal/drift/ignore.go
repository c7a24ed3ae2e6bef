package drift

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Protection is a manifest rewritten so that applying it spares ignored fields.
type Protection struct {
	Object manifest.Object
	// Borrowed is set if Object holds live values, so that the write is only
	// right for this version of the live object.
	Borrowed bool
	// Edited lists the ignored fields that the user changed, and that are sent.
	Edited []manifest.Path
}

// Protect gives the ignored fields of want their live values, except those that
// the user has edited since previous.
func Protect(want, previous, live manifest.Object, ignore []manifest.Path, serverSide bool) Protection {
	if want["aggregationRule"] != nil && want.Str("kind") == "ClusterRole" {
		ignore = append(slices.Clip(ignore), manifest.Keys("rules")) // a controller fills them in
	}
	if len(ignore) == 0 {
		return Protection{Object: want}
	}
	p := protector{Protection: Protection{Object: want.Copy()}, want: want, previous: previous, live: live.Authored(), serverSide: serverSide}
	seen := map[string]bool{}
	for _, pattern := range ignore {
		if want.IsSecret() {
			pattern = pattern.Stored()
		}
		for _, version := range []manifest.Object{want, previous, p.live} {
			for _, place := range pattern.Find(version) {
				if at := place.Anchor(version); !seen[at.String()] {
					seen[at.String()] = true
					p.protect(at)
				}
			}
		}
	}
	for _, at := range slices.Backward(p.removed) {
		at.Delete(p.Object)
	}
	return p.Protection
}

type protector struct {
	Protection
	want, previous, live manifest.Object
	serverSide           bool
	removed              []manifest.Path
}

func (p *protector) protect(at manifest.Path) {
	want, _ := at.Get(p.want)
	previous, _ := at.Get(p.previous)
	live, _ := at.Get(p.live)
	wantMap, _ := want.(map[string]any)
	previousMap, _ := previous.(map[string]any)
	if liveMap, ok := live.(map[string]any); ok && (wantMap != nil || want == nil && previousMap != nil) {
		names := maps.Clone(liveMap)
		maps.Copy(names, wantMap)
		for _, name := range sortedKeys(names) {
			p.protect(at.Key(name))
		}
		return
	}
	edited, element := !manifest.Equal(want, previous), at.Element()
	inElement := element != nil && len(element) < len(at)
	switch {
	case want != nil && edited:
		p.Edited = append(p.Edited, at)
	case inElement && (element.Find(p.want) == nil || element.Find(p.live) == nil):
		// The element itself is not ignored, and it comes or goes whole.
	case live == nil:
		if want != nil {
			p.removed = append(p.removed, at)
		}
	case want == nil && !edited && element == nil && p.serverSide:
		p.removed = append(p.removed, at) // it may be there as null; to send the value would be to own it
	case want == nil && manifest.Equal(live, previous):
		// The user dropped a field that nobody else has touched.
	case !manifest.Equal(want, live):
		at.Set(p.Object, runtime.DeepCopyJSONValue(live))
		// Outside a list, a client-side patch leaves out what equals the live value.
		p.Borrowed = p.Borrowed || p.serverSide || element != nil
	}
}
