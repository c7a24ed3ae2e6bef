package kubectl

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

const manifestType = "kubectl_manifest"

func resourceTypes() map[string]resourceType {
	return map[string]resourceType{
		manifestType:             resourceManifest(),
		"kubectl_bundle":         resourceBundle(),
		chartType:                resourceChart(),
		"kubectl_patch":          resourcePatch(),
		"kubectl_wait":           resourceWait(),
		"kubectl_server_version": resourceServerVersion(),
	}
}

func newProvider(version string) *schema.Provider {
	return &schema.Provider{
		Schema: providerSchema(),
		DataSourcesMap: map[string]*schema.Resource{
			manifestType:                  dataSourceManifest(),
			"kubectl_file_documents":      dataSourceFileDocuments(),
			"kubectl_path_documents":      dataSourcePathDocuments(),
			"kubectl_filename_list":       dataSourceFilenameList(),
			"kubectl_kustomize_documents": dataSourceKustomizeDocuments(),
			"kubectl_server_version":      dataSourceServerVersion(),
		},
		ConfigureProvider: func(ctx context.Context, req schema.ConfigureProviderRequest, resp *schema.ConfigureProviderResponse) {
			ctx = diagnostics.Start(ctx)
			s, err := newProviderMeta(ctx, sdkx.Values{Value: req.ResourceData.GetRawConfig()}, version)
			if resp.Diagnostics = sdkx.Diagnostics(ctx, err); err != nil {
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
		"qps":               optional(schema.TypeFloat, fmt.Sprintf("Requests a second, watches included. Defaults to `%d`.", cluster.DefaultQPS)),
		"burst":             optional(schema.TypeInt, fmt.Sprintf("Requests that may go out at once before `qps` applies. Defaults to `%d`.", cluster.DefaultBurst)),
		"dry_run_on_plan":   optional(schema.TypeBool, "Have the server check new and changed objects at plan. Defaults to `false`."),
		"on_cluster_change": text("What to do if the provider points at another cluster than the one that a resource was applied to: `warn` or `error`. Defaults to `warn`."),
		"exec": block("A credential plugin, run again whenever its credentials expire. At most one.", schemaMap{
			"api_version": required("Version of the plugin's output, such as `client.authentication.k8s.io/v1beta1`."),
			"command":     required("Program to run."),
			"args":        optional(schema.TypeList, "Its arguments."),
			"env":         sensitive(optional(schema.TypeMap, "Variables to add to its environment.")),
		}),
	}
	all["on_cluster_change"].ValidateFunc = validation.StringInSlice([]string{warnOfClusterChange, refuseOnClusterChange}, false)
	for name, variables := range cluster.Environment {
		all[name].Description += " Environment: `" + strings.Join(variables, "`, `") + "`."
	}
	return all
}
