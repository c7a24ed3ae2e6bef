package kubectl

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
)

func dataSourceFilenameList() *schema.Resource {
	return &schema.Resource{
		Description: "Lists the files that match a pattern.",
		Schema: merged(patternSchema(), schemaMap{
			"matches":   computed(schema.TypeList, "The paths, sorted."),
			"basenames": computed(schema.TypeList, "The last element of each."),
		}),
		ReadWithoutTimeout: operation(func(ctx context.Context, _ *providerMeta, d *schema.ResourceData) error {
			paths, err := values{d.GetRawConfig()}.matches(ctx)
			if err != nil {
				return err
			}
			var numbered strings.Builder
			basenames := make([]string, len(paths))
			for i, path := range paths {
				basenames[i] = filepath.Base(path)
				fmt.Fprintf(&numbered, "%d%s", i, path)
			}
			d.SetId(manifest.SHA256(numbered.String()))
			return attributes{"matches": paths, "basenames": basenames}.store(d)
		}),
	}
}

func patternSchema() schemaMap {
	return schemaMap{
		"pattern":   required("A glob, such as `${path.module}/manifests/*.yaml`."),
		"recursive": optional(schema.TypeBool, "Let `**` in the pattern span folders. Otherwise it matches one level, like `*`. Defaults to `false`."),
	}
}

func (v values) matches(ctx context.Context) ([]string, error) {
	paths, err := render.Glob(v.str("pattern"), v.flag("recursive"))
	if err == nil && len(paths) == 0 {
		diagnostics.Warn(ctx, "The pattern matches no files", "Nothing matches %q. A relative pattern starts at the working directory, so begin it with path.module. For ** to span folders, set recursive = true.", v.str("pattern"))
	}
	return paths, err
}
