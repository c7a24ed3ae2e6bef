package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// upgradeManifestV0 hashes the fingerprints, which version 0 kept as plain text.
func upgradeManifestV0(_ context.Context, state map[string]any, _ any) (map[string]any, error) {
	for _, name := range []string{"yaml_incluster", "live_manifest_incluster"} {
		state[name] = manifest.SHA256(manifest.Object(state).Str(name))
	}
	return state, nil
}

func decodeState(raw []byte) (manifest.Object, error) {
	var state map[string]any
	if json.Unmarshal(raw, &state) != nil || state == nil {
		return nil, errors.New("the resource's state is not a JSON object\nRestore the state from a backup, or remove the resource from it and import the object.")
	}
	return state, nil
}

// completeManifestState gives the arguments that a state lacks their defaults,
// and masks what its provider left visible. Neither is then a change in a plan.
func completeManifestState(raw []byte, resource *schema.Resource) ([]byte, error) {
	state, err := decodeState(raw)
	if err != nil {
		return nil, err
	}
	for name, attribute := range resource.Schema {
		if state[name] == nil && attribute.Default != nil {
			state[name] = attribute.Default
		}
	}
	sensitiveFields := []cty.Value{cty.StringVal("")}
	for _, path := range state.List("sensitive_fields") {
		sensitiveFields = append(sensitiveFields, cty.StringVal(manifest.Text(path)))
	}
	args := values{cty.ObjectVal(map[string]cty.Value{
		"yaml_body":          cty.StringVal(state.Str("yaml_body")),
		"override_namespace": cty.StringVal(state.Str("override_namespace")),
		"sensitive_fields":   cty.ListVal(sensitiveFields),
	})}
	if object, err := args.object(); err == nil {
		if shown, err := args.shownBody(object); err == nil && (object.IsSecret() || len(sensitiveFields) > 1 || state["yaml_body_parsed"] == nil) {
			state["yaml_body_parsed"] = shown
		}
		for name, value := range refAttributes(object.Ref()) {
			state[name] = cmp.Or(state.Str(name), value.(string))
		}
	}
	return manifest.JSON(state), nil
}

// moveToManifest turns the source of a moved block into state that upgrade can finish.
func moveToManifest(req *tfprotov5.MoveResourceStateRequest, upgrade *tfprotov5.UpgradeResourceStateRequest) (memo, error) {
	const alekc3 = 2
	switch {
	case req.SourceTypeName == manifestType && req.SourceSchemaVersion <= alekc3:
		upgrade.Version = min(req.SourceSchemaVersion, 1)
		_, m := withMemo(context.Background(), req.SourcePrivate) // ours, under another address
		m.Inherited = m.Inherited || req.SourceSchemaVersion == alekc3
		return *m, nil
	case req.SourceTypeName == originHashiCorp && req.SourceState != nil:
		state, m, err := fromKubernetesManifest(req.SourceState.JSON)
		upgrade.Version, upgrade.RawState = 1, &tfprotov5.RawState{JSON: manifest.JSON(state)}
		return m, err
	}
	return memo{}, fmt.Errorf("a %s of schema version %d cannot be moved to a kubectl_manifest\nDrop it with a removed block (destroy = false), and import the object.",
		req.SourceTypeName, req.SourceSchemaVersion)
}

// fromKubernetesManifest reads hashicorp/kubernetes's state, in which manifest
// is what the user wrote and object what the server made of it.
func fromKubernetesManifest(raw []byte) (attributes, memo, error) {
	source, err := decodeState(raw)
	if err != nil {
		return nil, memo{}, err
	}
	m := memo{Origin: originHashiCorp, Record: &apply.Record{ServerSide: true, Manager: "Terraform"}}
	for _, manager := range source.Maps("field_manager") {
		m.Record.Manager = cmp.Or(manager.Str("name"), m.Record.Manager)
	}
	written, object := source.Map("manifest", "value"), source.Map("object", "value")
	if written == nil { // imported there, and never applied
		written, m.Origin = importedBody(object), originImport
	}
	ref := written.Ref()
	if err := ref.Validate(); err != nil {
		return nil, m, fmt.Errorf("the state of the kubernetes_manifest names no object: %w", err)
	}
	state := refAttributes(ref)
	if object != nil {
		ref.Namespace = object.Ref().Namespace
	}
	state["id"], state["yaml_body"] = ref.ID(), written.YAML()
	return state, m, nil
}
