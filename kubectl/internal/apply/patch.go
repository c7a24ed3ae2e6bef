package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// This file writes a few fields of an object that somebody else owns.

// patchFields keeps a null in stringData, which to a patch means removal.
func patchFields(body manifest.Object) manifest.Object {
	stored := body.Stored()
	for key, value := range body.Map("stringData") {
		if value == nil && body.IsSecret() {
			stored.Map("data")[key] = nil
		}
	}
	return stored
}

var errNoObject = problem.New("the object does not exist, and kubectl_patch never creates one",
	"Check its kind, namespace and name. If this run creates it, add depends_on, or a kubectl_wait for it.")

// patching is a patch and its record, which each try leaves fit for the next.
type patching struct {
	request
	record change.Record
	leaves []drift.Leaf
}

// patch sets the fields, and gives back those that the last patch set and this one does not.
func (a *Applier) patch(ctx context.Context, c change.Case) (result Result, err error) {
	fields := patchFields(c.Desired.Object)
	p := &patching{request: newRequest(ctx, c), record: change.Record{Key: c.Key()}, leaves: drift.Leaves(fields)}
	if c.Record != nil {
		p.record = *c.Record
	}
	if p.record.Seal == nil {
		p.record.Seal = newSeal()
	}
	err = a.Client.Retry(ctx, func() error {
		target, err := a.Client.Resolve(ctx, p.object.Ref())
		if err = cmp.Or(checkSecret(fields), err); err == nil {
			result.Live, err = a.patchOnce(ctx, target, p)
		}
		if err == nil && result.Live == nil {
			return cluster.Missing(errNoObject)
		}
		return err
	})
	if err == nil || c.Record != nil || p.record.Pending {
		result.Record = &p.record
	}
	return result, a.explainPatch(ctx, p, err)
}

// Unpatch gives back every field of a record. An object that is gone needs nothing.
func (a *Applier) Unpatch(ctx context.Context, record *change.Record) error {
	p := &patching{request: newRequest(ctx, change.Case{Record: record, Desired: record.Applied}), record: *record}
	err := a.Client.With(ctx, record.Ref, func(target cluster.Target) error {
		_, err := a.patchOnce(ctx, target, p)
		return err
	})
	switch {
	case errors.Is(err, cluster.ErrKindAbsent):
		return nil
	case apierrors.IsInvalid(err):
		return problem.Advise(a.explainPatch(ctx, p, err), "The server refuses the earlier values. Restore the object with kubectl edit and destroy again, or keep it as it is with terraform state rm.")
	}
	return a.explainPatch(ctx, p, err)
}

// patchOnce returns nil if there is no object.
func (a *Applier) patchOnce(ctx context.Context, target cluster.Target, p *patching) (manifest.Object, error) {
	defer a.ledger.lock(target)()
	before, err := a.Client.Get(ctx, target)
	if before == nil {
		return nil, err
	}
	diagnostics.Hide(ctx, p.Mask, before)
	record := &p.record
	if before.UID() != record.UID {
		record.Undo = nil
	}
	base := before.Copy()
	record.Undo = inherit(base, record.Undo, record.Seal)
	last := a.bequeath(base, p)
	after, undo := edit(ctx, base, p.leaves, last)
	dropped := slices.DeleteFunc(slices.Clone(last), func(old change.Undo) bool { return findUndo(undo, old.Path) != nil })
	live, err := a.replaceFields(ctx, target, before, after, p.Settings)
	if err != nil && !cluster.MayHaveLanded(err) && ctx.Err() == nil {
		return nil, err
	}
	// If the write has landed, the next read shows our values, not the earlier ones.
	record.Ref, record.UID, record.Undo, record.Pending = target.Ref, before.UID(), slices.Concat(undo, dropped), true
	if err != nil {
		return nil, err
	}
	for i := range undo {
		record.Undo[i].Written, _ = undo[i].Path.Get(live)
	}
	if live, err = a.disown(ctx, target, live, dropped, p.FieldManager); err != nil {
		return nil, err
	}
	record.Undo, record.Pending = record.Undo[:len(undo)], false
	record.DropSpentMasks(before, live)
	a.ledger.with(func() {
		a.ledger.patched[record.UID] = append(a.ledger.patched[record.UID], patchedFields{record.Seal, record.Undo})
	})
	return live, nil
}

// disown gives the fields that have been restored back to their managers. To restore
// one is to own it, and they would meet a conflict at their next server-side apply.
func (a *Applier) disown(ctx context.Context, target cluster.Target, live manifest.Object, restored []change.Undo, manager string) (manifest.Object, error) {
	metadata := manifest.Object{"managedFields": live.List("metadata", "managedFields"), "resourceVersion": live.ResourceVersion()}.Copy()
	changed := false
	for _, entry := range metadata.Maps("managedFields") {
		for _, field := range restored {
			if entry.Str("manager") == manager && entry.Str("operation") == "Update" {
				changed = drift.Disown(entry, live, field.Path) || changed
			}
		}
	}
	for _, field := range restored {
		now, _ := field.Path.Get(live)
		for _, owner := range field.Owners {
			if changed && manifest.Equal(now, field.Earlier) && owner.Str("manager") != manager {
				metadata["managedFields"] = drift.WithClaim(metadata.List("managedFields"), owner)
			}
		}
	}
	if !changed {
		return live, nil
	}
	return a.Client.Patch(ctx, target, types.MergePatchType, manifest.JSON(manifest.Object{"metadata": metadata}), cluster.Write{Manager: manager})
}

func (a *Applier) explainPatch(ctx context.Context, p *patching, err error) error {
	if err = a.explain(ctx, p.request, err); isImmutable(err) {
		return problem.Advise(err, "Remove it from the patch. Only the object's owner can replace the object.")
	}
	return err
}

// replaceFields writes the difference between two versions of an object. The
// resourceVersion makes it safe to send a list whole.
func (a *Applier) replaceFields(ctx context.Context, target cluster.Target, before, after manifest.Object, settings change.Settings) (manifest.Object, error) {
	text, err := jsonpatch.CreateMergePatch(manifest.JSON(before), manifest.JSON(after))
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := json.Unmarshal(text, &patch); err != nil || len(patch) == 0 {
		return before, err
	}
	pinned := manifest.Object(patch).WithMetadata("resourceVersion", before.ResourceVersion())
	return a.Client.Patch(ctx, target, types.MergePatchType, manifest.JSON(pinned), cluster.Write{Manager: settings.FieldManager, Validation: settings.Validation})
}

// patchDrift reports the patched fields that no longer have their values, or "".
func patchDrift(c change.Case, live manifest.Object, show string) string {
	if live.UID() != c.Record.UID {
		return "the object was deleted and created again"
	}
	if c.Record.Pending { // its fields may be those of a text, and a mask, that state does not have
		return "the last apply ended before its write was confirmed"
	}
	want := patchFields(c.Desired.Object)
	var changes []drift.Change
	for _, u := range c.Record.Undo {
		now, _ := u.Path.Get(live)
		wanted, _ := u.Path.Get(want)
		if !manifest.Equal(now, u.Written) && !manifest.Equal(now, wanted) && !manifest.Equal(wanted, map[string]any{}) {
			changes = append(changes, drift.Change{Path: u.Path, Want: wanted, Live: now})
		}
	}
	return drift.Style{Show: show, Mask: c.Mask()}.Report(changes, want, live, c.Desired.FieldManager)
}
