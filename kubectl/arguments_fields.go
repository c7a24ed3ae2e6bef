package kubectl

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

type fieldsArgs struct {
	Fields map[string]string `tf:"fields"`
}

func fieldsSchema(results string) schemaMap {
	return schemaMap{
		"fields":  optional(schema.TypeMap, "Paths to read into `results`, by a name of your choice."),
		"results": computed(schema.TypeMap, "The value of each of `fields`: a string as it is, anything else as JSON. "+results),
	}
}

// fieldPaths is the fields argument.
type fieldPaths map[string]manifest.Path

func (a fieldsArgs) paths() (fieldPaths, error) {
	paths := fieldPaths{}
	for name, text := range a.Fields {
		var err error
		if paths[name], err = manifest.ParsePath(text); err != nil {
			return nil, fmt.Errorf("fields[%q]: %w", name, err)
		}
	}
	return paths, nil
}

// read returns a result for every name, so that no reference to one can fail a
// later plan or destroy. Those of the missing names are "".
func (f fieldPaths) read(o manifest.Object) (results map[string]string, missing []string) {
	results = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if value, _ := f[name].Get(o); value != nil {
			results[name] = manifest.Text(value)
		} else {
			results[name], missing = "", append(missing, name)
		}
	}
	return results, missing
}

// results reads a resource's fields from an object. With warn, it says which are
// missing or masked.
func (a fieldsArgs) results(ctx context.Context, o manifest.Object, mask manifest.Mask, warn bool) (map[string]string, error) {
	paths, err := a.paths()
	if len(paths) == 0 {
		return map[string]string{}, err
	}
	results, missing := paths.read(mask.Apply(o))
	for _, name := range slices.Sorted(maps.Keys(results)) {
		if warn && slices.Contains(missing, name) {
			diagnostics.Warn(ctx, "Field not found", `%s has no %s, so results[%q] is "". If a controller sets it later, add a wait_for for it.`, o.Ref(), paths[name], name)
		} else if warn && results[name] == manifest.Masked {
			diagnostics.Warn(ctx, "Field is masked", "%s: %s is sensitive, so results[%q] does not hold it. Read it with the ephemeral kubectl_manifest.", o.Ref(), paths[name], name)
		}
	}
	return results, nil
}

// planResults makes results unknown if they will be read again.
func planResults(p *plan, reread bool) {
	switch {
	case sdkx.IsZero(p.Config.Attr("fields")):
		p.Set("results", map[string]string{})
	case reread || p.Changed("fields"):
		p.Unknown("results")
	}
}
