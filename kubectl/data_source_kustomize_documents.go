package kubectl

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
)

func dataSourceKustomizeDocuments() *schema.Resource {
	return &schema.Resource{
		Description: "Builds a kustomization, as `kubectl kustomize` does.",
		Schema: merged(documentsSchema("The text of each object, in kustomize's order."), schemaMap{
			"target":               required("A folder with a `kustomization.yaml`, or the URL of one."),
			"load_restrictor":      choice("`rootOnly`, or `none` to allow files outside the target's folder.", "rootOnly", "none"),
			"add_managed_by_label": flag(false, "Add the label `app.kubernetes.io/managed-by`."),
		}),
		ReadWithoutTimeout: operation(readKustomizeDocuments),
	}
}

func readKustomizeDocuments(ctx context.Context, _ *providerMeta, d *schema.ResourceData) error {
	args := values{d.GetRawConfig()}
	target := args.str("target")
	texts, err := render.Kustomization{Target: target, LoadAnywhere: args.str("load_restrictor") == "none", ManagedByLabel: args.flag("add_managed_by_label")}.Build()
	if err != nil {
		return fmt.Errorf("%s cannot be built: %w\nRun `kubectl kustomize` on it to check it.", target, err)
	}
	documents, err := splitText(ctx, "the output of "+target, strings.Join(texts, "---\n"))
	if err != nil {
		return err
	}
	manifests, err := rendered(documents, manifest.Object.DocumentID)
	if err != nil {
		return err
	}
	d.SetId(target)
	return attributes{"documents": texts, "manifests": manifests}.store(d)
}
