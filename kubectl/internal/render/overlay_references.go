package render

import (
	"slices"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// refuseReferences finds every field through which kustomize would load
// something. A file system in memory is not enough: it fetches a URL and clones
// a repository without asking its file system.
func refuseReferences(k types.Kustomization) error {
	hasPath := func(patch types.Patch) bool { return patch.Path != "" }
	const (
		moveObjects = "The objects come from the text, with no resources line: join further files to it."
		inlinePatch = "Write the patch itself in its place."
		literals    = "Give the values under literals."
		useFolder   = "For a kustomization that is made of files, use the data source kubectl_kustomize_documents."
	)
	for _, field := range []struct {
		name   string
		refers bool
		advice string
	}{
		{"resources", len(k.Resources) > 0, moveObjects},
		{"components", len(k.Components) > 0, useFolder},
		{"crds", len(k.Crds) > 0, useFolder},
		{"configurations", len(k.Configurations) > 0, useFolder},
		{"openapi", hasKey(k.OpenAPI, "path"), useFolder},
		{"helmCharts", len(k.HelmCharts) > 0, "Render the chart first, and give the result as the text."},
		{"patches", slices.ContainsFunc(k.Patches, hasPath), "Write the patch under patch, in place of path."},
		{"patchesJson6902", slices.ContainsFunc(k.PatchesJson6902, hasPath), "Write the patch under patch, in place of path."},
		{"patchesStrategicMerge", slices.ContainsFunc(k.PatchesStrategicMerge, isPatchPath), inlinePatch},
		{"replacements", slices.ContainsFunc(k.Replacements, isReplacementPath), "Write source and targets in place of path."},
		{"configMapGenerator", slices.ContainsFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return readsFiles(g.KvPairSources) }), literals},
		{"secretGenerator", slices.ContainsFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return readsFiles(g.KvPairSources) }), literals},
		{"generators", slices.ContainsFunc(k.Generators, pluginRefers), useFolder},
		{"transformers", slices.ContainsFunc(k.Transformers, pluginRefers), useFolder},
		{"validators", slices.ContainsFunc(k.Validators, pluginRefers), useFolder},
	} {
		if field.refers {
			return problem.New(field.name+" refers to a file or a URL, and this kustomization is applied in memory", field.advice)
		}
	}
	return nil
}

func hasKey(fields map[string]string, key string) bool {
	_, has := fields[key]
	return has
}

func readsFiles(sources types.KvPairSources) bool {
	return len(sources.FileSources)+len(sources.EnvSources) > 0 || sources.EnvSource != ""
}

func isReplacementPath(replacement types.ReplacementField) bool { return replacement.Path != "" }

// inlineObjects reads an entry as kustomize does, which takes for a path
// whatever it cannot read as objects.
func inlineObjects(entry string) ([]*resource.Resource, error) {
	return provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(entry))
}

func isPatchPath(entry types.PatchStrategicMerge) bool {
	_, err := inlineObjects(string(entry))
	return err != nil
}

// pluginRefers reports whether an entry is a path, or configures a built-in plugin with one.
func pluginRefers(entry string) bool {
	plugins, err := inlineObjects(entry)
	return err != nil || slices.ContainsFunc(plugins, func(plugin *resource.Resource) bool {
		var config struct {
			types.KvPairSources
			Path, TargetFilePath string
			Paths                []types.PatchStrategicMerge
			Replacements         []types.ReplacementField
		}
		text, err := plugin.AsYAML()
		return err != nil || yaml.Unmarshal(text, &config) != nil || config.Path+config.TargetFilePath != "" || readsFiles(config.KvPairSources) ||
			slices.ContainsFunc(config.Paths, isPatchPath) || slices.ContainsFunc(config.Replacements, isReplacementPath)
	})
}
