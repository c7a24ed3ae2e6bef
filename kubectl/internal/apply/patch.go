package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Patch asks for a few fields of an object that somebody else owns.
type Patch struct {
	Options
	// Object holds the identity and the fields. A null field is removed.
	Object manifest.Object
	// Undo is what the last patch left, and UID the object that it is about.
	Undo []Undo
	UID  string
}

// stored keeps a null in stringData, which to a patch means removal.
func (p Patch) stored() manifest.Object {
	stored := p.Object.Stored()
	for key, value := range p.Object.Map("stringData") {
		if value == nil && p.Object.IsSecret() {
			stored.Map("data")[key] = nil
		}
	}
	return stored
}

var errNoObject = errors.New("the object does not exist, and kubectl_patch never creates one\nCheck its kind, namespace and name. If this run creates it, add depends_on, or a kubectl_wait for it.")

// Patch sets the fields, and gives back those that the last patch set and this
// one does not.
func (a *Applier) Patch(ctx context.Context, p Patch) (live manifest.Object, undo []Undo, err error) {
	err = a.Client.Retry(ctx, func() error {
		target, err := a.Client.Resolve(ctx, p.Object.Ref())
		if err == nil {
			live, undo, err = a.patchOnce(ctx, target, &p, drift.Leaves(p.stored()))
		}
		if err == nil && live == nil {
			return cluster.Missing(errNoObject)
		}
		return err
	})
	return live, undo, a.explainPatch(ctx, p, err)
}

// Unpatch gives back every field. An object that is gone needs nothing.
func (a *Applier) Unpatch(ctx context.Context, p Patch) error {
	err := a.Client.With(ctx, p.Object.Ref(), func(target cluster.Target) error {
		_, _, err := a.patchOnce(ctx, target, &p, nil)
		return err
	})
	if errors.Is(err, cluster.ErrKindAbsent) {
		return nil
	}
	if apierrors.IsInvalid(err) {
		cause, _, _ := strings.Cut(a.explainPatch(ctx, p, err).Error(), "\n")
		return errors.New(cause + "\nThe server refuses the earlier values. Restore the object with kubectl edit and destroy again, or keep it as it is with terraform state rm.")
	}
	return a.explainPatch(ctx, p, err)
}

// patchOnce returns nil if there is no object. It leaves in p what another try needs.
func (a *Applier) patchOnce(ctx context.Context, target cluster.Target, p *Patch, leaves []drift.Leaf) (manifest.Object, []Undo, error) {
	before, err := a.Client.Get(ctx, target)
	if before == nil {
		return nil, nil, err
	}
	diagnostics.Hide(ctx, p.Mask, p.Object, before)
	if before.UID() != p.UID {
		p.Undo, p.UID = nil, before.UID()
	}
	after, undo := edit(ctx, before, leaves, p.Undo)
	live, err := a.replaceFields(ctx, target, before, after, p.Options)
	if err != nil && !apierrors.IsConflict(err) {
		// If the write landed, the next read shows our values, not the earlier ones.
		p.Undo = append(undo, slices.DeleteFunc(slices.Clone(p.Undo), func(old Undo) bool { return findUndo(undo, old.Path) != nil })...)
		return nil, nil, err
	}
	for i := range undo {
		undo[i].Written, _ = undo[i].Path.Get(live)
	}
	return live, undo, err
}

func (a *Applier) explainPatch(ctx context.Context, p Patch, err error) error {
	if fields := immutableFields(err); fields != nil {
		return errors.New(manifest.Enumerate(fields, ", ", 5) + " cannot be changed: the field is immutable\nRemove it from the patch. Only the object's owner can replace the object.")
	}
	return a.explain(ctx, Request{Options: p.Options, Object: p.Object}, err)
}

// replaceFields writes the difference between two versions of an object. The
// resourceVersion makes it safe to send a list whole.
func (a *Applier) replaceFields(ctx context.Context, target cluster.Target, before, after manifest.Object, options Options) (manifest.Object, error) {
	text, err := jsonpatch.CreateMergePatch(manifest.JSON(before), manifest.JSON(after))
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := json.Unmarshal(text, &patch); err != nil || len(patch) == 0 {
		return before, err
	}
	pinned := manifest.Object(patch).WithMetadata("resourceVersion", before.ResourceVersion())
	return a.Client.Patch(ctx, target, types.MergePatchType, manifest.JSON(pinned), cluster.Write{Manager: options.FieldManager, Validation: options.Validation})
}

// PatchDrift reports the patched fields that no longer have their values, or "".
func PatchDrift(p Patch, live manifest.Object, show string) string {
	if live.UID() != p.UID {
		return "the object was deleted and created again"
	}
	want := p.stored()
	var changes []drift.Change
	for _, u := range p.Undo {
		now, _ := u.Path.Get(live)
		wanted, _ := u.Path.Get(want)
		if !manifest.Equal(now, u.Written) && !manifest.Equal(now, wanted) && !manifest.Equal(wanted, map[string]any{}) {
			changes = append(changes, drift.Change{Path: u.Path, Want: wanted, Live: now})
		}
	}
	return drift.Style{Show: show, Mask: p.Mask}.Report(changes, want, live, p.FieldManager)
}
