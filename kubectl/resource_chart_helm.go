package kubectl

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/hashicorp/go-cty/cty"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file takes a release over from Helm. A move and an import only name it,
// and the refresh that follows either reads Helm's record.

func newChartState(attributes map[string]any) map[string]any {
	sdkx.FillDefaults(attributes, chartSchema())
	attributes["id"] = strings.ToLower(rand.Text()[:16])
	return attributes
}

func moveToChart(source sdkx.Source) (state []byte, version int64, private privateState, err error) {
	switch source.Type {
	case chartType: // under another address
		ours, err := sdkx.ReadPrivate[privateState](source.Private)
		return source.State, source.Version, *ours, err
	case compat.HelmRelease:
		theirs, err := sdkx.DecodeState(source.State)
		return manifest.JSON(newChartState(compat.FromHelmRelease(theirs))), 0, private, err
	}
	return nil, 0, private, nil
}

func importChart(_ context.Context, _ *providerMeta, c call) error {
	namespace, name, ok := strings.Cut(c.Id(), "/")
	if !ok || namespace == "" || chart.ValidateName(name) != nil {
		return problem.New("the import ID is not understood", "Write namespace/name, as `helm list --all-namespaces` shows them.")
	}
	attributes := newChartState(map[string]any{"namespace": namespace, "name": name})
	c.SetId(attributes["id"].(string))
	delete(attributes, "id")
	return c.Store(attributes)
}

func readChart(ctx context.Context, s *providerMeta, c call) error {
	if !s.refreshable(ctx) {
		return nil
	}
	args, state := sdkx.Decode[chartArgs](c.Prior()), c.Prior().AsValueMap()
	release, err := readChartState(args.Rendered)
	if args.Rendered == "" {
		var found map[string]string
		found, err = adoptRelease(ctx, s, c.Prior())
		for name, value := range found {
			state[name], err = cty.StringVal(value), errors.Join(err, c.Set(name, value))
		}
	}
	if err != nil {
		return err
	}
	if release.Arguments == "" {
		// Until an apply has stored the arguments, it is not known which values are sensitive.
		state["show_drift_values"] = cty.StringVal(drift.ShowNone)
	}
	return chartSet(nil).refresh(ctx, s, c, sdkx.Values{Value: cty.ObjectVal(state)})
}

// adoptRelease returns the attributes that put what Helm has installed on record.
func adoptRelease(ctx context.Context, s *providerMeta, state sdkx.Values) (map[string]string, error) {
	args := sdkx.Decode[chartArgs](state)
	about := "the Helm release " + args.namespace() + "/" + args.Name
	release, err := chart.ReadHelmRelease(ctx, s.Client, args.namespace(), args.Name)
	if err == nil && release == nil {
		err = problem.New("the cluster has no record of it", "Check with `helm list` that it is in this cluster, and stored in Secrets. "+
			"Without a move or an import, kubectl_chart installs the chart, and adopts the objects that exist.")
	}
	if err != nil {
		return nil, problem.About(about, err)
	}
	if secrets, err := chart.MergeValues(nil, args.SensitiveValues, nil); err == nil {
		release.Conceal(secrets)
	}
	stored, attributes := release.State(), state.AsValueMap()
	attributes["rendered"] = cty.UnknownVal(cty.String)
	w, err := chartSet(&stored).wanted(ctx, sdkx.Values{Value: cty.ObjectVal(attributes)}, "", nil)
	var inventory change.Inventory
	for _, d := range w.desired {
		record := change.Record{Key: d.Key, Ref: d.Object.Ref(), Origin: change.Moved}
		record.TakeDocument(d)
		// Only the cluster knows whether a custom kind has namespaces.
		failure := s.Client.With(ctx, record.Ref, func(target cluster.Target) error {
			record.Ref.Namespace = target.Namespace
			return nil
		})
		if failure != nil && !errors.Is(failure, cluster.ErrKindAbsent) {
			return nil, problem.About(record.Ref, failure)
		}
		inventory.Records = append(inventory.Records, record)
	}
	return map[string]string{
		"rendered": stored.String(), "inventory": inventory.String(), "notes": release.Notes, "chart_version": release.Version, "app_version": release.AppVersion,
	}, problem.About(about, err)
}

// deleteHelmRecords ends what `helm list` shows of a release that Helm once had.
func deleteHelmRecords(ctx context.Context, s *providerMeta, args chartArgs) error {
	records, err := chart.HelmRecords(ctx, s.Client, args.namespace(), args.Name)
	if cluster.IsDenied(err) {
		return nil // and so this user has never moved one
	}
	for _, record := range records {
		err = errors.Join(err, problem.About(record.Ref(), chart.Remove(ctx, s.Applier, record.Ref(), "")))
	}
	return problem.About("Helm's records", err)
}
