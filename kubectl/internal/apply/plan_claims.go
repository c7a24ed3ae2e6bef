package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// This file plans moves: one resource gives an object up, and another wants it.
// Terraform plans the two in any order, and tells neither of the other.

// Claim notes which objects a resource has on record, and which it will hold. It
// refuses one that holds data if another resource's plan deletes it already.
func (a *Applier) Claim(ctx context.Context, changes []change.Change) error {
	var clashes []manifest.Ref
	for _, c := range changes {
		if c.Writes() && !c.Desired.Partial && c.Ref().GroupKind() == manifest.CRDKind {
			a.ledger.with(func() { a.ledger.definitions = append(a.ledger.definitions, c.Desired.Object) })
		}
		if c.Record != nil {
			holds := c.Desired != nil && c.Reason != change.Renamed
			if a.ledger.claim(c.Record.Ref, func(k *claim) {
				k.listedBy, k.held = append(k.listedBy, c.Holder.ID), k.held || holds
			}).deleted && holds {
				clashes = append(clashes, c.Record.Ref)
			}
		}
		if c.Record != nil && c.Reason != change.Renamed || c.Desired.RefuseExisting {
			continue
		}
		// A plan may not know whether a kind has namespaces, so it allows for both.
		namespaced, clusterScoped := c.Ref(), c.Ref()
		namespaced.Namespace, clusterScoped.Namespace = cmp.Or(namespaced.Namespace, manifest.DefaultNamespace), ""
		for _, ref := range []manifest.Ref{namespaced, clusterScoped} {
			if a.ledger.claim(ref, func(k *claim) { k.taken = true }).deleted {
				clashes = append(clashes, ref)
			}
		}
	}
	return clash(ctx, clashes)
}

// Coming returns the CRDs that the plans so far write, and a test for the objects that they create.
func (a *Applier) Coming() (crds []manifest.Object, creates func(manifest.Ref) bool) {
	a.ledger.with(func() { crds = slices.Clone(a.ledger.definitions) })
	return crds, func(ref manifest.Ref) bool { return a.ledger.claim(ref, nil).taken }
}

const movesWarning = "Deleted by one resource and created by another"

// clash is about objects that one resource wants, and another may delete first.
func clash(ctx context.Context, refs []manifest.Ref) error {
	var plain, data []string
	for _, ref := range refs {
		if ref.HoldsData() {
			data = append(data, ref.String())
		} else {
			plain = append(plain, ref.String())
		}
	}
	if plain != nil {
		diagnostics.Warn(ctx, movesWarning, "%s: if Terraform runs the delete first, the object is made anew. "+
			"To keep it, rename the resource with a moved block, or add the object to its new resource one apply before you remove it from the old.", manifest.Enumerate(plain, ", ", 10))
	}
	if data == nil {
		return nil
	}
	return problem.New(manifest.Enumerate(data, ", ", 10)+": one resource would delete the object, and its data, although another holds it or takes it over",
		"Nothing has been deleted. Move it in two applies: add it to its new resource, then remove it from the old one. "+
			"Or have the old one leave it: with a rule that sets keep, a moved block, or a removed block (destroy = false).")
}

