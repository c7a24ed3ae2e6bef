package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func resourceServerVersion() *schema.Resource {
	triggers := optional(schema.TypeMap, "Read the version again, by replacing the resource, whenever one of these values changes.")
	triggers.ForceNew = true
	return &schema.Resource{
		Description:          "Reads the API server's version during apply, for a cluster that does not exist at plan.",
		Schema:               merged(serverVersionSchema(), schemaMap{"triggers": triggers}),
		CreateWithoutTimeout: operation(readServerVersion),
		ReadWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
			if !s.refreshable(ctx) {
				return nil
			}
			return readServerVersion(ctx, s, d)
		}),
		DeleteWithoutTimeout: operation(func(context.Context, *providerMeta, *schema.ResourceData) error { return nil }),
	}
}
