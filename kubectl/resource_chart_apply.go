package kubectl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/bundle"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func applyChart(ctx context.Context, s *providerMeta, c call) error {
	args := sdkx.Decode[chartArgs](c.Planned())
	if c.Planned().Known("rendered") {
		revision, _ := c.GetChange("revision")
		return errors.Join(chartSet(nil).apply(ctx, s, c), c.Set("revision", revision))
	}
	return args.Timeouts.within(ctx, verb(c), func(ctx context.Context) error {
		prior, err := storedChart(c.Prior())
		if failed, ok := s.charts.unfinished.LoadAndDelete(args.namespace() + "/" + args.Name); ok && c.Prior().IsNull() {
			prior.Failed = failed.(*chart.State)
		}
		var step *chart.Step
		var version sdkx.Attributes
		if err == nil {
			step, version, err = renderChart(ctx, s, c, prior)
		}
		if err != nil {
			c.Partial(true)
			return err
		}
		set, run := chartSet(&step.State), chartRun{providerMeta: s, args: args, step: step}
		set.execute = run.execute
		if err = set.apply(ctx, s, c); err != nil && !c.Prior().IsNull() {
			prior.Failed, prior.HalfDone = &step.State, prior.HalfDone || run.pastHooks
			return errors.Join(err, c.KeepPrior("notes"), c.Set("rendered", prior.String()))
		}
		version["notes"], version["revision"] = step.Notes, chartRevision(step, c.Prior())
		if err != nil { // it is still to be installed, even if somebody untaints it
			step.Revision, step.Arguments, step.HalfDone = 0, "", run.pastHooks
		}
		version["rendered"] = step.String()
		if c.Planned().Known("revision") {
			delete(version, "revision")
		}
		return errors.Join(err, c.Store(version))
	})
}

func renderChart(ctx context.Context, s *providerMeta, c call, prior chart.State) (*chart.Step, sdkx.Attributes, error) {
	args := sdkx.Decode[chartArgs](c.Planned())
	from := args.source(c.Config())
	r, digest, err := args.release(ctx, c.Config())
	if err != nil {
		return nil, nil, err
	}
	if r.Chart, err = s.charts.Load(ctx, from); err != nil {
		return nil, nil, err
	}
	if planned := c.Planned().Attr("chart_digest"); planned.IsKnown() && planned.AsString() != r.Chart.Digest {
		return nil, nil, problem.About(from, problem.New("it has changed since the plan", "Nothing has been written. Plan again."))
	}
	step, err := prior.Next(r, func(r chart.Release) (*chart.Rendered, error) { return chart.Render(ctx, s.Client, r) })
	if err != nil {
		return nil, nil, err
	}
	step.Arguments, step.Local = digest, from.IsLocal()
	return step, versionAttributes(r.Chart), nil
}

// chartRun is one install or upgrade.
type chartRun struct {
	*providerMeta
	args chartArgs
	step *chart.Step
	// pastHooks is set once the first hooks have succeeded.
	pastHooks bool
}

func (s *providerMeta) hookRunner(args chartArgs, set setArgs, id string) chart.Runner {
	base, _ := set.settings() // the plan has reported a mistake, and none may block a destroy
	rules, _ := parseRules(set.Rules)
	base.Ignore, base.Keep = nil, false
	return chart.Runner{Applier: s.Applier, Namespace: args.namespace(), Holder: id, Settings: func(key string) change.Settings {
		settings := base
		settings.Mask = rules.over(base, key).Mask
		return settings
	}}
}

