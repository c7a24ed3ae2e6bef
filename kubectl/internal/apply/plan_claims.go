package apply

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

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
	clashes := map[manifest.Ref]claim{}
	for _, c := range changes {
		if c.Writes() && !c.Desired.Partial && c.Ref().GroupKind() == manifest.CRDKind {
			a.ledger.with(func() { a.ledger.definitions = append(a.ledger.definitions, c.Desired.Object) })
		}
		takes := c.Desired != nil && (c.Record == nil || c.Reason == change.Renamed || c.Record.Origin == change.Adopting)
		if c.Record != nil {
			holds := c.Desired != nil && !takes
			if now := a.ledger.claim(c.Record.Ref, func(k *claim) {
				k.listedBy, k.held, k.bySet = append(k.listedBy, c.Holder.ID), k.held || holds, k.bySet || c.Holder.Marks
			}); now.deleted && holds {
				clashes[c.Record.Ref] = now
			}
		}
		if !takes || c.Desired.RefuseExisting {
			continue
		}
		// A plan may not know whether a kind has namespaces, so it allows for both.
		namespaced, clusterScoped := c.Ref(), c.Ref()
		namespaced.Namespace, clusterScoped.Namespace = cmp.Or(namespaced.Namespace, manifest.DefaultNamespace), ""
		for _, ref := range []manifest.Ref{namespaced, clusterScoped} {
			if now := a.ledger.claim(ref, func(k *claim) { k.taken, k.bySet = true, k.bySet || c.Holder.Marks }); now.deleted {
				clashes[ref] = now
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
func clash(ctx context.Context, claims map[manifest.Ref]claim) error {
	var plain, data []string
	for _, ref := range slices.SortedFunc(maps.Keys(claims), func(a, b manifest.Ref) int { return strings.Compare(a.Key(), b.Key()) }) {
		// Secrets shift between manifests with every count, and their text holds all of them.
		if k := claims[ref]; ref.HoldsData() && k.refusable && (k.bySet || ref.Kind != "Secret") {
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
			"Or have the old one leave it: with a rule that sets keep, a moved block, or a removed block (destroy = false). For a shifted count, use for_each, or raise -parallelism above the count.")
}

// Occasion is what kind of plan asks.
type Occasion struct {
	// Destroying is set if every resource may be going, so that none is likely to want an object.
	Destroying bool
	// Refusable is set unless an error would block a destroy, or come in the midst of an apply.
	Refusable bool
}

// PlanRemovals decides again on the objects that a resource would delete, with what
// the cluster and the other resources' plans say, and warns. It returns the holders
// whose objects need no protection from it.
func (a *Applier) PlanRemovals(ctx context.Context, changes []change.Change, occasion Occasion) (leaving []string, err error) {
	var doomed []int
	patient := false
	for i, c := range changes {
		if c.Holder.Destroying && !c.Holder.Forgets {
			a.ledger.with(func() { a.ledger.leaving[c.Holder.ID] = c.Holder.Marks })
		}
		// The resource that has marked a Namespace or CRD may be going too.
		if c.Op == change.Prune || c.Holder.Destroying && c.Reason == change.HeldByOther && c.Ref().IsContainer() {
			doomed, patient = append(doomed, i), patient || !occasion.Destroying || c.Ref().HoldsData()
		}
	}
	if patient {
		a.awaitOthers(ctx)
	}
	leaving, sharing := a.othersLeaving(changes)
	clashes := map[manifest.Ref]claim{}
	var handedOver []string
	for _, containers := range []bool{false, true} { // what they hold depends on what else goes
		deletion := Deletion{Doomed: Doomed(changes), Leaving: slices.Concat(leaving, sharing)}
		for _, i := range doomed {
			c := changes[i]
			if c.Ref().IsContainer() != containers {
				continue
			}
			if now := a.ledger.claim(c.Ref(), nil); (containers || now.held) && !now.taken {
				c = a.countContents(ctx, c, deletion)
			}
			if c.Op == change.Prune {
				c = a.giveUp(c, occasion, clashes)
			}
			if c.Reason == change.Claimed {
				handedOver = append(handedOver, c.Ref().String())
			}
			warnOfContents(ctx, "Deleting", c)
			changes[i] = c
		}
	}
	if names := manifest.Enumerate(handedOver, ", ", 10); handedOver != nil && changes[0].Holder.Destroying {
		diagnostics.Warn(ctx, movesWarning, "%s: if Terraform runs the delete first, that leaves the object for its new resource to adopt. "+
			"A moved block says the same with no delete.", names)
	} else if handedOver != nil && occasion.Refusable {
		diagnostics.Warn(ctx, "Handed over to another resource", "%s. If that resource has to wait for others during apply, Terraform stops this one with "+
			`"inconsistent final plan". Nothing is deleted then: apply again.`, names)
	}
	return leaving, clash(ctx, clashes)
}

// giveUp notes that an object is to be deleted, unless another resource wants it
// and the apply can be told so. A destroy can, by its private state. An update is
// planned again during apply, and learns only of a resource that is planned there too.
func (a *Applier) giveUp(c change.Change, occasion Occasion, clashes map[manifest.Ref]claim) change.Change {
	a.ledger.claim(c.Ref(), func(k *claim) {
		c.Observed.Shared = k.held && c.Holder.Destroying
		c.Observed.Claimed = k.taken && (c.Holder.Destroying || c.Ref().HoldsData())
		if c = change.Decide(c.Case); c.Op != change.Prune {
			return
		}
		if k.deleted, k.refusable = true, occasion.Refusable; k.held || k.taken {
			clashes[c.Ref()] = *k
		}
	})
	return c
}

// othersLeaving returns the other holders that this plan destroys. Those that list
// the same Namespace or CRD are apart: whichever is the last to go deletes that.
func (a *Applier) othersLeaving(changes []change.Change) (leaving, sharing []string) {
	var listers []string
	for _, c := range changes {
		if c.Holder.Destroying && c.Ref().IsContainer() {
			listers = append(listers, a.ledger.claim(c.Ref(), nil).listedBy...)
		}
	}
	a.ledger.with(func() {
		for holder, marks := range a.ledger.leaving {
			switch {
			case !marks || listers == nil || holder == changes[0].Holder.ID:
			case slices.Contains(listers, holder):
				sharing = append(sharing, holder)
			default:
				leaving = append(leaving, holder)
			}
		}
	})
	return leaving, sharing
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

// planContainerReplacement says what the replacement of one Namespace or CRD, in a
// resource that stays, comes to.
func (a *Applier) planContainerReplacement(ctx context.Context, c change.Change) {
	outcome := a.countContents(ctx, makingRoom(c), Deletion{})
	if warnOfContents(ctx, "Replacing", outcome); outcome.Op != change.Prune {
		diagnostics.Warn(ctx, "The apply will fail on "+c.Ref().String(), "%s", problem.Text(cannotReplace(outcome)))
	}
}
