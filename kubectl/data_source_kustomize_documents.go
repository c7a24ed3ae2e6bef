package kubectl

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

type kustomizeArgs struct {
	Target         string   `tf:"target"`
	LoadRestrictor string   `tf:"load_restrictor"`
	ManagedByLabel bool     `tf:"add_managed_by_label"`
	Timeouts       timeouts `tf:"timeouts"`
}

func dataSourceKustomizeDocuments() *schema.Resource {
	return &schema.Resource{
		Description: "Builds a kustomization, as `kubectl kustomize` does.",
		Schema: merged(documentsSchema("The text of each object, in the order of the kustomization's resources, as in the other kubectl providers. "+
			"For the order of `kubectl kustomize`, add `sortOptions: {order: legacy}` to the kustomization."), schemaMap{
			"target":               required("A folder with a `kustomization.yaml`, or the URL of one. Credentials in a URL stay out of errors and `id`, but like any argument it is stored in state."),
			"load_restrictor":      choice("`rootOnly`, or `none` to allow files outside the target's folder.", "rootOnly", "none"),
			"add_managed_by_label": flag(false, "Add the label `app.kubernetes.io/managed-by: "+render.ManagedBy+"`."),
		}),
		Timeouts:           &schema.ResourceTimeout{Read: new(defaultReadTimeout)},
		ReadWithoutTimeout: operation(readKustomizeDocuments),
	}
}

func readKustomizeDocuments(ctx context.Context, _ *providerMeta, c call) error {
	args := sdkx.Decode[kustomizeArgs](c.Config())
	timeout, err := args.Timeouts.limit("read")
	if err != nil {
		return err
	}
	build := render.Kustomization{Target: args.Target, LoadAnywhere: args.LoadRestrictor == "none", ManagedByLabel: args.ManagedByLabel, Timeout: timeout}
	target := build.String()
	texts, err := build.Build(ctx)
	if err != nil {
		return err
	}
	documents, err := splitText(ctx, "the output of "+target, strings.Join(texts, "---\n"))
	if err != nil {
		return err
	}
	manifests, err := rendered(documents, manifest.Object.DocumentID)
	if err != nil {
		return err
	}
	c.SetId(target)
	return c.Store(sdkx.Attributes{"documents": texts, "manifests": manifests})
}
