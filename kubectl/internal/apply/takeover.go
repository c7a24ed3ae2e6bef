package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file decides whose fields a write takes, and rewrites managedFields to match.

// legacyManager made the client-side writes of the other kubectl providers. It
// is also the name under which hashicorp/kubernetes writes.
const legacyManager = "HashiCorp"

// annotatingManager is the one whose server-side applies the server copies into
// a last-applied annotation, if the object has one.
const annotatingManager = "kubectl"

// takenByDefault are the managers of kubectl apply, of kubernetes_manifest and of our other mode.
var takenByDefault = []string{"kubectl-client-side-apply", annotatingManager, "Terraform", ClientSideManager}

var holderPath = manifest.Keys("metadata", "annotations", manifest.HolderAnnotation)

// mayTakeFrom reports whether a manager's claim on a field of the manifest gives way to ours.
func (w write) mayTakeFrom(manager string) bool {
	return manager == w.FieldManager || manager == w.last.Manager || slices.Contains(takenByDefault, manager) || slices.Contains(w.TakeOverFrom, manager) ||
		manager == legacyManager && annotated(w.live) != nil || slices.Contains(w.markers(), manager) || w.FromHelm && isHelm(manager)
}

// isHelm knows the CLI and hashicorp/helm, which write under the names of their programs.
func isHelm(manager string) bool {
	return manager == "helm" || manager == "helm.exe" || strings.HasPrefix(manager, "terraform-provider-helm")
}

// adopting reports whether the resource writes this object for the first time.
func (w write) adopting() bool { return w.live != nil && (w.live.UID() != w.uid || w.origin != "") }

// chooseMark returns the value of the holder annotation, or "" to leave it out.
// The last resource to adopt an object holds it.
func (w write) chooseMark() string {
	holder := w.live.Holder()
	if holder == "" && w.holder.Marks || w.adopting() && (holder != "" || w.uid == "" && w.mayBeABundles()) {
		holder = w.holder.ID
	}
	if holder == "" {
		return ""
	}
	return w.target.Mark(holder)
}

// mayBeABundles reports whether the object looks as if a bundle had applied it before there were marks.
func (w write) mayBeABundles() bool {
	return annotated(w.live) == nil && (w.isAppliedBy(annotatingManager) || w.live.List("metadata", "managedFields") == nil)
}

func (w write) isAppliedBy(manager string) bool {
	return slices.ContainsFunc(w.live.Maps("metadata", "managedFields"), func(entry manifest.Object) bool {
		return entry.Str("manager") == manager && entry.Str("operation") == "Apply"
	})
}

// markers returns the managers of the resource that an adopted object comes from.
func (w write) markers() []string {
	if !w.adopting() || w.live.Holder() == "" {
		return nil
	}
	return drift.Managers(w.live, holderPath)
}

// predecessors returns the managers all of whose fields become ours, so that those
// which the manifest lacks are pruned. Of any other, we take only what the manifest has.
func (w write) predecessors() []string {
	managers := w.markers()
	if w.last.Manager != "" {
		managers = append(managers, w.last.Manager)
	}
	if w.FromHelm && w.origin != "" {
		managers = append(managers, slices.DeleteFunc(drift.Managers(w.live, nil), func(manager string) bool { return !isHelm(manager) })...)
	}
	if annotated(w.live) != nil && (w.adopting() && w.holder.Marks || w.ownsClientSideWrites()) {
		managers = append(managers, ClientSideManager, legacyManager)
	}
	return managers
}

// ownsClientSideWrites tells this resource's earlier client-side writes from
// those of another that manages more of the object, and whose fields must stay.
func (w write) ownsClientSideWrites() bool {
	applied := annotated(w.live)
	switch {
	case w.previous != nil && !w.last.ServerSide:
		return true
	case w.isAppliedBy(annotatingManager):
		return false // the annotation no longer shows what was applied client-side
	}
	return drift.Dropped(applied, w.sent, w.live) == nil || w.previous != nil && drift.Dropped(applied, w.previous, w.live) == nil
}

