package kubectl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// apply is a create or an update. It stores the outcome even if it fails.
func (o objectSet) apply(ctx context.Context, s *providerMeta, c call) error {
	creating := c.Prior().IsNull()
	prior, err := o.stored(ctx, c.Prior(), true)
	var next wanted
	if err == nil {
		next, err = o.wanted(ctx, c.Planned(), kustomizationOf(c.Config()), prior.inventory.Records)
	}
	if err != nil {
		c.Partial(true)
		return err
	}
	if creating {
		prior.ID, c.Private.Cluster = strings.ToLower(rand.Text()[:16]), cluster.Identity{}
		if unfinished := s.Resume(next.desired, true); unfinished != nil {
			prior = resumed(unfinished)
		}
	}
	changes := prior.changesTo(next, c.Private.Planned.Observed)
	outcome := bundle.Outcome{Records: prior.inventory.Records}
	err = next.Timeouts.within(ctx, verb(c), func(ctx context.Context) (err error) {
		if o.execute != nil {
			outcome, err = o.execute(ctx, prior.ID, next, changes)
		} else {
			outcome, err = bundle.Apply(ctx, s.Applier, changes, next.CreateNamespace)
		}
		return err
	})
	s.noteCluster(c.Private, err)
	switch {
	case err == nil && outcome.Adopted != nil && !next.ApplyOnly:
		diagnostics.Warn(ctx, "Existing objects adopted", "These objects existed already. They are now part of this resource, and destroy will delete them: %s.", manifest.Enumerate(outcome.Adopted, ", ", 15))
	case err != nil && creating && outcome.Records == nil:
		return err
	case err != nil && creating && outcome.Written != nil:
		err = problem.Detail(err, fmt.Sprintf("These %d objects were applied, and are on record: %s. The next apply carries on with them, and a destroy removes those that it made.",
			len(outcome.Written), manifest.Enumerate(outcome.Written, ", ", 8)))
	}
	c.SetId(prior.ID)
	return errors.Join(err, o.store(c, prior, next, outcome, err == nil))
}

func (o objectSet) store(c call, prior stored, next wanted, outcome bundle.Outcome, succeeded bool) (err error) {
	objects, remaining := map[string]string{}, map[string]string{}
	for i, record := range outcome.Records {
		if outcome.Records[i].Borrowed = record.Borrowed && !succeeded; !record.Left {
			objects[record.Key] = record.Ref.APIVersion
		}
		if _, written := slices.BinarySearch(outcome.Written, record.Key); !succeeded && !written && prior.Drift[record.Key] != "" {
			remaining[record.Key] = prior.Drift[record.Key]
		}
	}
	inventory := change.Inventory{Records: outcome.Records, Unfinished: !succeeded && c.Prior().IsNull()}
	switch {
	case !succeeded && !c.Prior().IsNull():
		// The records are new, but the old arguments have the update planned again.
		inventory.Kustomization, err = prior.inventory.Kustomization, c.KeepPrior(append(o.arguments(), "revision")...)
	case kustomizationOf(c.Planned()) == manifest.Masked:
		inventory.Kustomization = next.Kustomization
	}
	return errors.Join(err, c.Store(sdkx.Attributes{
		"objects": objects, "drift": remaining, "inventory": inventory.String(), "changes": map[string]string{}, "attention": []string{}, "replacements": []string{},
	}))
}

func (o objectSet) read(ctx context.Context, s *providerMeta, c call) error {
	if !s.refreshable(ctx) {
		return nil
	}
	return o.refresh(ctx, s, c, c.Prior())
}

func (o objectSet) refresh(ctx context.Context, s *providerMeta, c call, values sdkx.Values) error {
	state, err := o.stored(ctx, values, true)
	if err != nil {
		return err
	}
	in := s.inspection(c.Private, state.DriftEngine, state.ShowDriftValues)
	in.Unfinished = state.inventory.Unfinished
	found, err := bundle.Refresh(ctx, s.Applier, change.Set{Holder: state.holder(state.ID), Records: state.inventory.Records, Desired: state.desired}.Changes(), in)
	if err != nil {
		return err
	}
	if state.inventory.Records, state.Drift = found.Records, found.Drift; state.inventory.Unfinished {
		s.Leave(state.unfinished())
	}
	s.learnCluster(ctx, c.Private, found.Confirmed)
	return c.Store(sdkx.Attributes{"drift": found.Drift, "inventory": state.inventory.String()})
}

func (o objectSet) destroy(ctx context.Context, s *providerMeta, c call) error {
	plan := c.Private.Planned
	state, err := o.stored(ctx, c.Prior(), plan.Creates)
	if err != nil || state.carriedOnBy(ctx, s, plan) || state.ApplyOnly {
		return err
	}
	if err := s.checkClusterOfDelete(ctx, c.Private); err != nil {
		return err
	}
	return state.Timeouts.within(ctx, "delete", func(ctx context.Context) error {
		deleteObjects := func() error {
			_, err := bundle.Delete(ctx, s.Applier, state.removals(plan), plan.Leaving)
			return err
		}
		if o.aroundDestroy != nil {
			return o.aroundDestroy(ctx, state, deleteObjects)
		}
		return deleteObjects()
	})
}

// carriedOnBy reports whether this delete is only Terraform's way to try a failed
// create again. It then leaves the records for that create, and deletes nothing.
func (s stored) carriedOnBy(ctx context.Context, meta *providerMeta, plan planned) bool {
	if !s.inventory.Unfinished || !plan.Creates {
		return false
	}
	slices.Sort(plan.Keys)
	if plan.Keys != nil && !slices.ContainsFunc(s.inventory.Records, func(r change.Record) bool { _, found := slices.BinarySearch(plan.Keys, r.Key); return found }) {
		return false // the new text has none of the objects
	}
	unfinished := s.unfinished()
	unfinished.Keys = plan.Keys
	meta.Leave(unfinished)
	keys := make([]string, len(s.inventory.Records))
	for i, record := range s.inventory.Records {
		keys[i] = record.Key
	}
	diagnostics.Warn(ctx, "The objects of the create that failed stay for the next try",
		"If that does not follow in this apply, or has none of them, they are on no record until a create adopts them: %s.", manifest.Enumerate(keys, ", ", 15))
	return true
}
