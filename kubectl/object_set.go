package kubectl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// objectSet is a resource of many objects, but for where its text comes from.
type objectSet struct {
	// content returns the documents of a state or a plan, and sources are the attributes that it reads.
	content func(ctx context.Context, values sdkx.Values, kustomization string) (setContent, error)
	sources []string
	// If set, describe adds to a plan's `changes`.
	describe func(changes map[string]string)
	// If set, execute takes the place of bundle.Apply, and aroundDestroy calls deleteObjects.
	execute       func(ctx context.Context, id string, next wanted, changes []change.Change) (bundle.Outcome, error)
	aroundDestroy func(ctx context.Context, state stored, deleteObjects func() error) error
}

type setContent struct {
	placement change.Placement
	// documents are the objects as they are written, and skipped the hooks among them.
	documents []manifest.Document
	skipped   []string
	warnings  []diagnostics.Warning
	// own, if set, has a Mask, Keep and FromHelm for each document, which no rule takes away.
	own []change.Settings
}

type setArgs struct {
	applyArgs
	Kustomization   string     `tf:"kustomization"`
	CreateNamespace bool       `tf:"create_namespace"`
	Prune           bool       `tf:"prune"`
	PruneContents   bool       `tf:"prune_contents"`
	WaitForJobs     bool       `tf:"wait_for_jobs"`
	Rules           []ruleArgs `tf:"rule"`
}

type setState struct {
	ID        string            `tf:"id"`
	Inventory string            `tf:"inventory"`
	Drift     map[string]string `tf:"drift"`
}

func setSchema() schemaMap {
	return merged(applySchema(true), schemaMap{
		"kustomization": optional(schema.TypeString, "The text of a `kustomization.yaml`, without `resources`, to apply to the objects in memory. Write its patches inline. "+
			"It may hold secrets, so the attribute reads `(sensitive value)`; `changes` shows what it does."),
		"create_namespace": flag(false, "Create the namespaces that the objects need and the text lacks. They are never deleted."),
		"prune":            flag(true, "Delete objects that leave the text. If `false`, they are forgotten."),
		"prune_contents":   flag(false, "Prune a Namespace or CRD even if it holds other objects, which go with it."),
		"wait_for_jobs":    flag(false, "Wait for Jobs to complete, and fail as soon as one fails."),
		"rule":             ruleSchema(),

		"objects":      computed(schema.TypeMap, "The `apiVersion` of each object, by keys such as `Deployment.apps/shop/web`."),
		"revision":     computed(schema.TypeString, "A digest of the objects' content, for other resources to trigger on. It is known at plan if the text is."),
		"attention":    computed(schema.TypeList, "In a plan, all that deletes or replaces an object, breaks a CRD's clients or widens RBAC. Like `changes`, it is empty again after the apply."),
		"changes":      computed(schema.TypeMap, "In a plan, what will be done to each object. It is empty again after the apply, so no other resource may refer to it."),
		"replacements": computed(schema.TypeList, "In a plan, the objects that `replace_on_immutable_change` will replace. Terraform stops an apply that would replace any other."),
		"drift":        computed(schema.TypeMap, "What the last refresh found that an apply would change, by object."),
		"inventory":    sensitive(computed(schema.TypeString, "The provider's record of the objects. Its format is not for use in configurations.")),
	})
}

// resource returns the resource type, given a schema that includes setSchema.
func (o objectSet) resource(description string, fields schemaMap) resourceType {
	return resourceType{
		Resource: &schema.Resource{
			Description: description, Schema: fields, Timeouts: resourceTimeouts(), ValidateRawResourceConfigFuncs: sdkx.Validator(validateSet),
			CreateWithoutTimeout: operation(o.apply), ReadWithoutTimeout: operation(o.read), UpdateWithoutTimeout: operation(o.apply), DeleteWithoutTimeout: operation(o.destroy),
		},
		Plan: o.plan, PlanDestroy: o.planDestroy, Complete: completeSet,
	}
}

func validateSet(ctx context.Context, config sdkx.Values) error {
	args := sdkx.Decode[setArgs](config)
	_, settingsErr := args.settings()
	_, rulesErr := parseRules(args.Rules)
	for _, r := range args.Rules {
		if config.Known("rule") {
			r.warnIfEmpty(ctx)
		}
	}
	return errors.Join(settingsErr, rulesErr, args.Timeouts.validate())
}

// completeSet gives state from before `revision` the value that a plan would.
func completeSet(state map[string]any) {
	if inventory, err := change.ReadInventory(manifest.Object(state).Str("inventory")); err == nil && state["revision"] == nil {
		state["revision"] = change.Revision(inventory.Records)
	}
	for _, name := range []string{"attention", "replacements"} {
		state[name] = []any{}
	}
}

