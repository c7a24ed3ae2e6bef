package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Checks say what a plan may ask the cluster about the objects that it writes.
type Checks struct {
	// DryRun has the server check every write, and not only a possible replacement.
	DryRun bool
	// Lenient makes a refusal a warning.
	Lenient bool
	// Replacing is set for a create that follows the delete of the same object.
	Replacing bool
	// SchemaChanges is set if the same apply changes a CRD, against which a custom
	// resource cannot be checked yet.
	SchemaChanges bool
}

// PlanWrite decides again on an object to be written, with what the server says of it.
func (a *Applier) PlanWrite(ctx context.Context, c change.Change, checks Checks) (change.Change, error) {
	if !c.Writes() || c.Op == change.Replace || c.Desired.Partial || c.Desired.OverlayUnknown {
		return c, nil
	}
	mayReplace := c.MayReplace()
	var err error
	if mayReplace || checks.DryRun {
		// A conflict would hide the refusal, and a new object has none.
		err = a.dryRun(ctx, c.Case, mayReplace || checks.Replacing)
	}
	if refusal, ok := errors.AsType[immutableError](err); ok && mayReplace {
		if c.Observed.Immutable = refusal.fields; c.Ref().IsContainer() && c.Holder.Marks {
			a.planContainerReplacement(ctx, c)
		}
		return change.Decide(c.Case), nil
	}
	if err == nil && checks.DryRun && mayReplace && c.Desired.ServerSide && !c.Desired.ForceConflicts {
		err = a.dryRun(ctx, c.Case, false)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return c, err
	case !checks.DryRun && cluster.IsDenied(err):
		diagnostics.Warn(ctx, "Cannot tell whether the change is immutable", "%s is planned as an update, because its dry run was refused: %v", c.Ref(), err)
	case !checks.DryRun, c.Record == nil && isImmutable(err) && !c.Holder.Marks, checks.Replacing && isImmutable(err), checks.SchemaChanges && !isBuiltIn(c.Ref()):
	case checks.Lenient || !c.IsEdited():
		// Terraform makes this plan before a destroy too, which the cluster's state must not block.
		diagnostics.Warn(ctx, "The apply will fail on "+c.Ref().String(), "%s", problem.Text(err))
		return c, nil
	default:
		return c, problem.Detail(err, "dry_run_on_plan found this.")
	}
	a.warnOfConflicts(ctx, c)
	return c, nil
}

// warnOfConflicts names the fields that the apply will not get, as far as the
// refresh has shown who owns them.
func (a *Applier) warnOfConflicts(ctx context.Context, c change.Change) {
	if c.Record == nil || c.Desired.ForceConflicts {
		return
	}
	var live manifest.Object
	a.ledger.with(func() { live = a.ledger.conflictable[c.Record.Ref.Key()] })
	if live != nil {
		w := prepare(ctx, newRequest(ctx, c.Case), cluster.Target{Ref: c.Record.Ref}, live)
		warnOfConflicts(ctx, w, w.suspects(live))
	}
}

func warnOfConflicts(ctx context.Context, w write, changes []drift.Change) {
	if found := w.conflictsIn(changes); found != nil && !w.ForceConflicts {
		diagnostics.Warn(ctx, "The apply will fail on "+w.target.String(), "%s", problem.Text(explainConflicts(found)))
	}
}

// PlanAdoption finds out whether an object that is new to a resource exists, and
// returns what adopting it changes. It tries once, since a create needs no cluster
// at plan.
func (a *Applier) PlanAdoption(ctx context.Context, c change.Change, lookups Lookups, show string) (_ change.Change, diff string, err error) {
	target, err := a.Client.Resolve(ctx, c.Ref())
	var live manifest.Object
	if err == nil {
		live, err = a.read(ctx, target, c.Key(), lookups)
	}
	if cluster.IsMissing(err) {
		return c, "", nil
	} else if live == nil || live.Terminating() {
		return c, "", err
	}
	c.Observed.Exists = true
	w := prepare(ctx, newRequest(ctx, c.Case), target, live)
	changes, shown := w.suspects(live), w.sent
	if len(changes) > 0 {
		if result, err := a.preview(ctx, w); err == nil {
			changes, shown = w.confirmed(result, changes), result
		} else { // with nothing to tell a default from a difference, only the plain ones
			changes = slices.DeleteFunc(changes, func(found drift.Change) bool { return found.Weak })
		}
	}
	warnOfConflicts(ctx, w, changes)
	if w.serverSide { // a dry run cannot take these over, and so does not remove them
		changes = append(changes, w.inherited()...)
	}
	return change.Decide(c.Case), drift.Style{Show: show, Mask: w.secrets()}.Report(changes, shown, live), nil
}