// execute puts the hooks round the objects, and crds/ before the first of them.
func (r *chartRun) execute(ctx context.Context, id string, next wanted, changes []change.Change) (outcome bundle.Outcome, err error) {
	documents := r.step.Documents
	if r.args.SkipHooks {
		documents = nil
	}
	hooks, hooksFirst := r.hookRunner(r.args, next.setArgs, id), chart.Hooks(documents, r.step.Before) != nil
	early := map[*change.Desired]bool{}
	for i, d := range next.desired {
		early[d] = hooksFirst && (next.own[i].Keep || next.CreateNamespace && r.isOwnNamespace(d))
	}
	first := slices.DeleteFunc(slices.Clone(changes), func(c change.Change) bool { return !early[c.Desired] })
	rest := slices.DeleteFunc(slices.Clone(changes), func(c change.Change) bool { return early[c.Desired] })

	if next.CreateNamespace && r.step.Before != "" && !slices.ContainsFunc(next.desired, r.isOwnNamespace) {
		_, err = r.EnsureNamespace(ctx, r.args.namespace())
	}
	outcome, firstErr := bundle.Apply(ctx, r.Applier, first, next.CreateNamespace)
	hooks.Records = slices.Clone(outcome.Records)
	for _, c := range rest {
		if c.Record != nil {
			hooks.Records = append(hooks.Records, *c.Record)
		}
	}
	if err = cmp.Or(err, firstErr); err == nil {
		err = hooks.Run(ctx, documents, r.step.Before)
	}
	if err != nil {
		outcome.Records = hooks.Records
		return outcome, err
	}
	r.pastHooks = r.step.Before != ""
	second, err := bundle.Apply(ctx, r.Applier, rest, next.CreateNamespace)
	outcome.Records, outcome.Adopted = append(outcome.Records, second.Records...), append(outcome.Adopted, second.Adopted...)
	outcome.Written = slices.Sorted(slices.Values(append(outcome.Written, second.Written...)))
	if hooks.Records = outcome.Records; err != nil {
		return outcome, err
	}
	return outcome, hooks.Run(ctx, documents, r.step.After)
}

func (r *chartRun) isOwnNamespace(d *change.Desired) bool {
	return d.Object.Ref().GroupKind() == manifest.NamespaceKind && d.Object.Ref().Name == r.args.namespace()
}

func destroyChart(ctx context.Context, s *providerMeta, c call) error {
	args := sdkx.Decode[chartArgs](c.Prior())
	release, err := storedChart(c.Prior())
	if err != nil {
		return err
	}
	set, carriedOn := chartSet(nil), true
	set.aroundDestroy = func(ctx context.Context, state stored, deleteObjects func() error) error {
		hooks := s.hookRunner(args, state.setArgs, state.ID)
		run := func(event chart.Event, without string) error {
			// A create that never got past its first hooks has released nothing.
			if args.SkipHooks || state.inventory.Unfinished && !release.HalfDone || chart.Hooks(release.Documents, event) == nil || namespaceIsGone(ctx, s.Client, args.namespace()) {
				return nil
			}
			return problem.Detail(hooks.Run(ctx, release.Documents, event), "Destroy again to run the hook again. To go on without it, "+without)
		}
		// After a destroy that failed later on, what these hooks need is gone with the rest.
		if carriedOn, hooks.Records = false, state.inventory.Records; chart.Hooks(release.Documents, chart.PreDelete) != nil && !allDeleted(ctx, s.Client, state.inventory.Records) {
			if err := run(chart.PreDelete, "first apply skip_hooks = true."); err != nil {
				return err
			}
		}
		err := deleteObjects()
		if hooks.Records = nil; err == nil {
			err = run(chart.PostDelete, "remove the resource with `terraform state rm`: its objects are deleted already.")
		}
		if err != nil {
			return err
		}
		if left := hooks.Leftovers(ctx, release.Documents); left != nil {
			diagnostics.Warn(ctx, "Objects of the hooks of "+args.Name+" are left", "As with Helm, only a hook's delete policy removes its object. These stay in the cluster: %s.", manifest.Enumerate(left, ", ", 15))
		}
		return deleteHelmRecords(ctx, s, args)
	}
	if err = set.destroy(ctx, s, c); carriedOn && err == nil {
		s.charts.unfinished.Store(args.namespace()+"/"+args.Name, &release)
	}
	return err
}

// allDeleted reports whether the release had objects to delete, and none is left.
func allDeleted(ctx context.Context, client *cluster.Client, records []change.Record) (had bool) {
	for _, record := range records {
		if record.Keep {
			continue
		}
		if _, live, err := client.Find(ctx, record.Ref); err != nil || live != nil && !live.Terminating() {
			return false
		}
		had = true
	}
	return had
}

// namespaceIsGone reports whether there is proof that no hook could be created.
func namespaceIsGone(ctx context.Context, client *cluster.Client, name string) bool {
	_, live, err := client.Find(ctx, manifest.Ref{APIVersion: "v1", Kind: manifest.NamespaceKind.Kind, Name: name})
	return err == nil && (live == nil || live.Terminating())
}
