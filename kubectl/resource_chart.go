package kubectl

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart/source"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// A chart is an objectSet whose text is the attribute `rendered`, with hooks round it.

const chartType = "kubectl_chart"

type chartSourceArgs struct {
	Repository string `tf:"repository"`
	Chart      string `tf:"chart"`
	Version    string `tf:"version"`
}

type chartCredentials struct {
	Username          string `tf:"repository_username"`
	Password          string `tf:"repository_password"`
	WriteOnlyPassword string `tf:"repository_password_wo"`
	CA                string `tf:"repository_ca_certificate"`
}

// chartInputs are the arguments that a render depends on.
type chartInputs struct {
	chartSourceArgs
	Name            string            `tf:"name"`
	Namespace       string            `tf:"namespace"`
	Values          []string          `tf:"values"`
	SensitiveValues []string          `tf:"sensitive_values"`
	Set             map[string]string `tf:"set"`
	SkipCRDs        bool              `tf:"skip_crds"`
	Kustomization   string            `tf:"kustomization"`
}

type chartArgs struct {
	chartInputs
	SkipHooks bool     `tf:"skip_hooks"`
	Timeouts  timeouts `tf:"timeouts"`
	Rendered  string   `tf:"rendered"`
}

// chartVersion are the attributes that say which chart was found.
var chartVersion = []string{"chart_version", "app_version", "chart_digest"}

func chartSchema() schemaMap {
	all := merged(setSchema(), schemaMap{
		"name":       required("The release's name. A change replaces the release."),
		"namespace":  withDefault(schema.TypeString, manifest.DefaultNamespace, "The release's namespace. A change replaces the release."),
		"repository": optional(schema.TypeString, "An `https://`, `http://` or `oci://` URL, or a name from `helm repo add`. Leave it out for a local chart."),
		"chart":      required("The chart's name in the repository or, without one, a folder, a `.tgz` or a URL."),
		"version":    optional(schema.TypeString, "The chart's version, or a range such as `~4.15`. Defaults to the newest that is no pre-release."),

		"repository_username":       optional(schema.TypeString, "User of the repository. By default, Helm's and Docker's credential files are used."),
		"repository_password":       sensitive(optional(schema.TypeString, "Password or token of that user.")),
		"repository_password_wo":    optional(schema.TypeString, "The same, but not stored, so that a new token is no change. It needs Terraform or OpenTofu 1.11."),
		"repository_ca_certificate": optional(schema.TypeString, "PEM text of a CA to trust for the repository, beside the system's."),

		"values":           optional(schema.TypeList, "Texts of values files. Later ones win."),
		"sensitive_values": sensitive(optional(schema.TypeList, "More such texts, which win over `values`. Every field that is rendered from them is masked.")),
		"set":              optional(schema.TypeMap, "Single values, by the keys that `helm --set` takes. They win over the texts."),
		"skip_crds":        flag(false, "Leave out the chart's `crds/` folders."),
		"skip_hooks":       flag(false, "Run no hooks."),

		"chart_version": computed(schema.TypeString, "The version that `version` has resolved to."),
		"app_version":   computed(schema.TypeString, "The chart's `appVersion`."),
		"chart_digest":  computed(schema.TypeString, "A digest of the chart's files."),
		"notes":         sensitive(computed(schema.TypeString, "The chart's `NOTES.txt`, rendered.")),
		"revision":      computed(schema.TypeString, "A digest that changes with each install or upgrade, for other resources to trigger on. It is known at plan if the objects are."),
		"rendered":      sensitive(computed(schema.TypeString, "The provider's copy of the rendered chart. Its format is not for use in configurations.")),
	})
	all["name"].ForceNew, all["namespace"].ForceNew = true, true
	all["repository_password_wo"].WriteOnly, all["repository_password_wo"].ConflictsWith = true, []string{"repository_password"}
	return all
}

func resourceChart() resourceType {
	return resourceType{
		Resource: &schema.Resource{
			Description: "Renders a Helm chart with Helm's engine, runs its hooks, and applies its objects as a bundle.",
			Schema:      chartSchema(), Timeouts: resourceTimeouts(), ValidateRawResourceConfigFuncs: sdkx.Validator(validateChart), Importer: sdkx.Importer(importChart),
			CreateWithoutTimeout: operation(applyChart), ReadWithoutTimeout: operation(readChart), UpdateWithoutTimeout: operation(applyChart), DeleteWithoutTimeout: operation(destroyChart),
		},
		Plan: planChart, PlanDestroy: chartSet(nil).planDestroy, Move: moveToChart,
	}
}

