package kubectl

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

func dataSourceManifest() *schema.Resource {
	return &schema.Resource{
		Description: "Reads one object. What it reads is stored in state and not masked: for secrets, use the ephemeral resource.",
		Schema:      lookupSchema(),
		Timeouts:    &schema.ResourceTimeout{Read: new(defaultReadTimeout)},
		ReadWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			args := values{d.GetRawConfig()}
			found, err := lookUp(ctx, s, args, "read")
			if ref := args.ref(); err == nil {
				d.SetId(ref.APIVersion + "/" + ref.Namespace + "/" + ref.Kind + "/" + ref.Name)
			}
			return errors.Join(err, found.store(d))
		}),
	}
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

func lookUp(ctx context.Context, s *providerMeta, args values, verb string) (attributes, error) {
	ref := args.ref()
	criteria, criteriaErr := args.criteria()
	fields, fieldsErr := args.fields()
	if err := errors.Join(ref.Validate(), criteriaErr, fieldsErr); err != nil {
		return nil, err
	}
	var live manifest.Object
	err := args.within(ctx, verb, func(ctx context.Context) (err error) {
		if len(args.blocks("wait_for"))+len(args.blocks("fail_on")) == 0 {
			live, err = s.mustFind(ctx, ref)
			return err
		}
		objects, err := wait.Selected(ctx, s.Client, wait.Selection{Ref: ref}, criteria)
		live = append(objects, nil)[0]
		return apply.Advise(err)
	})
	if err != nil {
		return nil, about(ref, err)
	}
	results, missing := fields.read(live)
	if missing != nil {
		return nil, fmt.Errorf("%s: fields[%q]: the path %s was not found\nCorrect it, or add a wait_for if a controller sets it later.", ref, missing[0], fields[missing[0]])
	}
	return attributes{"uid": live.UID(), "yaml": live.YAML(), "json": string(manifest.JSON(live)) + "\n", "results": results}, nil
}
