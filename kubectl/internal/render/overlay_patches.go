package render

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // The only way to apply one patch as a build does.
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// dropUnmatchedPatches warns of the patches that match nothing and takes them
// out. kustomize passes over one with a target in silence, and fails on one
// without. What a patch matches depends on those before it, so they are tried
// in turn on a copy of the objects, which is returned.
func (o *overlay) dropUnmatchedPatches() (resmap.ResMap, error) {
	k := &o.kustomization
	if len(k.PatchesStrategicMerge)+len(k.Patches)+len(k.PatchesJson6902) == 0 {
		return nil, nil
	}
	objects, err := o.unpatched()
	if err != nil {
		return nil, err
	}
	var merges []types.PatchStrategicMerge
	for i, text := range k.PatchesStrategicMerge {
		matching, err := o.tryPatch(objects, fmt.Sprintf("patchesStrategicMerge[%d]", i), types.Patch{Patch: string(text)})
		if err != nil {
			return nil, err
		}
		if matching != "" {
			merges = append(merges, types.PatchStrategicMerge(matching))
		}
	}
	var patches []types.Patch
	for i, patch := range k.Patches {
		if patch.Patch, err = o.tryPatch(objects, fmt.Sprintf("patches[%d]", i), patch); err != nil {
			return nil, err
		}
		if patch.Patch != "" {
			patches = append(patches, patch)
		}
	}
	k.PatchesStrategicMerge, k.Patches = merges, patches
	return objects, nil
}

func resourceMaps() *resmap.Factory {
	return resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
}

// unpatched returns what the first patch sees: the objects, and the generated
// ones before their names get a hash.
func (o *overlay) unpatched() (resmap.ResMap, error) {
	k := o.kustomization
	if len(k.ConfigMapGenerator)+len(k.SecretGenerator)+len(k.Generators) == 0 {
		objects, err := resourceMaps().NewResMapFromBytes([]byte(o.objects))
		return objects, o.explain(err)
	}
	options := types.MergeGlobalOptionsIntoLocal(&types.GeneratorOptions{DisableNameSuffixHash: true}, k.GeneratorOptions)
	return o.build(types.Kustomization{ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, Generators: k.Generators, GeneratorOptions: options})
}

// tryPatch applies a patch, and returns the part of its text that matched.
func (o *overlay) tryPatch(objects resmap.ResMap, name string, patch types.Patch) (string, error) {
	failed := func(err error) (string, error) { return "", problem.About(name, o.explain(err)) }
	parts, err := inlineObjects(patch.Patch)
	if patch.Target != nil || err != nil || len(parts) == 0 {
		matches := patch.Target == nil || selects(objects, *patch.Target)
		if err := applyPatch(objects, patch); err != nil {
			return failed(err)
		}
		if !matches {
			o.warnUnmatched(name, describeTarget(*patch.Target))
			return "", nil
		}
		return patch.Patch, nil
	}
	var matching []string
	for _, part := range parts {
		if len(objects.GetMatchingResourcesByAnyId(part.OrgId().Equals)) == 0 {
			o.warnUnmatched(name, part.GetApiVersion()+" "+manifest.Ref{Kind: part.GetKind(), Namespace: part.GetNamespace(), Name: part.GetName()}.String())
			continue
		}
		if patch.Patch, err = part.RNode.String(); err == nil {
			err = applyPatch(objects, patch)
		}
		if err != nil {
			return failed(err)
		}
		matching = append(matching, patch.Patch)
	}
	return strings.Join(matching, "---\n"), nil
}

func applyPatch(objects resmap.ResMap, patch types.Patch) error {
	transformer := builtins.NewPatchTransformerPlugin()
	if err := transformer.Config(resmap.NewPluginHelpers(nil, nil, resourceMaps(), nil), manifest.JSON(patch)); err != nil {
		return err
	}
	defer objects.DropEmpties()
	return transformer.Transform(objects)
}

// warnOfLatePatches covers patchesJson6902, which run after the objects have
// been renamed and labelled, and match them as they were or as they are.
func (o *overlay) warnOfLatePatches(patched, built resmap.ResMap) {
	for i, patch := range o.kustomization.PatchesJson6902 {
		if patch.Target != nil && !selects(patched, *patch.Target) && !selects(built, *patch.Target) {
			o.warnUnmatched(fmt.Sprintf("patchesJson6902[%d]", i), describeTarget(*patch.Target))
		}
	}
}

// selects leaves a malformed target for the patch itself to report.
func selects(objects resmap.ResMap, target types.Selector) bool {
	selected, err := objects.Select(target)
	return err != nil || len(selected) > 0
}

func describeTarget(target types.Selector) string {
	return "the target " + string(manifest.JSON(target))
}

func (o *overlay) warnUnmatched(name, wanted string) {
	o.warnings = append(o.warnings, fmt.Sprintf(
		"kustomization: %s changes nothing, since no object matches %s. Name the object as the text does, before namespace and namePrefix apply, or remove the patch.", name, wanted))
}
