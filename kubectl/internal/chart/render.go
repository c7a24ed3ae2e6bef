// Package chart renders a Helm chart with Helm's engine, finds what in the
// result is secret or generated, runs its hooks, and reads Helm's own records.
package chart

import (
	"context"
	"fmt"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart/source"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Release is all that a render depends on, apart from the cluster.
type Release struct {
	Chart           *source.Chart
	Name, Namespace string
	// Revision is 1 for an install.
	Revision int
	Values   Values
	SkipCRDs bool
	// PostRender, if set, may change, add and drop objects. No two that it gets share a key.
	PostRender func([]manifest.Object) ([]manifest.Object, error)
}

// Coming is what other resources of the run are going to add to the cluster.
type Coming struct {
	CRDs []manifest.Object
	Has  func(manifest.Ref) bool
}

// ValidateName holds a release's name to Helm's rule.
func ValidateName(name string) error {
	if chartutil.ValidateReleaseName(name) != nil {
		return problem.New(fmt.Sprintf("%q is not a release name", name), "Use at most 53 lower-case letters, digits, dashes and dots, with a letter or a digit at each end.")
	}
	return nil
}

// Preview renders for a plan. Generated fields hold stand-ins; all else is the
// same each time. If the objects cannot be known yet, it returns the reason instead.
func Preview(ctx context.Context, client *cluster.Client, r Release, coming Coming) (rendered *Rendered, unknown string, err error) {
	defer func() { err = r.about(err) }()
	v, err := newView(ctx, client)
	if err != nil {
		return nil, "", err
	}
	rendered, err = examine(ctx, r, v)
	if ctx.Err() != nil {
		return nil, "", err
	}
	for ref, answer := range v.answers {
		if answer == nil && coming.Has != nil && coming.Has(ref) && !rendered.has(ref, r.Namespace) {
			return nil, "it looks up an object that another resource is about to create", nil
		}
	}
	const needsAPI = "it asks for an API that the cluster does not serve yet"
	if err != nil {
		if _, plain := (pass{}).run(ctx, r, v); plain != nil {
			if _, failed := (pass{everyAPI: true}).run(ctx, r, v); failed == nil {
				return nil, needsAPI, nil
			}
		}
		return nil, "", err
	}
	if slices.ContainsFunc(rendered.Documents, func(d Document) bool { return d.GeneratedName && !d.IsHook() }) {
		return nil, "the name of one of its objects is generated", nil
	}
	var more []string
	for _, crd := range coming.CRDs {
		if !rendered.has(crd.Ref(), "") {
			more = append(more, slices.DeleteFunc(apisOf(crd), v.capabilities.APIVersions.Has)...)
		}
	}
	if len(more) > 0 {
		if later, failed := (pass{moreAPIs: more}).run(ctx, r, v); failed != nil || !rendered.equalsButGenerated(later) {
			return nil, needsAPI, nil
		}
	}
	return rendered, "", nil
}

// Render renders for an apply.
func Render(ctx context.Context, client *cluster.Client, r Release) (rendered *Rendered, err error) {
	defer func() { err = r.about(err) }()
	v, err := newView(ctx, client)
	if err != nil {
		return nil, err
	}
	preview, err := examine(ctx, r, v)
	if err != nil || !preview.generates {
		return preview, err
	}
	if rendered, err = (pass{dice: realDice}).run(ctx, r, v); err != nil {
		return nil, err
	}
	for d, planned := range pairs(rendered.Documents, preview.Documents) {
		d.Hidden, d.Generated = planned.Hidden, planned.Generated
		d.hide(differences(d.Object, planned.Object))
	}
	rendered.search(slices.Concat(r.Values.secrets, v.secrets), false)
	return rendered, nil
}

func (r Release) about(err error) error {
	return problem.About("chart "+r.Chart.Name+" "+r.Chart.Version, err)
}

// examine renders with stand-ins, and again with one thing altered at a time.
func examine(ctx context.Context, r Release, v *view) (*Rendered, error) {
	r.Values.Hide(ctx)
	rendered, err := pass{}.run(ctx, r, v)
	if err != nil {
		return nil, err
	}
	if rendered.generates {
		other, err := pass{dice: secondStandIns}.run(ctx, r, v)
		if err != nil {
			return nil, err
		}
		for i := range rendered.Documents {
			rendered.Documents[i].GeneratedName = true // unless it has a twin
		}
		for d, twin := range pairs(rendered.Documents, other.Documents) {
			d.Generated, d.GeneratedName = differences(d.Object, twin.Object), d.Object.Key() != twin.Object.Key()
			d.hide(d.Generated)
		}
	}
	if err := trace(ctx, r, v, rendered, r.Values.secrets); err != nil {
		return nil, err
	}
	rendered.search(slices.Concat(r.Values.secrets, v.secrets), false)
	return rendered, nil
}

// trace hides the fields that change when secrets do, whatever the templates make
// of them. A template may refuse an altered value: then the others are tried
// without it, and it is only searched for.
func trace(ctx context.Context, r Release, v *view, rendered *Rendered, secrets []any) error {
	if len(secrets) == 0 {
		return nil
	}
	other, refused := pass{disguised: secrets}.run(ctx, r, v)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	same := refused == nil && len(other.Documents) == len(rendered.Documents)
	if half := len(secrets) / 2; !same && half > 0 {
		if err := trace(ctx, r, v, rendered, secrets[:half]); err != nil {
			return err
		}
		return trace(ctx, r, v, rendered, secrets[half:])
	}
	if !same {
		rendered.search(secrets, true)
	}
	if refused != nil {
		return nil
	}
	for d, twin := range pairs(rendered.Documents, other.Documents) {
		if d.Object.Key() != twin.Object.Key() && newFinder(secrets, false).finds(d.Object.Key()) {
			return problem.New(fmt.Sprintf("%s: a sensitive value is part of the name of a %s", d.Source, d.Object.Ref().Kind), "Names cannot be hidden. Move that value from sensitive_values to values.")
		}
		d.hide(differences(d.Object, twin.Object))
	}
	return nil
}

// Hide keeps the sensitive values out of all later messages.
func (v Values) Hide(ctx context.Context) {
	spellings := slices.Clone(v.secrets)
	for _, leaf := range v.secrets {
		spellings = append(spellings, fmt.Sprint(leaf)) // as a template prints a number
	}
	diagnostics.Hide(ctx, manifest.Mask{manifest.Keys("values")}, manifest.Object{"values": spellings})
}
