package apply

import (
	"context"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// legacyManager made the client-side writes of the other kubectl providers. It
// is also the name under which hashicorp/kubernetes writes.
const legacyManager = "HashiCorp"

// annotatingManager is the one whose server-side applies the server copies into
// a last-applied annotation, if the object has one.
const annotatingManager = "kubectl"

func (a *Applier) serverSide(ctx context.Context, w write, dryRun bool) (manifest.Object, error) {
	if w.live != nil && !dryRun {
		var err error
		if w.live, err = a.takeOver(ctx, w); err != nil {
			return nil, err
		}
	}
	body := w.sent
	if w.pinned && !dryRun {
		body = body.WithMetadata("resourceVersion", w.live.ResourceVersion())
	}
	// An object that is only too large for client-side apply overwrites, as that would.
	options := cluster.Write{Manager: w.FieldManager, Validation: w.Validation, DryRun: dryRun, Force: w.ForceConflicts || !w.ServerSide}
	reply, err := a.Client.Patch(ctx, w.target, types.ApplyPatchType, manifest.JSON(body), options)
	if found := conflicts(err); found != nil && !slices.ContainsFunc(found, w.isRealConflict) {
		options.Force = true
		return a.Client.Patch(ctx, w.target, types.ApplyPatchType, manifest.JSON(body), options)
	}
	return reply, err
}

// clientSideManagers returns the managers of our own and our predecessors'
// client-side writes to live.
func clientSideManagers(live manifest.Object) []string {
	if annotated(live) == nil {
		return nil
	}
	return []string{ClientSideManager, legacyManager}
}

// ownsClientSideWrites tells this resource's earlier client-side writes from
// those of another that manages more of the object, and whose fields must stay.
func (w write) ownsClientSideWrites() bool {
	applied := annotated(w.live)
	switch {
	case applied == nil:
		return false
	case w.previous != nil && !w.Record.ServerSide:
		return true
	case slices.ContainsFunc(w.live.Maps("metadata", "managedFields"), func(entry manifest.Object) bool {
		return entry.Str("manager") == annotatingManager && entry.Str("operation") == "Apply"
	}):
		return false // the annotation no longer shows what was applied client-side
	}
	return drift.Dropped(applied, w.sent, w.live) == nil || w.previous != nil && drift.Dropped(applied, w.previous, w.live) == nil
}

// takeOver hands the fields of this resource's earlier managers to the present
// one. Otherwise it would conflict with itself, and never prune them.
func (a *Applier) takeOver(ctx context.Context, w write) (manifest.Object, error) {
	metadata := manifest.Object{"managedFields": w.live.List("metadata", "managedFields")}.Copy()
	earlier := sets.New[string]()
	if w.ownsClientSideWrites() {
		earlier.Insert(clientSideManagers(w.live)...)
	}
	changed := false
	for _, entry := range metadata.Maps("managedFields") {
		manager, applied := entry.Str("manager"), entry.Str("operation") == "Apply"
		if applied && w.live.IsSecret() && (manager == w.FieldManager || manager == w.Record.Manager) {
			changed = foldStringData(entry.Map("fieldsV1")) || changed
		}
		if applied && manager == w.Record.Manager && manager != w.FieldManager && entry.Str("subresource") == "" {
			// csaupgrade moves only updates.
			const renamed = "renamed field manager"
			entry["manager"], entry["operation"], manager = renamed, "Update", renamed
			earlier.Insert(renamed)
		}
		changed = changed || earlier.Has(manager)
	}
	if w.overlay != nil && w.FieldManager == annotatingManager && annotated(w.live) != nil {
		metadata["annotations"], changed = map[string]any{manifest.LastApplied: nil}, true
	}
	if !changed {
		return w.live, nil
	}
	metadata["resourceVersion"] = w.live.ResourceVersion()
	patch := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any(metadata)}}
	if err := csaupgrade.UpgradeManagedFields(patch, earlier, w.FieldManager); err != nil {
		return nil, err
	}
	return a.Client.Patch(ctx, w.target, types.MergePatchType, manifest.JSON(patch.Object), cluster.Write{Manager: ClientSideManager})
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

type conflict struct{ manager, field string }

var conflictWith = regexp.MustCompile(`"([^"]*)"`)

func conflicts(err error) []conflict {
	var found []conflict
	for _, cause := range cluster.Status(err).Details.Causes {
		if name := conflictWith.FindStringSubmatch(cause.Message); name != nil && cause.Type == metav1.CauseTypeFieldManagerConflict {
			found = append(found, conflict{name[1], cause.Field})
		}
	}
	return found
}

// isRealConflict is false for our own earlier writes, and for an ignored field
// that the user edited: another manager is expected there.
func (w write) isRealConflict(c conflict) bool {
	if c.manager == w.Record.Manager || slices.Contains(clientSideManagers(w.live), c.manager) {
		return false
	}
	field, _ := manifest.ParsePattern(c.field)
	places := field.Find(w.live)
	return len(field) == 0 || len(places) == 0 || !slices.ContainsFunc(w.edited, func(edited manifest.Path) bool {
		return slices.ContainsFunc(edited.Find(w.live), places[0].HasPrefix)
	})
}
