package kubectl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func resourceBundle() *schema.Resource {
	return &schema.Resource{
		Description: "Applies every object of a manifest in order, prunes those that leave it, and deletes them in reverse on destroy.",
		Schema: merged(applySchema(true), schemaMap{
			"yaml_body":         sensitive(required("The manifests: any number of YAML or JSON documents. The text may be unknown until apply.")),
			"default_namespace": optional(schema.TypeString, "Namespace for documents that name none. Defaults to `default`."),
			"prune":             flag(true, "Delete objects that leave the text. If `false`, they are forgotten."),

			"objects":   computed(schema.TypeMap, "The `apiVersion` of each object, by keys such as `Deployment.apps/shop/web`."),
			"changes":   computed(schema.TypeMap, "In a plan, what will be done to each object. It is empty again after the apply, so no other resource may refer to it."),
			"drift":     computed(schema.TypeMap, "What the last refresh found that an apply would change, by object."),
			"inventory": sensitive(computed(schema.TypeString, "The provider's record of the objects. Its format is not for use in configurations.")),
		}),
		CreateWithoutTimeout:           operation(createBundle),
		ReadWithoutTimeout:             operation(readBundle),
		UpdateWithoutTimeout:           operation(updateBundle),
		DeleteWithoutTimeout:           operation(deleteBundle),
		Timeouts:                       resourceTimeouts(),
		ValidateRawResourceConfigFuncs: validateResource(),
	}
}

var (
	// bundleSources decide which objects there are.
	bundleSources = []string{"yaml_body", "override_namespace", "default_namespace"}
	// bundleModes bear on how every object is written.
	bundleModes = []string{"server_side_apply", "field_manager", "ignore_fields"}
)

func (v values) inventory() (entries []bundle.Entry, err error) {
	if text := v.str("inventory"); text != "" && json.Unmarshal([]byte(text), &entries) != nil {
		return nil, errors.New("the bundle's inventory in state cannot be read\nRestore the state from a backup, or remove the resource from it and apply, which adopts the objects.")
	}
	return entries, nil
}

func (v values) items(inventory []bundle.Entry) ([]bundle.Item, error) {
	stream, err := parseBody(v.str("yaml_body"))
	if err != nil {
		return nil, err
	}
	return bundle.Items(stream.Documents, bundle.Placement{Override: v.str("override_namespace"), Default: v.str("default_namespace")}, inventory)
}

// bundleSpec reads a change from prior, which is null for a new resource, to args.
func bundleSpec(prior, args values) (s bundle.Spec, err error) {
	mayDelete := !args.flag("apply_only")
	s = bundle.Spec{
		Drift: prior.stringMap("drift"), Previous: map[string]bundle.Item{}, WaitForRollout: args.flag("wait_for_rollout"),
		Prune: mayDelete && args.flag("prune"), ReplaceImmutable: mayDelete && args.flag("replace_on_immutable_change"),
	}
	if s.Options, err = args.applyOptions(); err != nil {
		return s, err
	}
	if s.Inventory, err = prior.inventory(); err != nil {
		return s, err
	}
	if s.Items, err = args.items(s.Inventory); err != nil || prior.IsNull() {
		return s, err
	}
	previous := s.Items
	if prior.differs(args, bundleSources...) {
		previous, err = prior.items(s.Inventory)
	}
	for _, item := range previous {
		s.Previous[item.Key] = item
	}
	s.Reapply = prior.differs(args, bundleModes...)
	// A plan shows old values too, and a secret may leave together with its mask.
	oldMask, maskErr := prior.patterns("sensitive_fields", "mask_paths")
	s.Options.Mask = append(s.Options.Mask, oldMask...)
	return s, errors.Join(err, maskErr)
}

// applyBundle stores the outcome even if the apply fails.
func applyBundle(ctx context.Context, s *providerMeta, d *schema.ResourceData, verb string) (outcome bundle.Outcome, err error) {
	args := values{d.GetRawPlan()}
	spec, err := bundleSpec(values{d.GetRawState()}, args)
	if err != nil {
		d.Partial(true)
		return outcome, err
	}
	err = args.within(ctx, verb, func(ctx context.Context) (err error) {
		outcome, err = bundle.Apply(ctx, s.Applier, spec)
		return err
	})
	if len(outcome.Adopted) > 0 && !args.flag("apply_only") {
		diagnostics.Warn(ctx, "Existing objects adopted", "These objects existed already. They are now part of this bundle, and destroy will delete them: %s.", manifest.Enumerate(outcome.Adopted, ", ", 15))
	}
	objects := map[string]string{}
	for _, entry := range outcome.Inventory {
		objects[entry.Key] = entry.Ref.APIVersion
	}
	for _, key := range outcome.Written {
		delete(spec.Drift, key)
	}
	if err == nil {
		clear(spec.Drift)
	}
	stored := attributes{"objects": objects, "changes": map[string]string{}, "drift": spec.Drift, "inventory": string(manifest.JSON(outcome.Inventory))}
	return outcome, errors.Join(err, stored.store(d))
}

// createBundle stores nothing if it fails. Terraform would taint what it stored,
// and replace it: that is, delete every CRD along with its objects.
func createBundle(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	outcome, err := applyBundle(ctx, s, d, "create")
	switch {
	case err == nil:
		d.SetId(manifest.Digest(outcome.Inventory))
	case len(outcome.Written) > 0:
		err = fmt.Errorf("%s\nThese %d objects were applied. They stay in the cluster, and the next apply carries on with them: %s.",
			diagnostics.Shorten(ctx, err.Error(), 1000), len(outcome.Written), manifest.Enumerate(outcome.Written, ", ", 12))
	}
	return err
}

func updateBundle(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	_, err := applyBundle(ctx, s, d, "update")
	if err != nil {
		// The inventory is new, but the old arguments have the update planned again.
		for _, name := range slices.Concat(bundleSources, bundleModes) {
			old, _ := d.GetChange(name)
			err = errors.Join(err, d.Set(name, old))
		}
	}
	return err
}

func readBundle(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	if !s.refreshable(ctx) {
		return nil
	}
	state := values{d.GetRawState()}
	spec, err := bundleSpec(state, state)
	if err != nil {
		return err
	}
	found, err := bundle.Refresh(ctx, s.Applier, spec, state.str("drift_engine"), state.str("show_drift_values"))
	if err != nil {
		return err
	}
	return attributes{"drift": found, "inventory": string(manifest.JSON(spec.Inventory))}.store(d)
}

func deleteBundle(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	state := values{d.GetRawState()}
	inventory, err := state.inventory()
	if err != nil || state.flag("apply_only") {
		return err
	}
	mask, _ := state.patterns("sensitive_fields", "mask_paths") // no mistake in these may block a destroy
	return state.within(ctx, "delete", func(ctx context.Context) error {
		_, err := bundle.Delete(ctx, s.Applier, inventory, mask)
		return err
	})
}
