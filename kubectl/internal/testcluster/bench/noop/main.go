// Command noop is an SDKv2 provider whose kubectl_manifest does nothing. It
// shows what Terraform and the SDK cost by themselves. That grows with the
// schema, which it reads from the file NOOP_SCHEMA.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
	"github.com/zclconf/go-cty/cty"
)

const resourceType = "kubectl_manifest"

func main() {
	var like tfjson.ProviderSchema
	text, err := os.ReadFile(os.Getenv("NOOP_SCHEMA"))
	if err = errors.Join(err, json.Unmarshal(text, &like)); err != nil {
		log.Fatal(err)
	}
	nothing := func(context.Context, *schema.ResourceData, any) diag.Diagnostics { return nil }
	resource := &schema.Resource{
		Schema: fields(like.ResourceSchemas[resourceType].Block), Timeouts: &schema.ResourceTimeout{Create: schema.DefaultTimeout(0)},
		ReadContext: nothing, UpdateContext: nothing, DeleteContext: nothing,
	}
	identity := map[string]*schema.Schema{}
	if described := like.ResourceIdentitySchemas[resourceType]; described != nil {
		for name := range described.Attributes {
			identity[name] = &schema.Schema{Type: schema.TypeString, RequiredForImport: true}
		}
		resource.Identity = &schema.ResourceIdentity{SchemaFunc: func() map[string]*schema.Schema { return identity }}
	}
	resource.CreateContext = func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		const filler = "00000000-0000-0000-0000-000000000000"
		d.SetId(filler)
		var err error
		for name, field := range resource.Schema {
			if field.Computed {
				err = errors.Join(err, d.Set(name, map[schema.ValueType]any{schema.TypeString: filler, schema.TypeMap: map[string]any{}}[field.Type]))
			}
		}
		for name := range identity {
			data, _ := d.Identity() // the resource has one
			err = errors.Join(err, data.Set(name, name))
		}
		return diag.FromErr(errors.Join(err, d.Set("yaml_body_parsed", d.Get("yaml_body"))))
	}
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider {
		return &schema.Provider{ResourcesMap: map[string]*schema.Resource{resourceType: resource}}
	}})
}

func fields(block *tfjson.SchemaBlock) map[string]*schema.Schema {
	all := map[string]*schema.Schema{}
	for name, a := range block.Attributes {
		field := &schema.Schema{Type: schema.TypeString, Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
		switch {
		case a.AttributeType == cty.Bool:
			field.Type, field.Default = schema.TypeBool, false
		case a.AttributeType.IsListType():
			field.Type, field.Elem = schema.TypeList, &schema.Schema{Type: schema.TypeString}
		case a.AttributeType.IsMapType():
			field.Type = schema.TypeMap
		}
		all[name] = field
	}
	for name, nested := range block.NestedBlocks {
		all[name] = &schema.Schema{Type: schema.TypeList, Optional: true, Elem: &schema.Resource{Schema: fields(nested.Block)}}
	}
	delete(all, "id") // the SDK adds these two
	delete(all, "timeouts")
	return all
}
