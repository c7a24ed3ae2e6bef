package kubectl

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func resourceManifest() *schema.Resource {
	resource := &schema.Resource{
		Description:          "Applies one Kubernetes object from YAML or JSON, waits for it, and deletes it on destroy.",
		Schema:               manifestSchema(),
		CreateWithoutTimeout: operation(createManifest),
		ReadWithoutTimeout:   operation(readManifest),
		UpdateWithoutTimeout: operation(updateManifest),
		DeleteWithoutTimeout: operation(deleteManifest),
		Timeouts:             resourceTimeouts(),
		Importer:             &schema.ResourceImporter{StateContext: importManifest},
		Identity:             &schema.ResourceIdentity{SchemaFunc: manifestIdentitySchema},
		ResourceBehavior:     schema.ResourceBehavior{MutableIdentity: true}, // api_version changes in place
		// The version of gavinbunney/kubectl and alekc/kubectl 2. Terraform refuses
		// state of a higher version, so raising it would bar the way back.
		SchemaVersion:                  1,
		ValidateRawResourceConfigFuncs: validateResource(),
	}
	resource.StateUpgraders = []schema.StateUpgrader{{Version: 0, Type: resource.CoreConfigSchema().ImpliedType(), Upgrade: upgradeManifestV0}}
	return resource
}

func manifestSchema() schemaMap {
	text := func(description string) *schema.Schema { return computed(schema.TypeString, description) }
	all := merged(applySchema(false), waitSchema(), fieldsSchema("Read after the wait and at each refresh. A missing field gives `\"\"`."), schemaMap{
		"yaml_body":               sensitive(required("The manifest: one object, as YAML or JSON.")),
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

func refAttributes(ref manifest.Ref) attributes {
	all := attributes{"api_version": ref.APIVersion, "kind": ref.Kind, "name": ref.Name}
	if ref.Namespace != "" {
		all["namespace"] = ref.Namespace
	}
	return all
}

func storeIdentity(d *schema.ResourceData, ref manifest.Ref) error {
	identity, err := d.Identity()
	if err != nil {
		return err
	}
	for name, value := range refAttributes(ref) {
		err = errors.Join(err, identity.Set(name, value))
	}
	return err
}

// record returns what the last apply left, or what another provider's would have.
func (m *memo) record(state values) apply.Record {
	switch {
	case m.Record != nil:
		return *m.Record
	case state.flag("server_side_apply"):
		return apply.Record{ServerSide: true, Manager: state.str("field_manager")}
	}
	return apply.Record{}
}

// manifestRequest reads a change from prior, which is null for a new resource, to
// args. Only config has the write-only overlay.
func manifestRequest(prior, args, config values, m *memo) (r apply.Request, err error) {
	if r.Options, err = args.applyOptions(); err != nil {
		return r, err
	}
	if r.Object, err = args.object(); err != nil {
		return r, err
	}
	if r.Overlay, err = readOverlay(config, r.Object); err != nil {
		return r, err
	}
	if prior.IsNull() {
		r.NewOverlay, r.RefuseExisting = true, args.off("adopt_existing")
		return r, nil
	}
	r.UID, r.Record, r.Mask = prior.str("uid"), m.record(prior), append(r.Mask, m.Hidden...)
	r.NewOverlay = !equivalent(prior.attr("yaml_overlay_wo_version"), args.attr("yaml_overlay_wo_version")) ||
		usable(config.Value) && (r.Overlay == nil) != (r.Record.Overlay == nil)
	if m.Origin != originImport { // an imported body is full of defaults, which are not ours to prune
		r.Previous, _ = prior.object() // another provider may have taken a body that we do not
	}
	return r, nil
}

func readOverlay(config values, object manifest.Object) (manifest.Object, error) {
	const name = "yaml_overlay_wo"
	stream, err := manifest.Parse(name, config.str(name))
	switch {
	case err != nil || len(stream.Documents) == 0:
		return nil, err
	case len(stream.Documents) > 1:
		return nil, errors.New(name + " holds several documents: give it one fragment")
	}
	overlay, err := apply.NewOverlay(stream.Documents[0].Object, object)
	return overlay, about(name, err)
}
