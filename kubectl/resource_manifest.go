package kubectl

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// manifestVersion is that of gavinbunney/kubectl and alekc/kubectl 2. Terraform refuses
// state of a higher version, so raising it would bar the way back.
const manifestVersion = 1

func resourceManifest() resourceType {
	resource := &schema.Resource{
		Description:                    "Applies one Kubernetes object from YAML or JSON, waits for it, and deletes it on destroy.",
		Schema:                         manifestSchema(),
		SchemaVersion:                  manifestVersion,
		CreateWithoutTimeout:           operation(applyManifest),
		ReadWithoutTimeout:             operation(readManifest),
		UpdateWithoutTimeout:           operation(applyManifest),
		DeleteWithoutTimeout:           operation(deleteManifest),
		Timeouts:                       resourceTimeouts(),
		Importer:                       sdkx.Importer(importManifest),
		Identity:                       &schema.ResourceIdentity{SchemaFunc: manifestIdentitySchema},
		ResourceBehavior:               schema.ResourceBehavior{MutableIdentity: true}, // api_version changes in place
		ValidateRawResourceConfigFuncs: sdkx.Validator(validateManifest),
	}
	resource.StateUpgraders = []schema.StateUpgrader{{Version: 0, Type: resource.CoreConfigSchema().ImpliedType(), Upgrade: compat.UpgradeManifestV0}}
	return resourceType{Resource: resource, Plan: planManifest, PlanDestroy: planManifestDestroy, Complete: completeManifest, Move: moveToManifest}
}

func manifestSchema() schemaMap {
	text := func(description string) *schema.Schema { return computed(schema.TypeString, description) }
	all := merged(applySchema(false), waitSchema(), fieldsSchema("Read after the wait and at each refresh. A missing field gives `\"\"`."), schemaMap{
		"yaml_body":               sensitive(required("The manifest: one object, as YAML or JSON.")),
		"override_namespace":      optional(schema.TypeString, overrideNamespaceDescription),
		"yaml_overlay_wo":         optional(schema.TypeString, "A YAML fragment that is merged over `yaml_body` at apply, and never stored. It may hold ephemeral values."),
		"yaml_overlay_wo_version": optional(schema.TypeInt, "Change this to send `yaml_overlay_wo` again."),
		"force_new":               flag(false, "Replace the object whenever the manifest's content changes."),
		"upgrade_api_version":     optional(schema.TypeBool, "Set to `false` to replace the object when its `apiVersion` changes. By default it is updated in place."),
		"adopt_existing":          flag(true, "Take over an object that exists already, with a warning. If `false`, that is an error."),
		"wait":                    optional(schema.TypeBool, "On destroy, wait until the object is gone and its finalizers have run. Defaults to `false`."),
		"delete_cascade":          optional(schema.TypeString, "Whether dependents are deleted after the object (`Background`) or before it (`Foreground`). Defaults to `Foreground` with `wait`, else `Background`."),

		"api_version":             text("The manifest's `apiVersion`."),
		"kind":                    text("The manifest's `kind`."),
		"name":                    text("The manifest's name."),
		"namespace":               text("The manifest's namespace, or `override_namespace`."),
		"uid":                     text("UID of the object that was applied."),
		"live_uid":                text("UID of the object that the last refresh found."),
		"yaml_body_parsed":        text("The manifest with sorted keys and masked secrets, so that plans can show its changes."),
		"drift":                   text("What the last refresh found that an apply would change: a line for each field, or `\"\"`."),
		"yaml_incluster":          sensitive(text("Fingerprint of the applied fields, for compatibility with other kubectl providers.")),
		"live_manifest_incluster": sensitive(text("The same fingerprint at the last refresh.")),
	})
	// Not Sensitive as well: Terraform shows no write-only value, and would plan an
	// update for the new mark on every resource in another provider's state.
	all["yaml_overlay_wo"].WriteOnly = true
	all["delete_cascade"].ValidateFunc = validation.StringInSlice([]string{apply.Background, apply.Foreground}, false)
	return all
}

func manifestIdentitySchema() schemaMap {
	part := func(description string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, RequiredForImport: true, Description: description}
	}
	return schemaMap{
		"api_version": part("The object's `apiVersion`."),
		"kind":        part("The object's `kind`."),
		"name":        part("The object's name."),
		"namespace":   {Type: schema.TypeString, OptionalForImport: true, Description: "The object's namespace, if its kind has one. Defaults to `default`."},
	}
}

func refAttributes(ref manifest.Ref) sdkx.Attributes {
	all := sdkx.Attributes{"api_version": ref.APIVersion, "kind": ref.Kind, "name": ref.Name}
	if ref.Namespace != "" {
		all["namespace"] = ref.Namespace
	}
	return all
}

func storeIdentity(c call, ref manifest.Ref) error {
	identity, err := c.Identity()
	if err != nil {
		return err
	}
	for name, value := range refAttributes(ref) {
		err = errors.Join(err, identity.Set(name, value))
	}
	return err
}
