package kubectl

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

type bundleArgs struct {
	Body              string `tf:"yaml_body"`
	OverrideNamespace string `tf:"override_namespace"`
	DefaultNamespace  string `tf:"default_namespace"`
}

func resourceBundle() resourceType {
	set := objectSet{content: bundleContent, sources: sdkx.Names[bundleArgs]()}
	return set.resource("Applies every object of a manifest in order, prunes those that leave it, and deletes them in reverse on destroy.", merged(setSchema(), schemaMap{
		"yaml_body":          sensitive(required("The manifests: any number of YAML or JSON documents. The text may be unknown until apply.")),
		"override_namespace": optional(schema.TypeString, overrideNamespaceDescription),
		"default_namespace":  optional(schema.TypeString, "Namespace for documents that name none. Defaults to `default`."),
	}))
}

func bundleContent(ctx context.Context, values sdkx.Values, kustomization string) (setContent, error) {
	args := sdkx.Decode[bundleArgs](values)
	parsed := parseBody(args.Body)
	if parsed.err == nil && len(parsed.Documents) == 0 {
		parsed.err = errors.New("yaml_body holds no objects: check where the text comes from. To delete every object, remove the resource")
	}
	if parsed.err == nil {
		parsed = kustomized(ctx, args.Body, kustomization)
	}
	content := setContent{placement: change.Placement{Override: args.OverrideNamespace, Default: args.DefaultNamespace}, warnings: parsed.warnings}
	content.documents, content.skipped = withoutIdleHooks(parsed.Documents)
	return content, parsed.err
}
