package kubectl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// arguments names all that a plan of the objects rests on.
func (o objectSet) arguments() []string {
	return append(slices.DeleteFunc(sdkx.Names[setArgs](), func(name string) bool { return name == "timeouts" }), o.sources...)
}

func (o objectSet) plan(ctx context.Context, s *providerMeta, p *plan) error {
	p.Set("drift", map[string]string{})
	p.Set("replacements", []string{})
	p.Private.Planned = planned{Creates: p.Creating()}
	prior, err := o.stored(ctx, p.Prior, true)
	if err != nil {
		return err
	}
	// It cannot be Sensitive: Terraform would plan an update for the new mark on every bundle in state.
	if kustomizationOf(p.Config) != "" {
		p.Set("kustomization", manifest.Masked)
	}
	if !p.Planned().Known(o.arguments()...) {
		p.Unknown("objects", "revision", "attention", "changes", "inventory")
		warnOfUnknownText(ctx, p, prior)
		return nil
	}
	next, kustomization := prior.wanted, kustomizationOf(p.Config)
	if p.Changed(o.arguments()...) || kustomization != next.Kustomization || next.desired == nil {
		if next, err = o.wanted(ctx, p.Planned(), kustomization, prior.inventory.Records); err != nil {
			return err
		}
	}
	changes := prior.changesTo(next, nil)
	if err := s.Claim(ctx, changes); err != nil {
		return err
	}
	if s.connectable() {
		err = planWithCluster(ctx, s, p, next, changes)
	}
	account, objects := change.Describe(changes, next.ShowDriftValues), make(map[string]string, len(next.desired))
	for _, d := range next.desired {
		objects[d.Key] = d.Object.Ref().APIVersion
	}
	if o.describe != nil {
		o.describe(account.Changes)
	}
	p.Set("objects", objects)
	p.Set("changes", account.Changes)
	if p.Pass.IsFirst() {
		// "adopt" would stop the apply if another resource made or changed the object first.
		var adopted []string
		for _, c := range changes {
			if c.Op == change.Adopt {
				adopted = append(adopted, c.Key())
			}
		}
		p.UnknownEntries("changes", adopted...)
	}
	p.Set("attention", account.Attention)
	p.Set("replacements", account.Replacements)
	if next.warn(ctx, changes); p.Empty() {
		return err
	}
	p.Set("revision", change.PlannedRevision(next.desired))
	p.Unknown("inventory")
	if p.Private.Planned.remember(changes...); p.Creating() {
		p.Private.Planned.Keys = slices.Collect(maps.Keys(objects))
	}
	next.warnOfText(ctx)
	s.trimmings.warn(ctx, changes...)
	return cmp.Or(s.checkClusterOfPlan(ctx, p), err)
}

// planWithCluster adds what the cluster, and the other resources' plans, have to say.
func planWithCluster(ctx context.Context, s *providerMeta, p *plan, next wanted, changes []change.Change) error {
	checks := s.dryRunChecks(p)
	if p.Creating() {
		if unfinished := s.Resume(next.desired, false); unfinished != nil {
			warnOfResuming(ctx, resumed(unfinished).changesTo(next, nil))
			checks.Replacing = true
		} else if p.Pass == sdkx.Creating && s.IsTainted(ctx, changes) {
			s.WarnOfReplacement(ctx, changes)
			checks.Replacing = true
		}
	} else if p.MayBeReplaced {
		s.WarnOfReplacement(ctx, changes)
	}
	if !checks.Replacing {
		warnOfAdoptions(ctx, bundle.PlanAdoptions(ctx, s.Applier, changes, next.ShowDriftValues))
	}
	writesErr := bundle.PlanWrites(ctx, s.Applier, changes, checks)
	_, removalsErr := s.PlanRemovals(ctx, changes, occasion(p, false))
	var occupied []change.Change
	for _, c := range changes {
		switch {
		case c.Op == change.Replace:
			warnOfReplace(ctx, c, p.Pass)
		case c.Reason == change.Occupied && !c.Record.Left:
			occupied = append(occupied, c)
		}
	}
	apply.WarnOfLeft(ctx, occupied, "will be")
	return errors.Join(writesErr, removalsErr)
}

func (o objectSet) planDestroy(ctx context.Context, s *providerMeta, p *plan) error {
	prior, err := o.stored(ctx, p.Prior, false)
	if err != nil {
		return nil // the destroy reports it
	}
	return planRemovals(ctx, s, p, prior.removals(planned{}))
}

// planRemovals plans the deletes of a resource that is destroyed, or replaced by another object's.
func planRemovals(ctx context.Context, s *providerMeta, p *plan, removals []change.Change) (err error) {
	for i, c := range removals {
		c.Observed.Marked, c.Observed.Recreated = c.Record.Found.Marked, c.Record.Found.Recreated
		removals[i] = change.Decide(c.Case)
	}
	if len(removals) == 0 || removals[0].Holder.Forgets || !s.connectable() {
		return nil
	}
	if err = errors.Join(s.Claim(ctx, removals), s.checkClusterOfPlan(ctx, p)); err != nil {
		return err
	}
	p.Private.Planned.Leaving, err = s.PlanRemovals(ctx, removals, occasion(p, true))
	p.Private.Planned.remember(removals...)
	// The resource that has marked an object may be going too, and then deletes it.
	apply.WarnOfLeft(ctx, slices.DeleteFunc(removals, func(c change.Change) bool {
		return c.Observed.Marked && !c.Ref().IsContainer() || c.Reason == change.Claimed
	}), "will be")
	return err
}

func occasion(p *plan, ofDestroy bool) apply.Occasion {
	return apply.Occasion{Destroying: ofDestroy && p.Pass == sdkx.WithoutRefresh, Refusable: (ofDestroy || p.Pass.MayBeFirst()) && !sdkx.RunsDestroy()}
}
