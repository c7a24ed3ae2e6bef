package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Overlay applies the text of a kustomization to the objects of a YAML or JSON
// text, and returns them as YAML, in their order. It reads no file and no URL.
// The warnings are those of reading both texts, and one for each patch that
// matches nothing. Neither they nor the error hold a value of a Secret.
func Overlay(ctx context.Context, text, kustomization string) (out string, warnings []string, err error) {
	stream, err := manifest.Parse("text", text)
	if err != nil {
		return "", nil, err
	}
	return OverlayStream(ctx, stream, kustomization)
}

// OverlayStream is Overlay for a text that has been parsed under its own name.
func OverlayStream(ctx context.Context, stream manifest.Stream, kustomization string) (out string, warnings []string, err error) {
	o := overlay{secrets: manifest.Secrets{}}
	o.warnings = append(o.warnings, stream.Warnings...)
	if err := o.readObjects(stream.Documents); err != nil {
		return "", nil, err
	}
	if err := o.readKustomization(kustomization); err != nil {
		return "", nil, err
	}
	if out, err = runKustomize(ctx, buildTimeout, o.run); err != nil {
		return "", nil, problem.About("kustomization", err)
	}
	return out, o.warnings, nil
}

type overlay struct {
	objects       string
	kustomization types.Kustomization
	secrets       manifest.Secrets
	warnings      []string
}

// readObjects writes the objects out afresh, because kustomize reads YAML 1.2,
// in which `on` is a string, where kubectl reads YAML 1.1.
func (o *overlay) readObjects(documents []manifest.Document) error {
	for _, document := range documents {
		if err := document.Object.Validate(); err != nil {
			return problem.About(document.Where(), err)
		}
		o.secrets.Add(nil, document.Object)
	}
	_, err := manifest.Index(documents, manifest.Object.Key)
	o.objects = joinDocuments(documents)
	return err
}

func joinDocuments(documents []manifest.Document) string {
	texts := make([]string, len(documents))
	for i, document := range documents {
		texts[i] = document.Object.YAML()
	}
	return strings.Join(texts, "---\n")
}

func (o *overlay) readKustomization(text string) error {
	stream, err := manifest.Parse("kustomization", text)
	if err != nil || len(stream.Documents) == 0 {
		return err
	}
	if len(stream.Documents) > 1 {
		return problem.New(stream.Documents[1].Where()+": a second document starts here", "A kustomization is one document. Put patches under its patches field.")
	}
	o.warnings = append(o.warnings, stream.Warnings...)
	if err := o.kustomization.Unmarshal(manifest.JSON(stream.Documents[0].Object)); err != nil {
		return problem.New("kustomization: "+strings.TrimPrefix(err.Error(), "invalid Kustomization: json: "),
			"Write it as you would a kustomization.yaml, with quotes round a number that is meant as text.")
	}
	o.kustomization.FixKustomization()
	if wrong := o.kustomization.EnforceFields(); len(wrong) > 0 {
		return problem.New("kustomization: "+strings.Join(wrong, "; "), "Correct apiVersion and kind, or leave them out.")
	}
	return problem.About("kustomization", cmp.Or(refuseReferences(o.kustomization), o.collectSecrets()))
}

func (o *overlay) run() (string, error) {
	patched, err := o.dropUnmatchedPatches()
	if err != nil {
		return "", err
	}
	built, err := o.build(o.kustomization)
	if err != nil {
		return "", err
	}
	o.warnOfLatePatches(patched, built)
	var text strings.Builder
	for _, resource := range built.Resources() {
		object, err := resource.MarshalJSON()
		if err != nil {
			return "", o.explain(fmt.Errorf("%s: %w", resource.CurId(), err))
		}
		text.Write(append(object, "\n---\n"...))
	}
	stream, err := manifest.Parse("its result", text.String())
	return joinDocuments(stream.Documents), err
}

// build runs a kustomization on the objects, in a file system that holds nothing else.
func (o *overlay) build(k types.Kustomization) (resmap.ResMap, error) {
	const objects = "text.yaml"
	k.Resources = []string{objects}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile("/"+objects, []byte(o.objects)), files.WriteFile("/"+konfig.DefaultKustomizationFileName(), manifest.JSON(k))); err != nil {
		return nil, err
	}
	built, err := kustomize(krusty.MakeDefaultOptions(), files, "/")
	return built, o.explain(err)
}
