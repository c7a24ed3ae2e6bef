package kubectl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/notes"
)

const (
	manifestType = "kubectl_manifest"
	bundleType   = "kubectl_bundle"
)

// providerMeta is a configured provider. Terraform makes one for a plan, and another
// for its apply.
type providerMeta struct {
	*apply.Applier
	handovers    *apply.Handovers
	dryRunOnPlan bool
}

func newProvider(version string) *schema.Provider {
	return &schema.Provider{
		Schema: providerSchema(),
		ResourcesMap: map[string]*schema.Resource{
			manifestType:             resourceManifest(),
			bundleType:               resourceBundle(),
			"kubectl_patch":          resourcePatch(),
			"kubectl_wait":           resourceWait(),
			"kubectl_server_version": resourceServerVersion(),
		},
		DataSourcesMap: map[string]*schema.Resource{
			manifestType:                  dataSourceManifest(),
			"kubectl_file_documents":      dataSourceFileDocuments(),
			"kubectl_path_documents":      dataSourcePathDocuments(),
			"kubectl_filename_list":       dataSourceFilenameList(),
			"kubectl_kustomize_documents": dataSourceKustomizeDocuments(),
			"kubectl_server_version":      dataSourceServerVersion(),
		},
		ConfigureProvider: func(ctx context.Context, req schema.ConfigureProviderRequest, resp *schema.ConfigureProviderResponse) {
			s, err := newProviderMeta(values{req.ResourceData.GetRawConfig()}, version)
			if resp.Diagnostics = diagnostics(ctx, err); err != nil {
				return
			}
			resp.Meta = s
			if req.DeferralAllowed && !s.connectable() {
				resp.Deferred = &schema.Deferred{Reason: schema.DeferredReasonProviderConfigUnknown}
			}
		},
	}
}

// providerSchema has no Default or DefaultFunc: cluster.Resolve must see where
// each value came from.
func providerSchema() schemaMap {
	text := func(description string) *schema.Schema { return optional(schema.TypeString, description) }
	all := schemaMap{
		"host":                     text("URL of the API server."),
		"token":                    sensitive(text("Bearer token.")),
		"username":                 text("User for basic authentication."),
		"password":                 sensitive(text("Password for basic authentication.")),
		"client_certificate":       sensitive(text("Client certificate, as PEM.")),
		"client_key":               sensitive(text("Its key, as PEM.")),
		"cluster_ca_certificate":   text("Certificates that the server's must be signed by, as PEM."),
		"insecure":                 optional(schema.TypeBool, "Do not verify the server's certificate. Defaults to `false`."),
		"tls_server_name":          text("Name to expect in the server's certificate."),
		"proxy_url":                sensitive(text("An `http`, `https` or `socks5` proxy for all requests.")),
		"kubeconfig_raw":           sensitive(text("Text of a kubeconfig. No file is read then.")),
		"config_path":              text("Path of a kubeconfig, or several in the form of `PATH`. Defaults to `~/.kube/config`."),
		"config_paths":             optional(schema.TypeList, "Paths of kubeconfigs to merge, if `config_path` is not set."),
		"config_context":           text("Context of the kubeconfig. Defaults to its current one."),
		"config_context_auth_info": text("User of the kubeconfig, in place of the context's."),
		"config_context_cluster":   text("Cluster of the kubeconfig, in place of the context's."),
		"load_config_file":         optional(schema.TypeBool, "Read a kubeconfig file. Defaults to `true`."),
		"lazy_load":                optional(schema.TypeBool, "Has no effect: the provider always connects on first use."),
		"apply_retry_count": optional(schema.TypeInt, "Retry passing failures for 30 s times one more than this, and a missing kind or namespace for 30 s times this. "+
			"Above 1, 401 and 403 are retried too. 0 turns retries off. Defaults to `1`."),
		"qps":             optional(schema.TypeFloat, fmt.Sprintf("Requests a second, watches included. Defaults to `%d`.", cluster.DefaultQPS)),
		"burst":           optional(schema.TypeInt, fmt.Sprintf("Requests that may go out at once before `qps` applies. Defaults to `%d`.", cluster.DefaultBurst)),
		"dry_run_on_plan": optional(schema.TypeBool, "Have the server check new and changed objects at plan. Defaults to `false`."),
		"exec": block("A credential plugin, run again whenever its credentials expire. At most one.", schemaMap{
			"api_version": required("Version of the plugin's output, such as `client.authentication.k8s.io/v1beta1`."),
			"command":     required("Program to run."),
			"args":        optional(schema.TypeList, "Its arguments."),
			"env":         sensitive(optional(schema.TypeMap, "Variables to add to its environment.")),
		}),
	}
	for name, variables := range cluster.Environment {
		all[name].Description += " Environment: `" + strings.Join(variables, "`, `") + "`."
	}
	return all
}

// tuningArguments have no say in which cluster is meant, so they may be unknown.
var tuningArguments = []string{"qps", "burst", "apply_retry_count", "lazy_load", "dry_run_on_plan"}

func newProviderMeta(config values, version string) (*providerMeta, error) {
	args := cluster.Arguments{Text: map[string]string{}, ConfigPaths: config.strings("config_paths"), UserAgent: apply.ClientSideManager + "/" + version}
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
	for i, exec := range config.blocks("exec") {
		if i > 0 {
			return nil, errors.New("the provider has more than one exec block: keep one")
		}
		args.Exec = &cluster.Exec{APIVersion: exec.str("api_version"), Command: exec.str("command"), Args: exec.strings("args"), Env: exec.stringMap("env")}
	}
	settings, err := cluster.Resolve(args, os.Getenv)
	if err != nil {
		return nil, err
	}
	return &providerMeta{Applier: apply.New(cluster.New(settings)), handovers: apply.NewHandovers(), dryRunOnPlan: config.flag("dry_run_on_plan")}, nil
}

// connectable is false while the cluster's address or credentials are unknown.
func (s *providerMeta) connectable() bool { return s.Client.UnknownArgument() == "" }

// refreshable warns if state has to be kept as it is.
func (s *providerMeta) refreshable(ctx context.Context) bool {
	if !s.connectable() {
		notes.Warn(ctx, "Not refreshed: the cluster is not known yet",
			"The provider's %s is not known until apply, so the state was kept as it is. If this run replaces the cluster, apply again afterwards to create the objects in the new one.", s.Client.UnknownArgument())
	}
	return s.connectable()
}
