package kubectl

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

func resourcePatch() *schema.Resource {
	return &schema.Resource{
		Description: "Manages a few fields of an object that somebody else owns, and gives them back on destroy. It never creates or deletes the object.",
		Schema: merged(maskingSchema(), waitSchema(), schemaMap{
			"yaml_body":        sensitive(required("The object's `apiVersion`, `kind`, name and namespace, and the fields to set. A field set to `null` is removed.")),
			"field_manager":    fieldManager(apply.ClientSideManager+"-patch", "Name under which the fields are written."),
			"wait_for_rollout": flag(false, rolloutDescription),

			"uid":              computed(schema.TypeString, "UID of the object that was patched."),
			"yaml_body_parsed": computed(schema.TypeString, "The patch with sorted keys and masked secrets, so that plans can show its changes."),
			"drift":            computed(schema.TypeString, "The patched fields that the last refresh found changed, or `\"\"`."),
			"undo":             sensitive(computed(schema.TypeString, "The provider's record of the fields' earlier values. Its format is not for use in configurations.")),
		}),
		CreateWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			return applyPatch(ctx, s, d, "create")
		}),
		UpdateWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			return applyPatch(ctx, s, d, "update")
		}),
		ReadWithoutTimeout:             operation(readPatch),
		DeleteWithoutTimeout:           operation(deletePatch),
		Timeouts:                       resourceTimeouts(),
		ValidateRawResourceConfigFuncs: validateResource(),
	}
}

// patchRequest reads a change from prior, which is null for a new resource, to args.
func patchRequest(prior, args values) (p apply.Patch, err error) {
	if p.Options, err = args.applyOptions(); err != nil {
		return p, err
	}
	if text := prior.str("undo"); text != "" && json.Unmarshal([]byte(text), &p.Undo) != nil {
		return p, errors.New("the patch's undo record in state cannot be read\nRestore the state from a backup, or remove the resource from it.")
	}
	p.UID = prior.str("uid")
	p.Object, err = args.object()
	return p, err
}

func planPatch(ctx context.Context, _ *providerMeta, p *plan) (err error) {
	var object manifest.Object
	if p.config.known("yaml_body") {
		if object, err = p.object(ctx); err != nil {
			return err
		}
		if object["status"] != nil {
			return about(object.Ref(), errors.New("status cannot be patched\nRemove it from yaml_body."))
		}
		if before, _ := p.prior.object(); before != nil && p.isOther(before.Ref(), object.Ref()) {
			p.replace("yaml_body")
		}
	}
	p.set("drift", "")
	p.memo.StateOnly = !p.creating() && !p.changed("yaml_body", "drift") && !p.changed(waitArguments...)
	if !p.memo.StateOnly {
		p.unknown("undo", "uid")
	}
	return p.planShownBody(object)
}

func applyPatch(ctx context.Context, s *providerMeta, d *schema.ResourceData, verb string) error {
	if memoOf(ctx).StateOnly {
		return nil
	}
	args := values{d.GetRawPlan()}
	d.Partial(true)
	request, err := patchRequest(values{d.GetRawState()}, args)
	criteria, criteriaErr := args.criteria()
	if err = errors.Join(err, criteriaErr); err != nil {
		return err
	}
	return about(request.Object.Ref(), args.within(ctx, verb, func(ctx context.Context) error {
		live, undo, err := s.Patch(ctx, request)
		if err != nil {
			return err
		}
		d.Partial(false)
		d.SetId(live.Ref().ID())
		stored := attributes{"uid": live.UID(), "undo": string(manifest.JSON(undo)), "drift": ""}
		criteria.Mask = request.Mask
		if _, err = wait.Ready(ctx, s.Client, live, criteria); err != nil {
			stored["drift"] = unreadyReport
		}
		memoOf(ctx).Unready = err != nil
		return errors.Join(err, stored.store(d))
	}))
}

func readPatch(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	state := values{d.GetRawState()}
	request, err := patchRequest(state, state)
	if err != nil || !s.refreshable(ctx) {
		return err
	}
	_, live, err := s.Client.Find(ctx, request.Object.Ref())
	switch {
	case err != nil:
		return about(request.Object.Ref(), apply.Advise(err))
	case live == nil:
		d.SetId("")
		return nil
	}
	report := apply.PatchDrift(request, live, state.str("show_drift_values"))
	if report == "" && memoOf(ctx).Unready {
		report = unreadyReport
	}
	return d.Set("drift", report)
}

func deletePatch(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	state := values{d.GetRawState()}
	request, err := patchRequest(state, state)
	if err != nil {
		return err
	}
	return about(request.Object.Ref(), state.within(ctx, "delete", func(ctx context.Context) error { return s.Unpatch(ctx, request) }))
}
