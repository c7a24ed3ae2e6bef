// Command noop is an SDKv2 provider whose kubectl_manifest does nothing. It
// shows what Terraform and the SDK cost by themselves.
package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	// The attributes of gavinbunney/kubectl: fewer than ours, so the limit is a strict one.
	fields := map[string]*schema.Schema{
		"yaml_body":          {Type: schema.TypeString, Required: true, Sensitive: true},
		"override_namespace": {Type: schema.TypeString, Optional: true},
	}
	outputs := []string{"api_version", "kind", "name", "namespace", "uid", "live_uid", "yaml_body_parsed", "yaml_incluster", "live_manifest_incluster"}
	for _, name := range outputs {
		fields[name] = &schema.Schema{Type: schema.TypeString, Computed: true, Sensitive: name == "yaml_incluster" || name == "live_manifest_incluster"}
	}
	for _, name := range []string{"apply_only", "force_conflicts", "force_new", "server_side_apply", "validate_schema", "wait", "wait_for_rollout"} {
		fields[name] = &schema.Schema{Type: schema.TypeBool, Optional: true, Default: false}
	}
	for _, name := range []string{"ignore_fields", "sensitive_fields"} {
		fields[name] = &schema.Schema{Type: schema.TypeList, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}}
	}
	nothing := func(context.Context, *schema.ResourceData, any) diag.Diagnostics { return nil }
	create := func(_ context.Context, d *schema.ResourceData, _ any) (diagnostics diag.Diagnostics) {
		d.SetId("nothing")
		for _, name := range outputs {
			value := any("00000000-0000-0000-0000-000000000000")
			if name == "yaml_body_parsed" {
				value = d.Get("yaml_body")
			}
			diagnostics = append(diagnostics, diag.FromErr(d.Set(name, value))...)
		}
		return diagnostics
	}
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider {
		return &schema.Provider{ResourcesMap: map[string]*schema.Resource{
			"kubectl_manifest": {Schema: fields, CreateContext: create, ReadContext: nothing, UpdateContext: nothing, DeleteContext: nothing},
		}}
	}})
}
