package kubectl

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

func dataSourceManifest() *schema.Resource {
	return &schema.Resource{
		Description: "Reads one object. What it reads is stored in state and not masked: for secrets, use the ephemeral resource.",
		Schema:      lookupSchema(),
		Timeouts:    &schema.ResourceTimeout{Read: new(defaultReadTimeout)},
		ReadWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, c call) error {
			args := sdkx.Decode[lookupArgs](c.Config())
			found, err := lookUp(ctx, s, args, "read")
			if ref := args.ref(); err == nil {
				c.SetId(ref.APIVersion + "/" + ref.Namespace + "/" + ref.Kind + "/" + ref.Name)
			}
			return errors.Join(err, c.Store(found))
		}),
	}
}

type lookupArgs struct {
	refArgs
	waitArgs
	fieldsArgs
	Timeouts timeouts `tf:"timeouts"`
}

func (a lookupArgs) validate() error {
	_, criteriaErr := a.criteria()
	_, fieldsErr := a.paths()
	return errors.Join(criteriaErr, fieldsErr, a.Timeouts.validate())
}

// lookupSchema is shared by the data source and the ephemeral resource.
func lookupSchema() schemaMap {
	all := merged(refSchema(), waitSchema(), fieldsSchema("A missing field is an error."), schemaMap{
		"uid":  computed(schema.TypeString, "The object's UID."),
		"yaml": computed(schema.TypeString, "The whole object, as YAML."),
		"json": computed(schema.TypeString, "The whole object, as JSON."),
	})
	all["wait_for"].Description += " An empty block waits for the object to exist."
	return all
}

func lookUp(ctx context.Context, s *providerMeta, args lookupArgs, verb string) (sdkx.Attributes, error) {
	ref := args.ref()
	criteria, criteriaErr := args.criteria()
	fields, fieldsErr := args.paths()
	if err := errors.Join(ref.Validate(), criteriaErr, fieldsErr); err != nil {
		return nil, err
	}
	var live manifest.Object
	err := args.Timeouts.within(ctx, verb, func(ctx context.Context) (err error) {
		if len(args.WaitFor)+len(args.FailOn) == 0 {
			live, err = s.MustFind(ctx, ref)
			return err
		}
		objects, err := wait.Selected(ctx, s.Client, wait.Selection{Ref: ref}, criteria)
		live = append(objects, nil)[0]
		return apply.Advise(err)
	})
	if err != nil {
		return nil, problem.About(ref, err)
	}
	results, missing := fields.read(live)
	if missing != nil {
		return nil, problem.New(fmt.Sprintf("%s: fields[%q]: the path %s was not found", ref, missing[0], fields[missing[0]]), "Correct it, or add a wait_for if a controller sets it later.")
	}
	return sdkx.Attributes{"uid": live.UID(), "yaml": live.YAML(), "json": string(manifest.JSON(live)) + "\n", "results": results}, nil
}
