package kubectl

import (
	"context"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func planBundle(ctx context.Context, s *providerMeta, p *plan) error {
	p.setMap("drift", nil)
	if !p.config.known(bundleSources...) || !p.config.known(bundleModes...) ||
		!p.config.known("prune", "apply_only", "wait_for_rollout", "sensitive_fields", "mask_paths") {
		p.unknown("objects", "changes", "inventory")
		return nil
	}
	spec, err := bundleSpec(p.prior, p.args())
	if err != nil {
		return err
	}
	stream, _ := parseBody(p.config.str("yaml_body")) // it has just been read
	warnOfParse(ctx, stream)
	changes, objects := spec.Changes(), map[string]string{}
	for _, item := range spec.Items {
		objects[item.Key] = item.Object.Ref().APIVersion
	}
	p.setMap("changes", changes)
	p.setMap("objects", objects)
	if len(changes) == 0 {
		return nil
	}
	p.unknown("inventory")
	s.handovers.Creates(ctx, spec.Added()...)
	s.handovers.Deletes(ctx, spec.Pruned()...)
	if !canRehearse(s, p) || !s.dryRunOnPlan && !spec.ReplaceImmutable {
		return nil
	}
	return bundle.Rehearse(ctx, s.Applier, spec, s.dryRunOnPlan)
}

// bundleObjects returns the objects of a state.
func bundleObjects(state values) []manifest.Ref {
	inventory, _ := state.inventory() // the destroy reports one that cannot be read
	return bundle.Refs(inventory)
}
