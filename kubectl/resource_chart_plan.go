package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func planChart(ctx context.Context, s *providerMeta, p *plan) error {
	set, args := chartSet(nil), sdkx.Decode[chartArgs](p.Planned())
	prior, err := storedChart(p.Prior)
	if err != nil {
		return err
	}
	var step *chart.Step
	verb := map[bool]string{true: "create", false: "update"}[p.Creating()]
	if err := args.Timeouts.within(ctx, verb, func(ctx context.Context) (err error) {
		step, err = previewChart(ctx, s, p, prior)
		return err
	}); err != nil && !sdkx.RunsDestroy() {
		return err
	} else if err != nil {
		// Terraform makes this plan before a destroy too, which needs no chart.
		diagnostics.Warn(ctx, "The chart cannot be rendered", "%s", problem.Text(err))
		p.Unknown(append([]string{"rendered", "notes"}, chartVersion...)...)
	}
	if step == nil {
		revision := p.Planned().Attr("revision")
		if err = set.plan(ctx, s, p); p.Planned().Known("rendered") && !revision.IsNull() {
			p.Set("revision", revision.AsString())
		}
		return err
	}
	p.Set("rendered", step.String())
	set.describe = func(changes map[string]string) { describeStep(changes, step, args) }
	err = set.plan(ctx, s, p)
	p.Unknown("rendered", "notes")
	p.Set("revision", chartRevision(step, p.Prior))
	if !p.Planned().Known("skip_hooks") {
		p.Unknown("changes")
	}
	return err
}

// storedChart refuses a release whose move has not been followed by a refresh.
func storedChart(state sdkx.Values) (chart.State, error) {
	text := sdkx.Decode[chartArgs](state).Rendered
	if text == "" && !state.IsNull() {
		return chart.State{}, problem.New("Helm's record of the release has not been read yet", "Plan once with a refresh, and with the cluster known.")
	}
	return readChartState(text)
}

// previewChart renders the chart if an input has changed. With no step, it has either
// left `rendered` as it is in state, or made it unknown.
func previewChart(ctx context.Context, s *providerMeta, p *plan, prior chart.State) (*chart.Step, error) {
	args := sdkx.Decode[chartArgs](p.Planned())
	from, inputsKnown := args.source(p.Config), p.Planned().Known(sdkx.Names[chartInputs]()...)
	r, digest, err := args.release(ctx, p.Config)
	if err != nil && inputsKnown {
		return nil, err
	}
	unchanged, local := inputsKnown && digest == prior.Arguments && !prior.HalfDone, from.IsLocal()
	switch {
	case unchanged && !prior.Local && !local:
		return nil, nil
	case unchanged && !local:
		diagnostics.Warn(ctx, "The "+from.String()+" is missing", "So the objects are those of the last apply, and a change of the chart would not be seen.")
		return nil, nil
	}
	postpone := func(names ...string) (*chart.Step, error) {
		p.Unknown(append(names, "rendered", "notes")...)
		return nil, nil
	}
	if !p.Planned().Known(sdkx.Names[chartSourceArgs]()...) || !local && !p.Config.Known(sdkx.Names[chartCredentials]()...) {
		return postpone(chartVersion...)
	}
	if r.Chart, err = s.charts.Load(ctx, from); err != nil || unchanged && r.Chart.Digest == prior.Chart {
		return nil, err
	}
	if !inputsKnown && !local && !p.Creating() && !p.Changed(sdkx.Names[chartSourceArgs]()...) && r.Chart.Digest != prior.Chart {
		// The range has a newer version, which is taken only if the values turn out to be new.
		return postpone(chartVersion...)
	}
	for name, value := range versionAttributes(r.Chart) {
		p.Set(name, value)
	}
	if !inputsKnown || !s.connectable() || p.Creating() && !answers(ctx, s.Client) {
		return postpone()
	}
	var coming chart.Coming
	coming.CRDs, coming.Has = s.Coming()
	var unknown string
	step, err := prior.Next(r, func(r chart.Release) (rendered *chart.Rendered, err error) {
		rendered, unknown, err = chart.Preview(ctx, s.Client, r, coming)
		return rendered, err
	})
	if step == nil && err == nil {
		diagnostics.Warn(ctx, "The objects of the release "+args.Name+" are not known until apply", "The chart is rendered then, because %s.", unknown)
		return postpone()
	}
	if step != nil {
		step.Arguments = digest
	}
	return step, err
}

// answers reports whether there is a cluster yet: the same apply may be creating it.
// It takes a few failures in a row, since Terraform's two plans have to agree.
func answers(ctx context.Context, client *cluster.Client) bool {
	var err error
	for range 4 {
		if _, err = client.Identity(ctx); err == nil || cluster.Status(err).Code != 0 {
			return true
		}
	}
	diagnostics.Warn(ctx, "The chart's objects are not known until apply", "A chart is rendered for its cluster, and that does not answer: %v", err)
	return false
}

// describeStep adds the hooks, and the fields that get new generated values, to `changes`.
func describeStep(changes map[string]string, step *chart.Step, args chartArgs) {
	for _, d := range chart.Objects(step.Documents, false) {
		var fields []string
		for _, at := range d.Generated {
			fields = append(fields, at.String())
		}
		ref := d.Object.Ref()
		for _, ref.Namespace = range []string{cmp.Or(ref.Namespace, args.namespace()), ""} {
			if text := changes[ref.Key()]; fields != nil && text != "" && text != "add" {
				changes[ref.Key()] += "\ngenerated anew at apply: " + manifest.Enumerate(fields, ", ", 8)
			}
		}
	}
	for _, event := range []chart.Event{step.Before, step.After} {
		var names []string
		for _, hook := range chart.Hooks(step.Documents, event) {
			name := hook.Object.Ref().Name
			if hook.GeneratedName {
				name = "with a generated name"
			}
			names = append(names, fmt.Sprint(hook.Object.Ref().Kind, " ", name))
		}
		if names != nil && !args.SkipHooks {
			changes[string(event)+" hooks"] = "run " + strings.Join(names, ", ")
		}
	}
}
