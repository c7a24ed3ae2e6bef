package kubectl_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func endsInBlock(kind, name, field, label, value string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + ", namespace: $NS, labels: {l: " + label + "}}\n" + field + ":\n  password: |\n    " + value + "\n"
}

// disown takes our private state out, which leaves what another provider would have.
func (e *env) disown(names ...string) {
	state := e.stateFile()
	for _, resource := range state.Maps("resources") {
		for _, name := range names {
			if resource.Str("name") == name {
				delete(resource.Maps("instances")[0], "private")
			}
		}
	}
	e.must(e.Write("terraform.tfstate", string(manifest.JSON(state))))
}

func TestSwitchKeepsATrimmedValue(t *testing.T) {
	e := newEnv(t)
	names := []string{"kept", "replaced", "ours", "adopted"}
	config := func(chomp, label, value string) {
		var blocks []string
		for _, name := range names {
			e.write(name+".yaml", strings.Replace(endsInBlock("Secret", name, "stringData", label, value), "|", chomp, 1))
			blocks = append(blocks, data("kubectl_file_documents", "text_"+name, `content = file("`+name+`.yaml")`),
				block("kubectl_manifest", name, "for_each = data.kubectl_file_documents.text_"+name+".manifests", "yaml_body = each.value", "force_new = "+manifest.Text(name == "replaced")))
		}
		e.config(blocks...)
	}
	expect := func(want ...string) {
		t.Helper()
		for i, name := range names {
			e.equal(e.get("Secret/"+name).Str("data", "password"), base64.StdEncoding.EncodeToString([]byte(want[i])))
		}
	}
	config("|-", "a", "word") // what the other providers' manifests make of |
	e.apply()
	e.disown("kept", "replaced", "adopted")

	config("|", "a", "word")
	e.plan("-refresh=false").has("0 to add, 1 to change, 0 to destroy")
	e.apply().has("0 added, 1 changed, 0 destroyed").lacks("Warning")
	expect("word", "word", "word\n", "word")
	e.planIsEmpty()

	e.terraform("state", "rm", "kubectl_manifest.adopted") // the guide's way to the exact value
	for _, label := range []string{"b", "c"} {
		config("|", label, "word")
		e.apply().has("1 destroyed").lacks("trims")
		expect("word", "word", "word\n", "word\n")
		e.equal(e.get("Secret/kept").Str("metadata", "labels", "l"), label)
	}
	e.planIsEmpty()

	e.patch("Secret/kept", "stringData: {password: drifted}")
	e.apply().has("0 added, 1 changed")
	expect("word", "word", "word\n", "word\n")

	config("|", "c", "other")
	e.apply()
	expect("other\n", "other\n", "other\n", "other\n")
}

func TestTrimmingIsReportedWhereItIsWritten(t *testing.T) {
	e := newEnv(t)
	var blocks []string
	for name, use := range map[string]string{
		"exact":   block("kubectl_manifest", "exact", "yaml_body = one(values(data.kubectl_path_documents.exact.manifests))"),
		"trimmed": block("kubectl_manifest", "trimmed", "yaml_body = data.kubectl_path_documents.trimmed.documents[0]"),
		"bundled": block("kubectl_bundle", "bundled", `yaml_body = join("\n---\n", data.kubectl_path_documents.bundled.documents)`),
	} {
		e.write(name+".yaml", endsInBlock("ConfigMap", name, "data", "a", "word"))
		blocks = append(blocks, use, data("kubectl_path_documents", name, `pattern = "`+name+`.yaml"`))
	}
	e.config(blocks...)
	e.apply("-json").has("trimmed.yaml, line 1: documents trims ConfigMap $NS/trimmed", "bundled.yaml, line 1: documents trims").lacks("exact.yaml, line")
	e.equal(e.get("ConfigMap/exact").Str("data", "password"), "word\n")
	e.planIsEmpty().lacks("Warning")
}
