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
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func dataSourceFilenameList() *schema.Resource {
	return &schema.Resource{
		Description: "Lists the files that match a pattern.",
		Schema: merged(patternSchema(), schemaMap{
			"matches":   computed(schema.TypeList, "The paths, sorted."),
			"basenames": computed(schema.TypeList, "The last element of each."),
		}),
		ReadWithoutTimeout: operation(func(ctx context.Context, _ *providerMeta, c call) error {
			paths, err := sdkx.Decode[patternArgs](c.Config()).matches(ctx)
			if err != nil {
				return err
			}
			var numbered strings.Builder
			basenames := make([]string, len(paths))
			for i, path := range paths {
				basenames[i] = filepath.Base(path)
				fmt.Fprintf(&numbered, "%d%s", i, path)
			}
			c.SetId(manifest.SHA256(numbered.String()))
			return c.Store(sdkx.Attributes{"matches": paths, "basenames": basenames})
		}),
	}
}

type patternArgs struct {
	Pattern   string `tf:"pattern"`
	Recursive bool   `tf:"recursive"`
}

func patternSchema() schemaMap {
	return schemaMap{
		"pattern":   required("A glob, such as `${path.module}/manifests/*.yaml`."),
		"recursive": optional(schema.TypeBool, "Let `**` in the pattern span folders. Otherwise it matches one level, like `*`. Defaults to `false`."),
	}
}

func (a patternArgs) matches(ctx context.Context) ([]string, error) {
	paths, err := render.Glob(a.Pattern, a.Recursive)
	if err == nil && len(paths) == 0 {
		diagnostics.Warn(ctx, "The pattern matches no files", "Nothing matches %q. A relative pattern starts at the working directory, so begin it with path.module. For ** to span folders, set recursive = true.", a.Pattern)
	}
	return paths, err
}
