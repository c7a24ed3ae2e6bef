package kubectl

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/hashicorp/go-cty/cty"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// providerMeta is a configured provider. Terraform makes one for a plan, and another
// for its apply.
type providerMeta struct {
	*apply.Applier
	charts                            charts
	dryRunOnPlan, refusesOtherCluster bool
	trimmings                         trimmings
}

// providerArgs are those that cluster.Resolve does not take as text.
type providerArgs struct {
	ConfigPaths     []string `tf:"config_paths"`
	DryRunOnPlan    bool     `tf:"dry_run_on_plan"`
	OnClusterChange string   `tf:"on_cluster_change"`
	Exec            []struct {
		APIVersion string            `tf:"api_version"`
		Command    string            `tf:"command"`
		Args       []string          `tf:"args"`
		Env        map[string]string `tf:"env"`
	} `tf:"exec"`
}

// tuningArguments have no say in which cluster is meant, so they may be unknown.
var tuningArguments = []string{"qps", "burst", "apply_retry_count", "lazy_load", "dry_run_on_plan", "on_cluster_change"}

func newProviderMeta(ctx context.Context, config sdkx.Values, version string) (*providerMeta, error) {
	typed := sdkx.Decode[providerArgs](config)
	args := cluster.Arguments{Text: map[string]string{}, ConfigPaths: typed.ConfigPaths, UserAgent: apply.ClientSideManager + "/" + version}
	given := config.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value := given[name]; {
		case !value.IsWhollyKnown():
			if !slices.Contains(tuningArguments, name) && args.Unknown != "host" {
				args.Unknown = name
			}
		case value.IsNull():
		case value.Type() == cty.String:
			args.Text[name] = value.AsString()
		case value.Type() == cty.Bool:
			args.Text[name] = strconv.FormatBool(value.True())
		case value.Type() == cty.Number:
			args.Text[name] = value.AsBigFloat().Text('f', -1)
		}
	}
	for i, exec := range typed.Exec {
		if i > 0 {
			return nil, errors.New("the provider has more than one exec block: keep one")
		}
		args.Exec = new(cluster.Exec(exec))
	}
	settings, err := cluster.Resolve(args, os.Getenv)
	if err != nil {
		return nil, err
	}
	if _, given := args.Text["host"]; given && args.Unknown == "" && settings.UsesAmbientKubeconfig() {
		diagnostics.Warn(ctx, "The provider's host is empty",
			"So the current context of your kubeconfig picks the cluster. If that is meant, set config_context, or host = null. If not, set load_config_file = false.")
	}
	return &providerMeta{
		Applier: apply.New(cluster.New(settings), sdkx.AwaitOthers), dryRunOnPlan: typed.DryRunOnPlan, refusesOtherCluster: typed.OnClusterChange == refuseOnClusterChange,
	}, nil
}

// connectable is false while the cluster's address or credentials are unknown.
func (s *providerMeta) connectable() bool { return s.Client.UnknownArgument() == "" }

// refreshable warns if state has to be kept as it is.
func (s *providerMeta) refreshable(ctx context.Context) bool {
	if !s.connectable() {
		diagnostics.Warn(ctx, "Not refreshed: the cluster is not known yet",
			"The provider's %s is not known until apply, so the state was kept as it is. If this run replaces the cluster, apply again afterwards to create the objects in the new one.", s.Client.UnknownArgument())
	}
	return s.connectable()
}