// inherited returns the fields that an adopted object's last holder applied
// server-side, and that the manifest lacks.
func (w write) inherited() (fields []drift.Change) {
	managers := w.markers()
	if !w.serverSide && w.adopting() && w.holder.Marks {
		managers = append(managers, w.FieldManager)
	}
	for _, manager := range slices.Compact(managers) {
		if !w.serverSide || manager != w.FieldManager {
			fields = append(fields, drift.Released(manager, w.sent, w.live)...)
		}
	}
	return fields
}

// takeOver rewrites managedFields so that the apply that follows prunes what it
// should. It sends nothing if they are right already.
func (a *Applier) takeOver(ctx context.Context, w write) (manifest.Object, error) {
	metadata := manifest.Object{"managedFields": w.live.List("metadata", "managedFields")}.Copy()
	predecessors, former, changed := w.predecessors(), sets.New[string](), false
	// csaupgrade moves only updates, and one entry of each name.
	handOver := func(entry manifest.Object) {
		name := fmt.Sprint("former manager ", former.Len())
		entry["manager"], entry["operation"], changed = name, "Update", true
		former.Insert(name)
	}
	for _, entry := range metadata.Maps("managedFields") {
		manager, applied := entry.Str("manager"), entry.Str("operation") == "Apply"
		ours := applied && manager == w.FieldManager
		precedes := !ours && slices.Contains(predecessors, manager) && entry.Str("subresource") == ""
		if applied && w.live.IsSecret() && (ours || precedes) {
			changed = foldStringData(entry.Map("fieldsV1")) || changed
		}
		if precedes {
			handOver(entry)
		}
	}
	if w.cleared != nil {
		entry := drift.Owning(w.cleared, w.live, w.target.APIVersion)
		handOver(entry)
		metadata["managedFields"] = append(metadata.List("managedFields"), map[string]any(entry))
	}
	metadata["resourceVersion"] = w.live.ResourceVersion()
	patch := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any(metadata)}}
	if changed {
		if err := csaupgrade.UpgradeManagedFields(patch, former, w.FieldManager); err != nil {
			return nil, err
		}
	}
	changed = w.disownReleased(metadata) || changed
	if w.overlaid != nil && w.FieldManager == annotatingManager && annotated(w.live) != nil {
		metadata["annotations"], changed = map[string]any{manifest.LastApplied: nil}, true
	}
	if !changed {
		return w.live, nil
	}
	return a.Client.Patch(ctx, w.target, types.MergePatchType, manifest.JSON(patch.Object), cluster.Write{Manager: ClientSideManager})
}

// disownReleased takes the fields that have left the manifest away from the managers
// that we take over from. A field that one of them still owned would stay.
func (w write) disownReleased(metadata manifest.Object) (changed bool) {
	view := w.live.WithMetadata("uid", "")
	view.Map("metadata")["managedFields"] = metadata["managedFields"]
	released := drift.Released(w.FieldManager, w.sent, view)
	for _, entry := range metadata.Maps("managedFields") {
		if manager := entry.Str("manager"); manager == w.FieldManager && entry.Str("operation") == "Apply" {
			continue
		} else if w.mayTakeFrom(manager) {
			for _, field := range released {
				changed = drift.Disown(entry, w.live, field.Path) || changed
			}
		}
		for _, at := range w.cleared {
			changed = drift.Disown(entry, w.live, at) || changed
		}
	}
	return changed
}

// foldStringData moves the ownership of a Secret's stringData keys to data,
// where the server put their values.
func foldStringData(fields manifest.Object) bool {
	keys := fields.Map("f:stringData")
	for key := range keys {
		manifest.Keys("f:data", key).Set(fields, map[string]any{})
	}
	delete(fields, "f:stringData")
	return keys != nil
}
