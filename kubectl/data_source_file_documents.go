package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func dataSourceFileDocuments() *schema.Resource {
	return &schema.Resource{
		Description: "Splits a text into its Kubernetes documents.",
		Schema:      merged(documentsSchema(trimmedDocuments), schemaMap{"content": required("Any number of YAML or JSON documents.")}),
		ReadWithoutTimeout: operation(func(ctx context.Context, _ *providerMeta, d *schema.ResourceData) error {
			content := values{d.GetRawConfig()}.str("content")
			documents, err := splitText(ctx, "content", content)
			if err == nil {
				d.SetId(manifest.SHA256(content))
				_, err = storeDocuments(ctx, d, documents)
			}
			return err
		}),
	}
}