// wanted is what a state or a plan asks for.
type wanted struct {
	setArgs
	setContent
	rules   rules
	desired []*change.Desired
}

// kustomizationOf returns the argument as it is written.
func kustomizationOf(config sdkx.Values) string { return sdkx.Decode[setArgs](config).Kustomization }

// wanted reads a state or a plan, with the kustomization that it conceals.
func (o objectSet) wanted(ctx context.Context, values sdkx.Values, kustomization string, records []change.Record) (w wanted, err error) {
	w.setArgs = sdkx.Decode[setArgs](values)
	w.Kustomization = kustomization
	base, settingsErr := w.settings()
	base.ReplaceJob, base.Criteria.Jobs = true, w.WaitForJobs
	w.rules, err = parseRules(w.Rules)
	content, contentErr := o.content(ctx, values, kustomization)
	if w.setContent, err = content, errors.Join(settingsErr, err, contentErr); err != nil {
		return w, err
	}
	w.desired, err = change.Desire(w.documents, w.placement, records, func(key string, object manifest.Object) change.Settings {
		s := base
		s.Keep = object.AsksToBeKept()
		s = w.rules.over(s, key)
		s.Keep = s.Keep || w.ApplyOnly
		return s
	})
	for i := 0; i < len(w.own) && err == nil; i++ {
		d, own := w.desired[i], w.own[i]
		d.Mask, d.Keep, d.FromHelm = slices.Concat(d.Mask, own.Mask), d.Keep || own.Keep, own.FromHelm
	}
	return w, err
}

// stored is a resource's state, read.
type stored struct {
	setState
	inventory change.Inventory
	wanted
}

// stored reads a state. If only its text cannot be read, the records are whole all the same.
func (o objectSet) stored(ctx context.Context, state sdkx.Values, withText bool) (s stored, err error) {
	if s.setState = sdkx.Decode[setState](state); state.IsNull() {
		return s, nil
	}
	if s.inventory, err = change.ReadInventory(s.Inventory); err != nil {
		return s, err
	}
	if s.setArgs = sdkx.Decode[setArgs](state); withText || slices.ContainsFunc(s.inventory.Records, func(r change.Record) bool { return r.Ref.IsContainer() }) {
		s.wanted, _ = o.wanted(ctx, state, cmp.Or(s.inventory.Kustomization, s.Kustomization), s.inventory.Records)
	}
	applied := make(map[string]*change.Desired, len(s.desired))
	for _, d := range s.desired {
		applied[d.Key] = d
	}
	for i, record := range s.inventory.Records {
		if d := applied[record.Key]; d != nil {
			s.inventory.Records[i].SetApplied(d)
		}
	}
	return s, nil
}

func (a setArgs) holder(id string) change.Holder {
	return change.Holder{ID: id, Marks: true, Forgets: a.ApplyOnly || !a.Prune, PrunesContents: a.PruneContents}
}

// changesTo decides on every object, with what a plan has found out beyond state.
func (s stored) changesTo(next wanted, observed map[string]change.Observed) []change.Change {
	set := change.Set{Holder: next.holder(s.ID), Records: slices.Clone(s.inventory.Records), Desired: next.desired, Observed: map[string]change.Observed{}}
	for i, record := range set.Records {
		// A rule covers an object that leaves the text in the same edit.
		set.Records[i].Keep = record.Keep || next.rules.over(change.Settings{}, record.Key).Keep
		if found := record.Found; s.Drift[record.Key] != "" {
			found.Drift = s.Drift[record.Key]
			set.Observed[record.Key] = found
		}
	}
	maps.Copy(set.Observed, observed)
	return set.Changes()
}

// resumed returns the state of a failed create, as that of the one that carries on with it.
func resumed(u *apply.Unfinished) (s stored) {
	s.ID, s.Drift, s.inventory.Records = u.Holder, u.Drift, u.Records
	return s
}

func (s stored) unfinished() apply.Unfinished {
	return apply.Unfinished{Holder: s.ID, Records: s.inventory.Records, Drift: s.Drift}
}

// removals decides on every object as a destroy does.
func (s stored) removals(plan planned) []change.Change {
	holder := s.holder(s.ID)
	holder.Forgets, holder.Destroying = s.ApplyOnly, true
	set := change.Set{Holder: holder, Records: s.inventory.Records, Observed: map[string]change.Observed{}}
	mask, _ := s.settings() // no mistake in a path may block a destroy
	for i, record := range s.inventory.Records {
		set.Observed[record.Key] = plan.destroyCase(holder, &record).Observed
		if record.Applied == nil {
			s.inventory.Records[i].Hidden = append(record.Hidden, mask.Mask...)
		}
	}
	return set.Changes()
}
