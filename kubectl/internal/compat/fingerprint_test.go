package compat

import (
	"os"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func TestFingerprintIsGavinbunneys(t *testing.T) {
	read := func(name string) manifest.Stream {
		content, err := os.ReadFile("../../testdata/compat/states/gavinbunney-1.19.0/" + name)
		if err != nil {
			t.Fatal(err)
		}
		stream, _ := manifest.Parse(name, string(content))
		return stream
	}
	state, checked := read("terraform.tfstate.json").Documents[0].Object, 0
	for _, live := range read("live.json").Documents {
		for _, resource := range state.Maps("resources") {
			attributes := resource.Maps("instances")[0].Map("attributes")
			if attributes["uid"] != live.Object.UID() {
				continue
			}
			var ignored []string
			for _, field := range attributes.List("ignore_fields") {
				ignored = append(ignored, field.(string))
			}
			body, _ := manifest.Parse("yaml_body", attributes.Str("yaml_body"))
			written := body.Documents[0].Object.WithMetadata("namespace", live.Object.Ref().Namespace)
			if checked++; Fingerprint(written, live.Object, ignored) != attributes["yaml_incluster"] {
				t.Errorf("the fingerprint of %s differs", live.Object.Ref())
			}
		}
	}
	if checked != 7 {
		t.Errorf("%d objects were checked", checked)
	}
}
