package render

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// ManagedBy is the value of kustomize's label app.kubernetes.io/managed-by. It
// names only the major version, so that an upgrade does not change every object.
const ManagedBy = "kustomize-v5"

// Kustomization is a target and how to build it.
type Kustomization struct {
	Target         string
	LoadAnywhere   bool // files may lie outside the target's folder
	ManagedByLabel bool
	Timeout        time.Duration // buildTimeout if 0
}

// String names the target, without the credentials of its URL.
func (k Kustomization) String() string { return WithoutCredentials(k.Target) }

// Build returns the text of each object, in the order of the kustomization's
// resources unless it has sortOptions. The other kubectl providers do not sort
// either, and people pick documents by position.
func (k Kustomization) Build(ctx context.Context) ([]string, error) {
	documents, err := runKustomize(ctx, cmp.Or(k.Timeout, buildTimeout), k.build)
	if err == nil {
		return documents, nil
	}
	advice := "Run `kubectl kustomize` on it to check it."
	if errors.Is(err, context.DeadlineExceeded) {
		advice = "Check that its remote resources answer, or raise read in the timeouts block."
	}
	return nil, &problem.Problem{Summary: k.String() + " cannot be built: " + oneLine(withoutInput(err)), Advice: cmp.Or(problem.Of(err).Advice, advice), Cause: ctx.Err()}
}

func (k Kustomization) build() ([]string, error) {
	options := krusty.MakeDefaultOptions()
	options.AddManagedbyLabel = k.ManagedByLabel
	if k.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := kustomize(options, filesys.MakeFsOnDisk(), k.Target)
	if err != nil {
		return nil, err
	}
	var documents []string
	for _, resource := range built.Resources() {
		text, err := resource.AsYAML()
		if err != nil {
			return nil, problem.About(resource.CurId(), err)
		}
		documents = append(documents, string(text))
	}
	return documents, nil
}

// kustomize builds a target, and corrects the managed-by label. As a library it
// writes this program's version there, which need not be a valid label value.
func kustomize(options *krusty.Options, files filesys.FileSystem, target string) (resmap.ResMap, error) {
	built, err := krusty.MakeKustomizer(options).Run(files, target)
	if err != nil {
		return nil, err
	}
	written := "kustomize-" + provenance.GetProvenance().Semver()
	for _, resource := range built.Resources() {
		if resource.GetLabels()[konfig.ManagedbyLabelKey] == written {
			err = errors.Join(err, resource.PipeE(yaml.SetLabel(konfig.ManagedbyLabelKey, ManagedBy)))
		}
	}
	return built, err
}
