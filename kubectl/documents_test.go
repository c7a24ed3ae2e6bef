package kubectl_test

import (
	"os"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func data(kind, name string, arguments ...string) string {
	return strings.Replace(block(kind, name, arguments...), "resource", "data", 1)
}

func TestCoreDocumentsMatchGavinbunney(t *testing.T) {
	e := newEnv(t)
	e.must(os.CopyFS(e.Dir, os.DirFS("testdata/compat/documents")))
	e.config(e.read("testdata/compat/documents/main.tf"))
	e.apply().lacks("Warning")
	for name, want := range e.decode(e.read("testdata/compat/documents/outputs.json")) {
		e.equal(e.output(name), manifest.Text(want))
	}
	e.equal(keys(e.state("kustomize").Map("manifests")), "/api/v1/namespaces/shop/configmaps/dev-settings-t82mkhg8fd /api/v1/namespaces/shop/serviceaccounts/dev-app")
	e.planIsEmpty()
}

// gavinbunney 1.19.0 keys a document by its selfLink, and spells out numbers up to 2^64.
func TestManifestsOfExportedDocuments(t *testing.T) {
	e := newEnv(t)
	e.config(data("kubectl_file_documents", "d", "content = "+heredoc(
		"{apiVersion: v1, kind: A, metadata: {name: a, selfLink: /x/y}, spec: {c: 12345678901234567890, l: 1e21}}")))
	e.apply()
	e.equal(e.state("d")["manifests"], `{"/x/y":"apiVersion: v1\nkind: A\nmetadata:\n  name: a\n  selfLink: /x/y\nspec:\n  c: 12345678901234567000\n  l: 1e+21\n"}`)
}

func TestPatternsAndWarnings(t *testing.T) {
	e := newEnv(t)
	e.write("m/top.yaml", configMap("top", "a: '${literal}'"))
	e.write("m/a/one.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\ndata:\n  script: |\n    echo\n")
	e.write("m/a/b/two.yaml", configMap("two", ""))
	e.config(data("kubectl_filename_list", "level", `pattern = "m/**/*.yaml"`),
		data("kubectl_path_documents", "deep", `pattern = "m/**/*.yaml"`, "recursive = true", "disable_template = true"),
		data("kubectl_path_documents", "none", `pattern = "m/*.yml"`))
	e.apply().has(`Nothing matches "m/*.yml"`).lacks("trims") // nothing writes the document
	e.equal(e.state("level")["matches"], `["m/a/one.yaml"]`)
	e.equal(len(e.state("deep").List("documents")), "3")
	output{e, e.state("deep").Str("manifests", "/api/v1/configmaps/one")}.has("script: | echo")

	e.write("m/a/b/bad.yaml", configMap("fine", "")+"\n---\na: b\n\tc: d\n")
	e.write("k/kustomization.yaml", "resources: [../m/top.yaml]")
	e.config(data("kubectl_path_documents", "template", `pattern = "m/top.yaml"`), data("kubectl_path_documents", "syntax", `pattern = "m/a/b/*"`),
		data("kubectl_file_documents", "twice", "content = "+heredoc(configMap("a", "")+"\n---\n"+configMap("a", ""))),
		data("kubectl_kustomize_documents", "outside", `target = "k"`))
	e.planFails("m/top.yaml, line 1: Unknown variable", "disable_template", "m/a/b/bad.yaml, line 4: invalid YAML",
		"content, line 3: duplicate ConfigMap $NS/a, first seen at content, line 1", "k cannot be built")

	e.config(data("kubectl_kustomize_documents", "outside", `target = "k"`, `load_restrictor = "none"`, "add_managed_by_label = true"))
	e.apply()
	output{e, manifest.Text(e.state("outside")["documents"])}.has("app.kubernetes.io/managed-by")
}

func TestCoreManifestDataSource(t *testing.T) {
	e := newEnv(t)
	lookup := func(name string, more ...string) string {
		return data("kubectl_manifest", name, append(more, `api_version = "$NS.example.com/v1"`, `kind = "Widget"`, `name = "w"`, `namespace = "$NS"`)...)
	}
	e.config(lookup("now"), lookup("brief", "wait_for {}", timeout("read", "4s")))
	e.planFails("the cluster has no kind Widget", "timed out after 4s waiting for it to exist")

	e.config(lookup("exists", "wait_for {}"), lookup("ready", waitField("wait_for", "status.phase", "Up"), `fields = { size = "spec.size", spec = "spec", tls = "spec.tls\\.crt" }`))
	apply := e.start("apply")
	apply.holds()
	e.create(widgetCRD, widget("w", "size: 2000000000, tls.crt: x"))
	e.setStatus("Widget/w", "{phase: Up}")
	apply.succeeds()
	e.equal(e.state("ready")["results"], `{"size":"2000000000","spec":"{\"size\":2000000000,\"tls.crt\":\"x\"}","tls":"x"}`)
	e.equal(e.decode(e.state("exists").Str("json")).UID(), e.state("ready").Str("uid"))
	e.equal(e.state("exists")["id"], "$NS.example.com/v1/$NS/Widget/w")

	e.config(lookup("typo", `fields = { x = "spec.sise" }`))
	e.planFails(`fields["x"]: the path spec.sise was not found`)
}

func TestFunctions(t *testing.T) {
	e := newEnv(t)
	e.write("app.yaml", configMap("c", "a: x")+"\n---\n# nothing\n---\n"+workload("Deployment", "d", "app, args: null", "replicas: 0, minReadySeconds: 0.0"))
	e.config(unknown("before", `"x"`), "module \"app\" {\nsource = \"./app\"\ndepends_on = [terraform_data.before]\n}",
		`output "decoded" { value = provider::kubectl::decode_documents("a: [0.1, yes, null, {b: c}]\n---\nd: {}") }`)
	e.write("app/main.tf", testcluster.Requirements+
		block("kubectl_manifest", "each", `for_each = provider::kubectl::split_documents(file("app.yaml"))`, "yaml_body = each.value"))
	e.terraform("get")
	e.apply().has(`each["ConfigMap/$NS/c"]`, `each["Deployment.apps/$NS/d"]`)
	e.exist("ConfigMap/c", "Deployment/d")
	e.equal(e.output("decoded"), `[{"a":[0.1,true,null,{"b":"c"}]},{"d":{}}]`)

	e.write("app.yaml", configMap("c", "")+"\n---\n"+configMap("c", ""))
	e.planFails("text, line 3: duplicate ConfigMap $NS/c")
}
