package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func dataSourceFileDocuments() *schema.Resource {
	return &schema.Resource{
		Description: "Splits a text into its Kubernetes documents.",
		Schema:      merged(documentsSchema(trimmedDocuments), schemaMap{"content": required("Any number of YAML or JSON documents.")}),
		ReadWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, c call) error {
			content := sdkx.Decode[struct {
				Content string `tf:"content"`
			}](c.Config()).Content
			documents, err := splitText(ctx, "content", content)
			if err == nil {
				c.SetId(manifest.SHA256(content))
				_, err = storeDocuments(s, c, documents)
			}
			return err
		}),
	}
}