// PlanRemovals decides again on the objects that a resource would delete, with what
// the cluster and the other resources' plans say, and warns. It returns the holders
// whose objects need no protection from it. inDestroyPlan is set if every resource
// of the plan may be going, so that none is likely to want an object.
func (a *Applier) PlanRemovals(ctx context.Context, changes []change.Change, inDestroyPlan bool) (leaving []string, err error) {
	var doomed []int
	patient := false
	for i, c := range changes {
		if c.Holder.Destroying && !c.Holder.Forgets {
			a.ledger.with(func() { a.ledger.leaving[c.Holder.ID] = c.Holder.Marks })
		}
		if c.Op == change.Prune {
			doomed, patient = append(doomed, i), patient || !inDestroyPlan || c.Ref().HoldsData()
		}
	}
	if patient {
		a.awaitOthers(ctx)
	}
	leaving = a.othersLeaving(changes)
	var clashes []manifest.Ref
	var handedOver []string
	for _, containers := range []bool{false, true} { // what they hold depends on what else goes
		deletion := Deletion{Doomed: Doomed(changes), Leaving: leaving}
		for _, i := range doomed {
			c := changes[i]
			if c.Ref().IsContainer() != containers {
				continue
			}
			if containers || a.ledger.claim(c.Ref(), nil).held {
				c = a.countContents(ctx, c, deletion)
			}
			clashed := false
			if c.Op == change.Prune {
				c, clashed = a.giveUp(c)
			}
			if clashed {
				clashes = append(clashes, c.Ref())
			} else if c.Reason == change.Claimed && c.Holder.Destroying {
				handedOver = append(handedOver, c.Ref().String())
			}
			warnOfContents(ctx, "Deleting", c)
			changes[i] = c
		}
	}
	if handedOver != nil {
		diagnostics.Warn(ctx, movesWarning, "%s: if Terraform runs the delete first, that leaves the object for its new resource to adopt. "+
			"A moved block says the same with no delete.", manifest.Enumerate(handedOver, ", ", 10))
	}
	return leaving, clash(ctx, clashes)
}

// giveUp notes that an object is to be deleted, unless another resource wants it
// and the apply can be told so. A destroy can, by its private state. An update is
// planned again during apply, and learns only of a resource that is planned there too.
func (a *Applier) giveUp(c change.Change) (_ change.Change, clashed bool) {
	a.ledger.claim(c.Ref(), func(k *claim) {
		c.Observed.Shared = k.held && c.Holder.Destroying
		c.Observed.Claimed = k.taken && (c.Holder.Destroying || c.Ref().HoldsData())
		if c = change.Decide(c.Case); c.Op == change.Prune {
			k.deleted, clashed = true, k.held || k.taken
		}
	})
	return c, clashed
}

// othersLeaving returns the other holders that this plan destroys. One that lists
// the same Namespace or CRD is left out: whichever is the last to go deletes that.
func (a *Applier) othersLeaving(changes []change.Change) (holders []string) {
	var staying []string
	for _, c := range changes {
		if c.Op == change.Prune && c.Holder.Destroying && c.Ref().IsContainer() {
			staying = append(staying, a.ledger.claim(c.Ref(), nil).listedBy...)
		}
	}
	a.ledger.with(func() {
		for holder, marks := range a.ledger.leaving {
			if marks && staying != nil && !slices.Contains(staying, holder) {
				holders = append(holders, holder)
			}
		}
	})
	return holders
}

// IsTainted reports whether a create is planned for a tainted resource, whose objects
// Terraform destroys first. It does not say so: that shows as objects that a resource
// has refreshed, and for which none has then planned.
func (a *Applier) IsTainted(ctx context.Context, changes []change.Change) bool {
	i := slices.IndexFunc(changes, func(c change.Change) (refreshed bool) {
		a.ledger.with(func() { refreshed = a.ledger.refreshed[c.Key()] > 0 })
		return refreshed && (c.Holder.Marks || c.Ref().IsContainer())
	})
	if i < 0 {
		return false
	}
	a.awaitOthers(ctx)
	return a.ledger.claim(changes[i].Ref(), nil).listedBy == nil
}

// WarnOfReplacement warns of what goes with a resource's Namespaces and CRDs if it is replaced.
func (a *Applier) WarnOfReplacement(ctx context.Context, changes []change.Change) {
	for _, c := range changes {
		if !c.Ref().IsContainer() || c.Desired != nil && c.Desired.Keep {
			continue
		}
		old := change.Case{Holder: c.Holder, Record: &change.Record{Ref: c.Ref()}}
		old.Holder.Destroying, old.Holder.Forgets = true, false
		var own Deletion
		if _, live, _ := a.Client.Find(ctx, c.Ref()); c.Holder.Marks && live.Holder() != "" {
			old.Holder.ID = cmp.Or(old.Holder.ID, live.Holder()) // the create does not know the tainted resource's
			own.Leaving = []string{old.Holder.ID}
		}
		warnOfContents(ctx, "Replacing", a.countContents(ctx, change.Decide(old), own))
	}
}
