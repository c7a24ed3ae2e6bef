package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// collectSecrets notes the values that the kustomization may put in a Secret.
// It refuses a patch that is not YAML, whose values cannot be told apart.
func (o *overlay) collectSecrets() error {
	var fields manifest.Object // under the names that kustomize gives them, however the user spelt their case
	if err := json.Unmarshal(manifest.JSON(o.kustomization), &fields); err != nil {
		return err
	}
	for _, generator := range o.kustomization.SecretGenerator {
		for _, literal := range generator.LiteralSources {
			o.hideLiteral(literal)
		}
	}
	for _, field := range []string{"patches", "patchesJson6902", "patchesStrategicMerge", "generators", "transformers", "validators"} {
		for i, entry := range fields.List(field) {
			if patch, ok := entry.(map[string]any); ok {
				entry = patch["patch"]
			}
			if text, _ := entry.(string); !o.hideValuesOf(text) {
				return problem.New(fmt.Sprintf("%s[%d] is not valid YAML or JSON", field, i), "Check its indentation and its quotes.")
			}
		}
	}
	return nil
}

// hideValuesOf reports whether it could read the patch.
func (o *overlay) hideValuesOf(patch string) bool {
	var document any
	if json.Unmarshal([]byte(patch), &document) == nil {
		o.hideValues(document)
		return true
	}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(patch)); ; document = nil {
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		o.hideValues(document)
	}
}

// hideValues takes any patch for one of a Secret, since a target may be a pattern.
func (o *overlay) hideValues(document any) {
	operations, _ := document.([]any)
	for _, operation := range append(operations, document) { // one may lack its list
		fields, _ := operation.(map[string]any)
		if path := manifest.Text(fields["path"]); path == "" || strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData") {
			o.hide(fields["value"])
		}
	}
	fields, _ := document.(map[string]any)
	o.hide(fields["data"])
	o.hide(fields["stringData"])
	for _, literal := range manifest.Object(fields).List("literals") {
		o.hideLiteral(manifest.Text(literal))
	}
	if nested, ok := fields["patch"].(string); ok {
		o.hideValuesOf(nested)
	}
}

func (o *overlay) hideLiteral(literal string) {
	_, value, _ := strings.Cut(literal, "=")
	o.hide([]any{literal, value})
}

func (o *overlay) hide(value any) {
	o.secrets.Add(manifest.Mask{manifest.Keys("value")}, manifest.Object{"value": value})
}

// explain returns an error of kustomize's on one line, with no secret in it.
func (o *overlay) explain(err error) error {
	if err == nil {
		return nil
	}
	line := oneLine(o.secrets.Redact(withoutInput(err)))
	return problem.New(manifest.Shorten(line, 1000), "Correct the kustomization: it works as a kustomization.yaml whose only resource is the text.")
}
