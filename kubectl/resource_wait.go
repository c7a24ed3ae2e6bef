package kubectl

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

func resourceWait() *schema.Resource {
	all := merged(refSchema(), waitSchema(), fieldsSchema("Read once, when the wait ends, from the first object by name. A missing field gives `\"\"`."), schemaMap{
		"name":           optional(schema.TypeString, "The object's name. Set this or `label_selector`."),
		"label_selector": optional(schema.TypeString, "Wait for all objects with these labels, written as for `kubectl -l`."),
		"min_count":      withDefault(schema.TypeInt, 1, "How many objects must match `label_selector`."),
		"triggers":       optional(schema.TypeMap, "Wait again whenever one of these values changes."),
	})
	all["wait_for"].Description += " Without it, the kind's own readiness is awaited."
	all["name"].ExactlyOneOf, all["label_selector"].ExactlyOneOf = []string{"name", "label_selector"}, []string{"name", "label_selector"}
	all["label_selector"].ValidateFunc, all["min_count"].ValidateFunc = validation.StringIsNotWhiteSpace, validation.IntAtLeast(0)
	all["name"].ValidateFunc = validation.StringIsNotEmpty
	all["triggers"].ForceNew = true
	nothing := operation(func(context.Context, *providerMeta, *schema.ResourceData) error { return nil })
	return &schema.Resource{
		Description: "Waits for objects that something else made, such as the DaemonSets of a Helm release. It changes nothing in the cluster.",
		Schema:      all,
		CreateWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			return runWait(ctx, s, d, "create")
		}),
		UpdateWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			if !d.HasChanges(waitedArguments...) {
				return nil
			}
			return runWait(ctx, s, d, "update")
		}),
		ReadWithoutTimeout:             nothing,
		DeleteWithoutTimeout:           nothing,
		Timeouts:                       &schema.ResourceTimeout{Create: new(defaultTimeout), Update: new(defaultTimeout)},
		ValidateRawResourceConfigFuncs: validateResource(),
	}
}

// waitedArguments are those whose change has the wait run again.
var waitedArguments = []string{"api_version", "kind", "namespace", "name", "label_selector", "min_count", "wait_for", "fail_on", "fields"}

func planWait(_ context.Context, _ *providerMeta, p *plan) error { //nolint:unparam // It is one of the planners.
	p.planResults(p.changed(waitedArguments...))
	return nil
}

// runWait stores nothing if it fails, so there is nothing to taint.
func runWait(ctx context.Context, s *providerMeta, d *schema.ResourceData, verb string) error {
	d.Partial(true)
	args := values{d.GetRawPlan()}
	selection := wait.Selection{Ref: args.ref(), Labels: args.str("label_selector"), MinCount: d.Get("min_count").(int)}
	named := selection.Ref
	named.Name = cmp.Or(named.Name, "*")
	criteria, err := args.criteria()
	if err = errors.Join(err, named.Validate()); err != nil {
		return err
	}
	if len(args.blocks("wait_for")) == 0 {
		criteria.Rules = readiness.AllRules
	}
	return about(selection.Subject(), args.within(ctx, verb, func(ctx context.Context) error {
		objects, err := wait.Selected(ctx, s.Client, selection, criteria)
		if err != nil {
			return apply.Advise(err)
		}
		results, err := args.results(ctx, append(objects, nil)[0], nil, len(objects) > 0)
		d.Partial(false)
		d.SetId(cmp.Or(d.Id(), strings.TrimSuffix(named.Key(), "*")+selection.Labels))
		return errors.Join(err, d.Set("results", results))
	}))
}
