package apply

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// ClientSideManager is the field manager of client-side apply.
const ClientSideManager = "terraform-provider-kubectl"

// annotate returns o with its last-applied annotation set, or without one if
// value is "".
func annotate(o manifest.Object, value string) manifest.Object {
	out, annotations := o.WithMetadata("uid", ""), map[string]any{}
	maps.Copy(annotations, o.Map("metadata", "annotations"))
	if value != "" {
		annotations[manifest.LastApplied] = value
	}
	out.Map("metadata")["annotations"] = annotations
	return out
}

// lastApplied renders the annotation byte for byte as kubectl does.
func lastApplied(want manifest.Object) string {
	return string(manifest.JSON(annotate(want, ""))) + "\n"
}

// annotated returns the manifest in live's last-applied annotation, or nil.
func annotated(live manifest.Object) manifest.Object {
	var applied map[string]any
	if json.Unmarshal([]byte(live.Str("metadata", "annotations", manifest.LastApplied)), &applied) != nil || applied == nil {
		return nil
	}
	return manifest.Object(applied).Stored()
}

func (a *Applier) clientSide(ctx context.Context, w write, dryRun bool) (manifest.Object, error) {
	options := cluster.Write{Manager: ClientSideManager, Validation: w.Validation, DryRun: dryRun}
	// The annotation records want, not sent: it must not hold the overlay.
	modified := annotate(w.sent, lastApplied(w.want))
	if w.live == nil {
		return a.Client.Create(ctx, w.target, w.marked(modified), options)
	}
	patch, err := w.threeWayPatch(modified)
	if err != nil {
		return nil, err
	}
	mark, _ := holderPath.Get(w.live)
	remark := w.mark != "" && mark != w.mark
	if len(patch.fields) == 0 && !dryRun && !(remark && w.adopting()) {
		return w.live, nil
	}
	if remark {
		holderPath.Set(patch.fields, w.mark)
	}
	if (w.pinned || patch.pinned) && !dryRun {
		patch.fields = patch.fields.WithMetadata("resourceVersion", w.live.ResourceVersion())
	}
	return a.Client.Patch(ctx, w.target, patch.kind, manifest.JSON(patch.fields), options)
}

// original returns what was applied last, whose fields are pruned if the new
// manifest lacks them.
func (w write) original() manifest.Object {
	original := annotated(w.live)
	if original == nil || w.last.ServerSide && w.previous != nil {
		original = w.previous
	}
	if original == nil {
		original = w.want
	}
	kept, _ := w.lastOverlay()
	for _, field := range w.inherited() {
		kept = append(kept, drift.Leaf{Path: field.Path, Value: field.Live})
	}
	for _, at := range w.cleared {
		value, _ := at.Get(w.live)
		kept = append(kept, drift.Leaf{Path: at.Anchor(w.live), Value: value})
	}
	// With the annotation on both sides, no patch can erase all annotations.
	original = annotate(withLeaves(withoutNulls(original), kept), "{}").WithMetadata("namespace", w.target.Namespace)
	original["apiVersion"] = w.target.APIVersion
	return original
}

// clientPatch is the request of a client-side update.
type clientPatch struct {
	kind   types.PatchType
	fields manifest.Object
	// pinned is set if fields hold a list that is only right for this version of the object.
	pinned bool
}

// threeWayPatch computes what kubectl apply would send.
func (w write) threeWayPatch(modified manifest.Object) (patch clientPatch, err error) {
	original := w.original()
	// Dropping the last label would otherwise erase those of others too.
	if original.Map("metadata", "labels") != nil && modified.Map("metadata", "labels") == nil {
		modified.Map("metadata")["labels"] = map[string]any{}
	}
	var text []byte
	if goType := drift.GoType(w.target.Ref); goType != nil {
		keepFinalizers(original, modified, nil)
		patch.kind, text, patch.pinned, err = strategicPatch(original, modified, w.live, goType)
	} else {
		keepFinalizers(original, modified, w.live)
		patch.kind = types.MergePatchType
		text, err = jsonmergepatch.CreateThreeWayJSONMergePatch(manifest.JSON(original), manifest.JSON(modified), manifest.JSON(w.live))
	}
	var fields map[string]any
	if err != nil || json.Unmarshal(text, &fields) != nil {
		// The library's message quotes the objects.
		return patch, problem.New("the manifest cannot be merged with the live object", "Check that each element of a list such as containers, env or ports has its name or port, or set server_side_apply = true.")
	}
	patch.fields = fields
	patch.pinned = patch.pinned || patch.fields.Field("metadata", "finalizers") != nil
	return patch, nil
}

// keepFinalizers stops a patch from stripping the finalizers of controllers, as
// one that erases the list would, or for a custom resource one that replaces it.
func keepFinalizers(original, modified, replacedIn manifest.Object) {
	ours, wanted := original.List("metadata", "finalizers"), modified.List("metadata", "finalizers")
	if ours == nil && wanted == nil {
		return
	}
	finalizers := append([]any{}, wanted...)
	for _, finalizer := range replacedIn.List("metadata", "finalizers") {
		is := func(other any) bool { return manifest.Equal(other, finalizer) }
		if !slices.ContainsFunc(ours, is) && !slices.ContainsFunc(wanted, is) {
			finalizers = append(finalizers, finalizer)
		}
	}
	modified.Map("metadata")["finalizers"] = finalizers
}
