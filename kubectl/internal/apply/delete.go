package apply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// Values of delete_cascade.
const (
	Background = "Background"
	Foreground = "Foreground"
)

// Deletion is what a delete has to know of its run.
type Deletion struct {
	Cascade string
	// Doomed holds the UIDs that the same operation deletes, and Leaving the other
	// holders that the same run destroys.
	Doomed  map[string]bool
	Leaving []string
	// Replacing is set if the resource itself creates the object again.
	Replacing bool
}

// Delete is the one function that deletes: for prune, replacement and destroy. It
// asks change.Decide again with what it finds now, so it may do less than planned,
// and never more. It returns what it did, and the object while that is terminating.
func (a *Applier) Delete(ctx context.Context, planned change.Change, d Deletion) (done change.Change, terminating manifest.Object, err error) {
	if done = planned; planned.Op != change.Prune && !needsHandover(planned) {
		return done, nil, nil
	}
	err = a.Client.With(ctx, planned.Record.Ref, func(target cluster.Target) (err error) {
		defer a.ledger.lock(target)()
		done, terminating, err = a.deleteOnce(ctx, target, planned, d)
		return err
	})
	if errors.Is(err, cluster.ErrKindAbsent) {
		return done, nil, nil
	}
	diagnostics.Hide(ctx, planned.Mask(), terminating)
	return done, terminating, Advise(err)
}

func (a *Applier) deleteOnce(ctx context.Context, target cluster.Target, c change.Change, d Deletion) (change.Change, manifest.Object, error) {
	c.Record = new(*c.Record)
	planned := c
	decide := func() {
		if planned.Op != change.Prune {
			return // only its mark is to change
		}
		c.Observed.WrittenInRun = a.ledger.writtenWith(c.Record)
		c.Observed.Claimed = c.Observed.Claimed || !d.Replacing && a.ledger.claim(target.Ref, nil).taken
		c = change.Decide(c.Case)
	}
	if decide(); c.Op == change.Prune && c.Record.Version != "" && !target.IsContainer() {
		// As long as the object is as we left it, nobody has marked it.
		if terminating, err := a.Client.Delete(ctx, target, c.Record.UID, c.Record.Version, d.Cascade); !apierrors.IsConflict(err) {
			return c, terminating, err
		}
	}
	live, err := a.Client.Get(ctx, target)
	if live == nil || live.Terminating() && live.UID() == c.Record.UID {
		c.Op, c.Reason = change.Prune, ""
		return c, live, err
	}
	c.Case = observe(c.Case, live)
	if decide(); c.Op == change.Prune && target.IsContainer() {
		c.Observed.Contents = a.contents(ctx, c.Holder, live, d)
		decide()
	}
	if c.Op != change.Prune {
		return c, nil, cmp.Or(ctx.Err(), a.handOver(ctx, target, c, live))
	}
	terminating, err := a.Client.Delete(ctx, target, live.UID(), "", d.Cascade)
	return c, terminating, err
}

// observe adds what a live object says of itself to a case about deleting it.
func observe(c change.Case, live manifest.Object) change.Case {
	holder := live.Holder()
	c.Observed.Recreated = c.Record.UID != "" && live.UID() != c.Record.UID
	c.Observed.Marked, c.Observed.KeepAsked = holder != "" && holder != c.Holder.ID, live.AsksToBeKept()
	if live.Ref().GroupKind() == manifest.CRDKind {
		c.Record.Defines = live.Str("spec", "names", "kind")
	}
	return c
}

// needsHandover reports whether an object stays for somebody else, who has not marked it.
func needsHandover(c change.Change) bool {
	return c.Reason == change.Claimed && c.Op == change.Keep || c.Reason == change.HeldByOther && !c.Observed.Marked || c.Reason == change.HoldsHeld ||
		c.Reason == change.NotPruning && !c.Record.Keep && !c.Holder.Destroying
}

// handOver sets the mark of an object that stays for somebody else. With none, it
// belongs to whoever has it on record. With ours, a kubectl_manifest that is about
// to take it sets its own, which tells us that it has.
func (a *Applier) handOver(ctx context.Context, target cluster.Target, c change.Change, live manifest.Object) error {
	var mark any
	switch {
	case !needsHandover(c) || c.Observed.Recreated:
		return nil
	case c.Reason == change.Claimed && live.Holder() == "":
		mark = target.Mark(c.Holder.ID)
	case c.Reason == change.Claimed || live.Holder() != c.Holder.ID:
		return nil
	}
	patch := manifest.Object{}.WithMetadata("resourceVersion", live.ResourceVersion())
	holderPath.Set(patch, mark)
	_, err := a.Client.Patch(ctx, target, types.MergePatchType, manifest.JSON(patch), cluster.Write{Manager: ClientSideManager + "-holder"})
	return err
}

// WarnOfLeft names the objects that a plan or an apply does not delete. verb is
// "will be" or "was". Nothing is said of what the user has turned off.
func WarnOfLeft(ctx context.Context, changes []change.Change, verb string) {
	groups := map[string][]string{}
	for _, c := range changes {
		if c.Op > change.Prune && c.Reason != change.NotPruning {
			why := c.Why() + ". " + adviceOnLeft(c)
			groups[why] = append(groups[why], c.Ref().String())
		}
	}
	for _, why := range slices.Sorted(maps.Keys(groups)) {
		names := groups[why]
		subject := names[0]
		if len(names) > 1 {
			subject = "Each of " + manifest.Enumerate(names, ", ", 20)
		}
		// Terraform folds warnings that share a summary, which would hide all but one.
		diagnostics.Warn(ctx, "Object not deleted: "+manifest.Enumerate(names, " ", 1), "%s %s left in the cluster, because %s", subject, verb, why)
	}
}

func adviceOnLeft(c change.Change) string {
	switch {
	case c.Reason == change.Occupied:
		return "It stays on record, and is deleted once it is empty, or at destroy. To delete it with all that it holds, set prune_contents = true."
	case c.Op == change.Keep:
		return "It stays on record, and is pruned once that no longer holds."
	case c.Reason == change.WrittenInRun || c.Reason == change.Claimed:
		return "To rename a resource, use a moved block."
	}
	return "If it is not wanted, delete it with kubectl."
}

// AwaitGone waits until the finalizers of a deleted object have run.
func (a *Applier) AwaitGone(ctx context.Context, terminating manifest.Object) error {
	return wait.Gone(ctx, a.Client, terminating)
}
