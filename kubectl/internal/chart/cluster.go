package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// view is the cluster as templates see it. It asks each question once, so that
// all the renders of one plan get the same answers.
type view struct {
	client       *cluster.Client
	capabilities common.Capabilities
	answers      map[manifest.Ref]manifest.Object
	secrets      []any // the data of the Secrets that were looked up
}

func newView(ctx context.Context, client *cluster.Client) (*view, error) {
	version, err := client.Version(ctx)
	if err != nil {
		return nil, err
	}
	apis, err := client.APIs(ctx)
	v := &view{client: client, answers: map[manifest.Ref]manifest.Object{}, capabilities: common.Capabilities{
		KubeVersion: common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: common.DefaultCapabilities.HelmVersion,
		APIVersions: slices.Collect(maps.Keys(apis)),
	}}
	for apiVersion, resources := range apis {
		for _, resource := range resources {
			v.capabilities.APIVersions = append(v.capabilities.APIVersions, apiVersion+"/"+resource.Kind)
		}
	}
	return v, err
}

// with returns the capabilities that the cluster has once it serves more APIs.
func (v *view) with(apis []string) *common.Capabilities {
	capabilities := v.capabilities.Copy()
	capabilities.APIVersions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(capabilities.APIVersions, apis))))
	return capabilities
}

// apisOf returns what a CRD adds to .Capabilities.APIVersions, and nothing for other objects.
func apisOf(crd manifest.Object) (apis []string) {
	if crd.Ref().GroupKind() != manifest.CRDKind {
		return nil
	}
	for _, version := range crd.Maps("spec", "versions") {
		if apiVersion := crd.Str("spec", "group") + "/" + version.Str("name"); version["served"] == true {
			apis = append(apis, apiVersion, apiVersion+"/"+crd.Str("spec", "names", "kind"))
		}
	}
	return apis
}

// everyAPI takes the place of .Capabilities.APIVersions on a cluster that serves anything.
type everyAPI []string

// Has is called by templates.
func (everyAPI) Has(string) bool { return true }

// lookup is the template function. Unless it may ask, it knows only earlier answers.
func (v *view) lookup(ctx context.Context, mayAsk bool) func(apiVersion, kind, namespace, name string) (map[string]any, error) {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		ref := manifest.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		answer, asked := v.answers[ref]
		if !asked && mayAsk {
			err := v.client.Retry(ctx, func() (err error) {
				// A kind that is not served has no objects. Its CRD may be in this chart.
				if answer, err = v.ask(ctx, ref); errors.Is(err, cluster.ErrKindNotServed) {
					answer, err = nil, nil
				}
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ref, err)
			}
			v.answers[ref] = answer
			for _, found := range append(answer.Maps("items"), answer) {
				if found.IsSecret() {
					diagnostics.Hide(ctx, nil, found)
					v.secrets = slices.AppendSeq(v.secrets, maps.Values(found.Map("data")))
				}
			}
		}
		if answer == nil {
			return map[string]any{}, nil
		}
		return answer.Copy(), nil // a template may change it
	}
}

func (v *view) ask(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	validate := ref.Validate
	if ref.Name == "" {
		validate = ref.ValidateKind
	}
	if err := validate(); err != nil {
		return nil, err
	}
	target, err := v.client.Resolve(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case ref.Name != "" && ref.Namespace == "" && target.Namespace != "":
		return nil, nil // as in Helm, there is no default namespace
	case ref.Name != "":
		return v.client.Get(ctx, target)
	case ref.Namespace == "":
		target.Namespace = ""
	}
	items := []any{}
	for query := (cluster.Query{Limit: 500}); ; {
		page, err := v.client.List(ctx, target, query)
		for _, item := range page.Items {
			items = append(items, map[string]any(item))
		}
		if query.Continue = page.Continue; err != nil || page.Continue == "" {
			return manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind + "List", "metadata": map[string]any{}, "items": items}, err
		}
	}
}
