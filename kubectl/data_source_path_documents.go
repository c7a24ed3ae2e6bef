package kubectl

import (
	"context"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

type pathDocumentsArgs struct {
	patternArgs
	Vars            map[string]string `tf:"vars"`
	SensitiveVars   map[string]string `tf:"sensitive_vars"`
	DisableTemplate bool              `tf:"disable_template"`
}

func dataSourcePathDocuments() *schema.Resource {
	return &schema.Resource{
		Description: "Renders the files that match a pattern as templates, and splits them into their Kubernetes documents.",
		Schema: merged(patternSchema(), documentsSchema(trimmedDocuments), schemaMap{
			"vars":             optional(schema.TypeMap, "Variables for the templates. All are strings."),
			"sensitive_vars":   sensitive(optional(schema.TypeMap, "More variables, which win over `vars`, and are kept out of errors. `documents` and `manifests` still hold their values.")),
			"disable_template": flag(false, "Read the files as they are."),
		}),
		ReadWithoutTimeout: operation(readPathDocuments),
	}
}

func readPathDocuments(ctx context.Context, s *providerMeta, c call) error {
	args := sdkx.Decode[pathDocumentsArgs](c.Config())
	vars := map[string]string{}
	maps.Copy(vars, args.Vars)
	maps.Copy(vars, args.SensitiveVars)
	for _, secret := range args.SensitiveVars {
		diagnostics.Hide(ctx, manifest.Mask{manifest.Keys("value")}, manifest.Object{"value": secret})
	}
	paths, err := args.matches(ctx)
	if err != nil {
		return err
	}
	var all []manifest.Document
	for _, path := range paths {
		text, err := render.ReadFile(path)
		if err == nil && !args.DisableTemplate {
			text, err = render.Template(path, text, vars)
		}
		if err != nil {
			return err
		}
		documents, err := splitText(ctx, path, text)
		if err != nil {
			return err
		}
		all = append(all, documents...)
	}
	texts, err := storeDocuments(s, c, all)
	c.SetId(manifest.SHA256(strings.Join(texts, "")))
	return err
}
