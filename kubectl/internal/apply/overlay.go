package apply

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// NewOverlay gives a fragment the identity of the object that it is merged
// over, and refuses one that names another. It returns nil for an empty fragment.
func NewOverlay(fragment, object manifest.Object) (manifest.Object, error) {
	overlay := fragment.Copy()
	for _, at := range drift.IdentityFields {
		wanted, _ := at.Get(object)
		if value, set := at.Get(fragment); set && !manifest.Equal(value, wanted) {
			return nil, fmt.Errorf("it may not change %s: remove that field from it", at)
		}
		if wanted != nil {
			at.Set(overlay, wanted)
		}
	}
	if overlay = overlay.Stored(); !slices.ContainsFunc(drift.Leaves(overlay), func(leaf drift.Leaf) bool { return !manifest.IsVoid(leaf.Value) }) {
		return nil, nil
	}
	return overlay, nil
}

// overlayPaths returns the fields that the request's overlay sets.
func (r request) overlayPaths() []manifest.Path {
	var paths []manifest.Path
	for _, leaf := range drift.Leaves(r.overlay) {
		paths = append(paths, leaf.Path)
	}
	return paths
}

// lastOverlay returns the live values of the last overlay's fields, and the
// fields that have gone missing.
func (w write) lastOverlay() (kept []drift.Leaf, lost []manifest.Path) {
	for _, at := range w.last.Overlay {
		if value, ok := at.Get(w.live); ok {
			kept = append(kept, drift.Leaf{Path: at, Value: value})
		} else {
			lost = append(lost, at)
		}
	}
	return kept, lost
}

// addOverlay merges the overlay into what is sent. An ephemeral value differs
// from run to run, so it replaces a live one only when the user says so.
func (w *write) addOverlay() {
	kept, lost := w.lastOverlay()
	var leaves []drift.Leaf
	if w.newOverlay || lost != nil {
		leaves = drift.Leaves(w.overlay)
	}
	if !w.newOverlay {
		leaves, w.pinned = append(leaves, kept...), w.pinned || kept != nil
	}
	w.sent = withLeaves(w.sent, leaves)
	seen := map[string]bool{}
	for _, leaf := range leaves {
		if name := leaf.Path.String(); !seen[name] && !manifest.IsVoid(leaf.Value) {
			seen[name], w.overlaid = true, append(w.overlaid, leaf.Path)
		}
	}
}

// withLeaves returns o with the leaves set. An empty map adds nothing to one
// that is there.
func withLeaves(o manifest.Object, leaves []drift.Leaf) manifest.Object {
	if len(leaves) == 0 {
		return o
	}
	o = o.Copy()
	for _, leaf := range leaves {
		if _, exists := leaf.Path.Get(o); !exists || !manifest.Equal(leaf.Value, map[string]any{}) {
			leaf.Path.Set(o, runtime.DeepCopyJSONValue(leaf.Value))
		}
	}
	return o
}
