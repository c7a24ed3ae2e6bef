package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func findUndo(undo []change.Undo, at manifest.Path) *change.Undo {
	if i := slices.IndexFunc(undo, func(u change.Undo) bool { return len(u.Path) == len(at) && u.Path.HasPrefix(at) }); i >= 0 {
		return &undo[i]
	}
	return nil
}

func setsField(leaves []drift.Leaf, at manifest.Path) bool {
	return slices.ContainsFunc(leaves, func(leaf drift.Leaf) bool { return len(leaf.Path) == len(at) && leaf.Path.HasPrefix(at) })
}

// edit returns the object with the leaves set and the other fields of last restored.
func edit(ctx context.Context, live manifest.Object, leaves []drift.Leaf, last []change.Undo) (manifest.Object, []change.Undo) {
	after := live.Copy()
	var dropped []change.Undo
	var staying []manifest.Path // fields that keep what we created around them alive
	for _, leaf := range leaves {
		staying = append(staying, leaf.Path)
	}
	for _, old := range last {
		now, _ := old.Path.Get(live)
		switch {
		case setsField(leaves, old.Path):
		case manifest.Equal(now, old.Written):
			dropped = append(dropped, old)
		case !manifest.Equal(now, old.Earlier):
			staying = append(staying, old.Path)
			diagnostics.Warn(ctx, "Field not restored", "%s: somebody has changed %s since it was patched, so it keeps its present value.", live.Ref(), old.Path)
		}
	}
	for _, old := range dropped {
		if !old.Path.IsElementKey() { // that goes with its element, or not at all
			put(after, old.Path, old.Earlier)
		}
	}
	for _, old := range dropped {
		removeCreated(after, old, staying)
	}
	undo := make([]change.Undo, len(leaves))
	for i, leaf := range leaves {
		undo[i] = change.Undo{Path: leaf.Path, Existed: existing(after, leaf.Path, last), Owners: drift.Claims(live, leaf.Path)}
		undo[i].Earlier, _ = leaf.Path.Get(after)
		// A patch that found its own value there learns the real one when that comes back.
		if old := findUndo(last, leaf.Path); old != nil && (!manifest.Equal(old.Earlier, old.Written) || manifest.Equal(undo[i].Earlier, old.Written)) {
			undo[i] = *old
		}
		undo[i].Earlier = runtime.DeepCopyJSONValue(undo[i].Earlier)
		undo[i].Written = leaf.Value
	}
	after = withLeaves(after, leaves)
	for _, leaf := range leaves {
		if leaf.Value == nil {
			leaf.Path.Delete(after)
		}
	}
	return after, undo
}

func put(o manifest.Object, at manifest.Path, value any) {
	if value == nil {
		at.Delete(o)
	} else {
		at.Set(o, runtime.DeepCopyJSONValue(value))
	}
}

// existing counts the steps of a path that are in o, and not by our own doing.
func existing(o manifest.Object, at manifest.Path, last []change.Undo) int {
	steps := 0
	for steps < len(at) && at[:steps+1].Find(o) != nil {
		steps++
	}
	for _, old := range last {
		if old.Existed < min(steps, len(old.Path)) && at.HasPrefix(old.Path[:old.Existed+1]) {
			steps = old.Existed
		}
	}
	return steps
}

// removeCreated takes away the maps and list elements that were made to hold a
// field. An element goes with the defaults that the server gave it; a map or
// list only if it is empty.
func removeCreated(o manifest.Object, old change.Undo, staying []manifest.Path) {
	for steps := len(old.Path) - 1; steps > old.Existed; steps-- {
		parent := old.Path[:steps]
		value, _ := parent.Get(o)
		isElement := len(parent.Element()) == steps
		if !slices.ContainsFunc(staying, parent.Overlaps) && (isElement || manifest.IsVoid(value)) {
			parent.Delete(o)
		}
	}
}
