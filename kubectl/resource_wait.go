package kubectl

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

func resourceWait() resourceType {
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
	nothing := operation(func(context.Context, *providerMeta, call) error { return nil })
	return resourceType{Plan: planWait, Resource: &schema.Resource{
		Description:          "Waits for objects that something else made, such as the DaemonSets of a Helm release. It changes nothing in the cluster.",
		Schema:               all,
		CreateWithoutTimeout: operation(runWait),
		UpdateWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, c call) error {
			if !c.HasChanges(sdkx.Names[awaitedArgs]()...) {
				return nil
			}
			return runWait(ctx, s, c)
		}),
		ReadWithoutTimeout:             nothing,
		DeleteWithoutTimeout:           nothing,
		Timeouts:                       &schema.ResourceTimeout{Create: new(defaultTimeout), Update: new(defaultTimeout)},
		ValidateRawResourceConfigFuncs: sdkx.Validator(validateWait),
	}}
}

// awaitedArgs are those whose change has the wait run again.
type awaitedArgs struct {
	refArgs
	waitArgs
	fieldsArgs
	LabelSelector string `tf:"label_selector"`
	MinCount      int    `tf:"min_count"`
}

type waitResourceArgs struct {
	awaitedArgs
	Timeouts timeouts `tf:"timeouts"`
}

func validateWait(ctx context.Context, config sdkx.Values) error {
	args := sdkx.Decode[waitResourceArgs](config)
	if config.Known(sdkx.Names[waitArgs]()...) {
		args.warnIfEmpty(ctx)
	}
	_, err := labels.Parse(args.LabelSelector)
	return errors.Join(sdkx.Decode[lookupArgs](config).validate(), problem.About("label_selector", err))
}

func planWait(_ context.Context, _ *providerMeta, p *plan) error {
	planResults(p, p.Changed(sdkx.Names[awaitedArgs]()...))
	return nil
}

// runWait stores nothing if it fails, so there is nothing to taint.
func runWait(ctx context.Context, s *providerMeta, c call) error {
	c.Partial(true)
	args := sdkx.Decode[waitResourceArgs](c.Planned())
	selection := wait.Selection{Ref: args.ref(), Labels: args.LabelSelector, MinCount: args.MinCount}
	named := selection.Ref
	named.Name = cmp.Or(named.Name, "*")
	criteria, err := args.criteria()
	if err = errors.Join(err, named.Validate()); err != nil {
		return err
	}
	if len(args.WaitFor) == 0 {
		criteria.Rules = readiness.AllRules
	}
	return problem.About(selection.Subject(), args.Timeouts.within(ctx, verb(c), func(ctx context.Context) error {
		objects, err := wait.Selected(ctx, s.Client, selection, criteria)
		if err != nil {
			return apply.Advise(err)
		}
		results, err := args.results(ctx, append(objects, nil)[0], nil, len(objects) > 0)
		c.Partial(false)
		c.SetId(cmp.Or(c.Id(), strings.TrimSuffix(named.Key(), "*")+selection.Labels))
		return errors.Join(err, c.Set("results", results))
	}))
}
