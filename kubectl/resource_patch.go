package kubectl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

type patchArgs struct {
	maskArgs
	waitArgs
	Body           string   `tf:"yaml_body"`
	FieldManager   string   `tf:"field_manager"`
	WaitForRollout bool     `tf:"wait_for_rollout"`
	Timeouts       timeouts `tf:"timeouts"`
}

type patchState struct {
	patchArgs
	ID    string `tf:"id"`
	UID   string `tf:"uid"`
	Shown string `tf:"yaml_body_parsed"`
	Drift string `tf:"drift"`
	Undo  string `tf:"undo"`
}

func resourcePatch() resourceType {
	return resourceType{Plan: planPatch, PlanDestroy: func(ctx context.Context, s *providerMeta, p *plan) error { return s.checkClusterOfPlan(ctx, p) }, Resource: &schema.Resource{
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
		CreateWithoutTimeout:           operation(applyPatch),
		UpdateWithoutTimeout:           operation(applyPatch),
		ReadWithoutTimeout:             operation(readPatch),
		DeleteWithoutTimeout:           operation(deletePatch),
		Timeouts:                       resourceTimeouts(),
		ValidateRawResourceConfigFuncs: sdkx.Validator(validatePatch),
	}}
}

func (a patchArgs) settings() (change.Settings, error) {
	s := change.Settings{Partial: true, FieldManager: a.FieldManager, Criteria: readiness.Criteria{Rules: rollouts(a.WaitForRollout)}}
	var err error
	s.Mask, err = patterns("sensitive_fields", a.SensitiveFields)
	err = errors.Join(err, a.addTo(&s))
	return s, err
}

func validatePatch(ctx context.Context, config sdkx.Values) error {
	args := sdkx.Decode[patchArgs](config)
	if config.Known(sdkx.Names[waitArgs]()...) {
		args.warnIfEmpty(ctx)
	}
	_, err := args.settings()
	return errors.Join(err, args.Timeouts.validate())
}

func (a patchArgs) desired() (*change.Desired, error) {
	settings, settingsErr := a.settings()
	object, err := firstObject(a.Body, "")
	if err = cmp.Or(err, settingsErr); err != nil {
		return nil, err
	}
	return change.NewDesired(object, settings), nil
}

// record takes from the other attributes what format 0 left to them.
func (s patchState) record() (*change.Record, error) {
	inventory, err := change.ReadInventory(s.Undo)
	applied, bodyErr := s.desired()
	if err = cmp.Or(problem.Advise(err, "Restore the state from a backup, or remove the resource from it."), bodyErr); err != nil {
		return nil, err
	}
	record := append(inventory.Records, change.Record{})[0]
	if inventory.Format == 0 {
		record.Ref, record.UID, record.Digest = placed(applied.Object.Ref(), s.ID), s.UID, applied.Digest
		record.Key, record.Unready = record.Ref.Key(), s.Drift == unreadyReport
	}
	record.SetApplied(applied)
	return &record, nil
}

// patchCase reads a change from prior, which is null for a new resource.
func patchCase(prior, planned sdkx.Values) (c change.Case, err error) {
	if c.Desired, err = sdkx.Decode[patchArgs](planned).desired(); err != nil || prior.IsNull() {
		return c, err
	}
	state := sdkx.Decode[patchState](prior)
	c.Observed.Drift = realDrift(state.Drift)
	c.Record, err = state.record()
	return c, err
}

func planPatch(ctx context.Context, s *providerMeta, p *plan) error {
	if p.Set("drift", ""); !p.Config.Known("yaml_body") {
		p.Unknown("undo", "uid", "yaml_body_parsed")
		return nil
	}
	c, err := patchCase(p.Prior, p.Planned())
	if err != nil {
		return err
	}
	args := sdkx.Decode[patchArgs](p.Planned())
	if err := checkSingle(ctx, p, args.Body, c.Ref()); err != nil {
		return err
	}
	if c.Desired.Object["status"] != nil {
		return problem.About(c.Ref(), problem.New("status cannot be patched", "Remove it from yaml_body."))
	}
	if !p.Config.Known("sensitive_fields") {
		p.Unknown("yaml_body_parsed")
	} else if p.Changed("yaml_body", "sensitive_fields") {
		p.Set("yaml_body_parsed", shownBody(c.Desired.Object, args.SensitiveFields, c.Record, sdkx.Decode[patchState](p.Prior).Shown))
	}
	decided := change.Decide(c)
	if decided.Op == change.Replace {
		p.Replace("yaml_body")
	}
	if decided.Writes() {
		p.Unknown("uid")
	}
	if p.Empty() {
		return nil
	}
	p.Unknown("undo")
	return s.checkClusterOfPlan(ctx, p)
}

func applyPatch(ctx context.Context, s *providerMeta, c call) error {
	facts, err := patchCase(c.Prior(), c.Planned())
	if err != nil {
		c.Partial(true)
		return err
	}
	decided := change.Decide(facts)
	return problem.About(facts.Ref(), sdkx.Decode[patchArgs](c.Planned()).Timeouts.within(ctx, verb(c), func(ctx context.Context) (err error) {
		result, report := apply.Result{Record: facts.Record}, ""
		if decided.Writes() {
			result, err = s.Write(ctx, decided, nil)
			s.noteCluster(c.Private, err)
		}
		switch facts.Record = result.Record; {
		case result.Record == nil:
			return err
		case err != nil && !c.Prior().IsNull(): // the record is new, but the old arguments have the update planned again
			report = facts.Observed.Drift
			err = errors.Join(err, c.KeepPrior(append(slices.DeleteFunc(sdkx.Names[patchArgs](), func(name string) bool { return name == "timeouts" }), "yaml_body_parsed")...))
		case err == nil && decided.Op != change.None:
			_, err = s.Await(ctx, facts, result.Live)
		case err == nil:
			facts.Record.TakeSettings(facts.Desired)
			facts.Record.Unready = false
		}
		c.SetId(facts.Record.Ref.ID())
		return errors.Join(err, storePatch(c, facts.Record, report))
	}))
}

func storePatch(c call, record *change.Record, found string) error {
	return c.Store(sdkx.Attributes{"uid": record.UID, "undo": change.Inventory{Records: []change.Record{*record}}.String(), "drift": driftReport(found, record)})
}

func readPatch(ctx context.Context, s *providerMeta, c call) error {
	state := sdkx.Decode[patchState](c.Prior())
	record, err := state.record()
	if err != nil || !s.refreshable(ctx) {
		return err
	}
	if old := c.Private.Record; old != nil { // format 0 had this one field there
		record.Unready, c.Private.Record = record.Unready || old.Unready, nil
	}
	found, err := s.Refresh(ctx, change.Case{Record: record, Desired: record.Applied}, s.inspection(c.Private, "", state.ShowDriftValues), nil)
	if err != nil {
		return problem.About(record.Ref, err)
	} else if found.Lost {
		c.SetId("")
		return nil
	}
	s.learnCluster(ctx, c.Private, found.Confirmed)
	return storePatch(c, record, found.Drift)
}

func deletePatch(ctx context.Context, s *providerMeta, c call) error {
	state := sdkx.Decode[patchState](c.Prior())
	record, err := state.record()
	if err = cmp.Or(err, s.checkClusterOfDelete(ctx, c.Private)); err != nil {
		return err
	}
	return problem.About(record.Ref, state.Timeouts.within(ctx, "delete", func(ctx context.Context) error { return s.Unpatch(ctx, record) }))
}