func validateChart(ctx context.Context, config sdkx.Values) error {
	args := sdkx.Decode[chartInputs](config)
	_, err := chart.MergeValues(args.Values, args.SensitiveValues, args.Set)
	if !config.Known("values", "sensitive_values") {
		err = nil // the positions would be wrong, and a key of set may lead into what is missing
	}
	if config.Known("name") {
		err = errors.Join(err, problem.About("name", chart.ValidateName(args.Name)))
	}
	return errors.Join(err, validateSet(ctx, config), manifest.Ref{APIVersion: "v1", Kind: "Secret", Namespace: args.Namespace}.ValidateKind())
}

// charts is what the chart resources of one process share.
type charts struct {
	source.Loader
	// unfinished passes the render of a failed create to the one that carries on with it.
	unfinished sync.Map
}

// chartSet returns the chart's objects. fresh stands for a render that the plan left unknown.
func chartSet(fresh *chart.State) objectSet {
	return objectSet{
		sources: append(append(sdkx.Names[chartInputs](), chartVersion...), "rendered"),
		content: func(_ context.Context, values sdkx.Values, _ string) (setContent, error) {
			args := sdkx.Decode[chartArgs](values)
			state, err := readChartState(args.Rendered)
			if !values.Known("rendered") {
				state = *fresh
			}
			content := setContent{placement: change.Placement{Default: args.namespace()}}
			for _, d := range chart.Objects(state.Documents, true) {
				content.documents = append(content.documents, manifest.Document{Object: d.Object, Source: cmp.Or(d.Source, "the chart"), Line: 1})
				content.own = append(content.own, change.Settings{Mask: d.Mask(), Keep: d.CRD, FromHelm: true})
			}
			return content, err
		},
	}
}

// readChartState shares recentBodies, since a plan reads one text several times.
func readChartState(text string) (chart.State, error) {
	type key string
	if cached, ok := recentBodies.Get(key(text)); ok {
		return cached.(chart.State), nil
	}
	state, err := chart.ReadState(text)
	if err == nil {
		recentBodies.Add(key(text), state)
	}
	return state, err
}

func (a chartInputs) namespace() string { return cmp.Or(a.Namespace, manifest.DefaultNamespace) }

// source takes the credentials from the configuration, which alone has the write-only one.
func (a chartSourceArgs) source(config sdkx.Values) source.Source {
	c := sdkx.Decode[chartCredentials](config)
	return source.Source{Repository: a.Repository, Chart: a.Chart, Version: a.Version, Username: c.Username, Password: cmp.Or(c.WriteOnlyPassword, c.Password), CA: c.CA}
}

// release returns all of a release but its chart, and a digest of the arguments.
func (a chartInputs) release(ctx context.Context, config sdkx.Values) (r chart.Release, digest string, err error) {
	a.Kustomization = kustomizationOf(config) // a plan may conceal it
	r = chart.Release{Name: a.Name, Namespace: a.namespace(), SkipCRDs: a.SkipCRDs}
	r.Values, err = chart.MergeValues(a.Values, a.SensitiveValues, a.Set)
	r.Values.Hide(ctx)
	if a.Kustomization != "" {
		var once sync.Once // later renders are only for comparison
		r.PostRender = func(objects []manifest.Object) ([]manifest.Object, error) {
			var stream manifest.Stream
			for _, object := range objects {
				stream.Documents = append(stream.Documents, manifest.Document{Object: object, Source: "the chart", Line: 1})
			}
			text, warnings, err := render.OverlayStream(ctx, stream, a.Kustomization)
			if err != nil {
				return nil, err
			}
			once.Do(func() {
				for _, warning := range warnings {
					diagnostics.Warn(ctx, "Check the kustomization", "%s", warning)
				}
			})
			stream, err = manifest.Parse("the output of kustomization", text)
			processed := make([]manifest.Object, len(stream.Documents))
			for i, document := range stream.Documents {
				processed[i] = document.Object
			}
			return processed, err
		}
	}
	return r, manifest.Digest([]any{a.chartSourceArgs, a.Name, a.namespace(), r.Values.Digest(), r.Values.SecretsDigest(), a.SkipCRDs, a.Kustomization}), err
}

func versionAttributes(c *source.Chart) sdkx.Attributes {
	return sdkx.Attributes{"chart_version": c.Version, "app_version": c.AppVersion, "chart_digest": c.Digest}
}

// chartRevision does not rest on the objects, whose generated fields a plan cannot know.
func chartRevision(step *chart.Step, prior sdkx.Values) string {
	if before := prior.Attr("revision"); step.Before == "" && !sdkx.IsZero(before) {
		return before.AsString()
	}
	return manifest.Digest([]any{step.Revision, step.Chart, step.Arguments})
}
