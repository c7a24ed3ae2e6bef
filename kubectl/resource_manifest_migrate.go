package kubectl

import (
	"cmp"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// completeManifest masks what another provider left visible, and names the object.
// Neither is then a change in a plan.
func completeManifest(attributes map[string]any) {
	state := manifest.Object(attributes)
	object, err := firstObject(state.Str("yaml_body"), state.Str("override_namespace"))
	if err != nil {
		return
	}
	var sensitiveFields []string
	for _, path := range state.List("sensitive_fields") {
		sensitiveFields = append(sensitiveFields, manifest.Text(path))
	}
	if (manifest.Mask{}).Hides(object) || sensitiveFields != nil || state["yaml_body_parsed"] == nil {
		state["yaml_body_parsed"] = shownBody(object, sensitiveFields, nil, "")
	}
	for name, value := range refAttributes(object.Ref()) {
		state[name] = cmp.Or(state.Str(name), value.(string))
	}
}

// moveToManifest turns the source of a moved block into state that an upgrade can finish.
func moveToManifest(source sdkx.Source) (state []byte, version int64, private privateState, err error) {
	switch {
	case source.Type == manifestType && source.Version <= compat.Alekc3Version:
		ours, err := sdkx.ReadPrivate[privateState](source.Private) // under another address
		ours.Alekc3 = ours.Alekc3 || source.Version == compat.Alekc3Version
		return source.State, min(source.Version, manifestVersion), *ours, err
	case source.Type == compat.KubernetesManifest:
		theirs, err := sdkx.DecodeState(source.State)
		if err != nil {
			return nil, 0, private, err
		}
		body, record, err := compat.FromKubernetesManifest(theirs)
		attributes := refAttributes(body.Ref())
		attributes["id"], attributes["yaml_body"] = record.Ref.ID(), body.YAML()
		storeRecord(&private, record)
		return manifest.JSON(attributes), manifestVersion, private, err
	}
	return nil, 0, private, nil
}
