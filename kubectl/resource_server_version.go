package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func resourceServerVersion() resourceType {
	triggers := optional(schema.TypeMap, "Read the version again, by replacing the resource, whenever one of these values changes.")
	triggers.ForceNew = true
	return resourceType{Resource: &schema.Resource{
		Description:          "Reads the API server's version during apply, for a cluster that does not exist at plan.",
		Schema:               merged(serverVersionSchema(), schemaMap{"triggers": triggers}),
		CreateWithoutTimeout: operation(readServerVersion),
		ReadWithoutTimeout: operation(func(ctx context.Context, s *providerMeta, c call) error {
			if !s.refreshable(ctx) {
				return nil
			}
			return readServerVersion(ctx, s, c)
		}),
		DeleteWithoutTimeout: operation(func(context.Context, *providerMeta, call) error { return nil }),
	}}
}
