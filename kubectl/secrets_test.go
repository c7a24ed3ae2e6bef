package kubectl_test

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// canary is 12 bytes long and starts each secret, so its base64 starts theirs.
const canary = "CANARYsecret"

// expectNoCanary searches every file of a tree.
func (e *env) expectNoCanary(tree fs.FS, root string) {
	e.Helper()
	e.must(fs.WalkDir(tree, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		for _, spelling := range []string{canary, base64.StdEncoding.EncodeToString([]byte(canary))} {
			if at := strings.Index(string(content), spelling); at >= 0 {
				e.Fatalf("%s holds a secret: %s", path, content[max(0, at-400):min(len(content), at+100)])
			}
		}
		return err
	}))
}

func TestNoSecretLeaks(t *testing.T) {
	e := newEnv(t)
	e.Env = append(e.Env, "TF_LOG=TRACE", "TF_LOG_PATH="+filepath.Join(e.Dir, "seen", "trace.log"))
	e.write("seen/trace.log", "")
	record := func(o output) { e.write(fmt.Sprintf("seen/%s.txt", manifest.Digest(o.text)), o.text) }
	e.create(widgetCRD, object("Secret", "imported", "stringData: {p: CANARYsecret1}"), configMap("imported", "p: CANARYsecret2"), object("Secret", "patched", "stringData: {p: CANARYsecret3}"))
	const env = `sensitive_fields = ["spec.template.spec.containers.*.env.*.value"]`
	secret := func(name, value string) string {
		return object("Secret", name, "stringData: {p: "+value+"}, data: {q: "+base64.StdEncoding.EncodeToString([]byte(value))+"}")
	}
	good := func(value string) {
		e.config(resource("secret", secret("s", value), `fields = { p = "data.p", all = "data", metadata = "metadata" }`, `sensitive_fields = ["type"]`),
			resource("env", workload("Deployment", "d", "app, env: [{name: P, value: "+value+"}]", "replicas: 0"), env, `fields = { spec = "spec", a = "metadata.annotations" }`),
			resource("dotted", configMap("c", "tls.key: "+value), `sensitive_fields = ["data.tls.key"]`),
			bundle(secret("bundled", value)), patch("patched", secret("patched", value)),
			resource("secret_import", object("Secret", "imported", "stringData: {p: CANARYsecret1}")),
			resource("map_import", configMap("imported", "p: CANARYsecret2"), `sensitive_fields = ["data"]`),
			"import {\nto = kubectl_manifest.secret_import\nid = \"v1//Secret//imported//$NS\"\n}", "import {\nto = kubectl_manifest.map_import\nid = \"v1//ConfigMap//imported//$NS\"\n}",
			`output "results" { value = [kubectl_manifest.secret.results, kubectl_manifest.env.results] }`)
	}
	good("CANARYsecret4")
	record(e.apply().has("is sensitive, so results"))
	for _, name := range []string{"Secret/s", "Secret/bundled", "Secret/patched"} {
		e.patch(name, "stringData: {p: CANARYsecret5}")
	}
	e.patch("ConfigMap/c", "data: {tls.key: CANARYsecret6}")
	e.patch("Deployment/d", `[{op: replace, path: /spec/template/spec/containers/0/env, value: [{name: FIRST}, {name: P, value: CANARYsecret7}]}]`)
	good("CANARYsecret8")
	record(e.plan().has(`data["tls.key"]: want (sensitive value)`, "env[name=P].value: want (sensitive value)"))
	record(e.destroy())

	e.config(resource("anchor", "kind: Secret\nstringData:\n  p: *CANARYsecret"), resource("tag", "kind: Secret\nstringData:\n  p: !!int CANARYsecret"),
		resource("key", "kind: Secret\nstringData:\n  p: {{CANARYsecret}}"), resource("quote", "kind: Secret\nstringData:\n  p: \"CANARYsecret"), resource("scalar", "CANARYsecret"))
	record(e.planFails("alias with no anchor", "!!tag", "placeholders", "invalid YAML", "not a map"))

	e.write("template.yaml", "a: ${base64decode(token)}")
	e.config(data("kubectl_path_documents", "t", `pattern = "template.yaml"`, `sensitive_vars = { token = "CANARYsecret!" }`))
	record(e.planFails("template.yaml, line 1"))

	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/widgets") {
			w.Header().Set("Warning", `299 - "a webhook saw CANARYsecret9"`)
		}
		next.ServeHTTP(w, r)
	})
	e.config(resource("invalid", object("Service", "s", "spec: {externalName: CANARYsecret_, type: ExternalName}"), `sensitive_fields = ["spec.externalName"]`),
		resource("typed", object("Secret", "typed", "stringData: {p: [CANARYsecret]}"), ssa),
		resource("waited", secret("waited", "CANARYsecret0"), waitField("wait_for", "data.p", "other"), timeout("create", "4s")),
		resource("echo", widget("w", "token: CANARYsecret9"), `sensitive_fields = ["spec.token"]`, waitCondition("fail_on", "Failed"), waitCondition("wait_for", "Ready")))
	apply := e.start("apply")
	apply.until("the widget existed", func() bool { return e.get("Widget/w") != nil })
	e.setStatus("Widget/w", "{conditions: [{type: Failed, status: 'True', message: cannot log in with CANARYsecret9}]}")
	record(apply.fails("spec.externalName: Invalid value", `Last seen: data.p is "(sensitive value)"`, "cannot log in with (sensitive value)", "a webhook saw (sensitive value)"))

	output{e, e.read(filepath.Join(e.Dir, "seen", "trace.log"))}.has("tf_rpc=ApplyResourceChange")
	e.expectNoCanary(os.DirFS(e.Dir), "seen")
	e.expectNoCanary(os.DirFS(e.Dir), ".home")
}

func TestBundleMasksASecretThatLeavesWithItsMask(t *testing.T) {
	e := newEnv(t)
	e.config(bundleWith(`sensitive_fields = ["data.p"]`, configMap("c", "p: CANARYsecret, q: x")))
	e.apply()
	e.config(bundle(configMap("c", "q: x")))
	e.plan().has("data.p: (sensitive value) -> (absent)").lacks(canary)
}

func TestOverlayOfAFailedWriteStaysMasked(t *testing.T) {
	e := newEnv(t)
	body := configMap("c", "p: placeholder")
	e.config(resource("c", body))
	e.apply()
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) {
			testcluster.LoseReply(w, r, next)
		}
		next.ServeHTTP(w, r)
	})
	e.config(provider("apply_retry_count = 0"), resource("c", body, `yaml_overlay_wo = "data: {p: CANARYsecret}"`))
	e.applyFails("cannot reach the cluster")
	e.equal(e.get("ConfigMap/c").Str("data", "p"), canary)
	e.connect(shared.URL)
	e.apply().has("data.p: want (sensitive value)").lacks(canary)
}

func TestOverlayStaysOutOfState(t *testing.T) {
	for name, mode := range map[string]string{"client-side": "", "server-side": ssa} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.Env = append(e.Env, "TF_LOG=TRACE", "TF_LOG_PATH="+filepath.Join(e.Dir, "trace.log"))
			e.create(object("Secret", "source", "stringData: {p: CANARYsecret1}"))
			config := func(version, image, key string) {
				const value = "${base64decode(ephemeral.kubectl_manifest.source.results.p)}"
				e.config(`ephemeral "kubectl_manifest" "source" {
					api_version = "v1"
					kind        = "Secret"
					name        = "source"
					namespace   = "$NS"
					fields      = { p = "data.p" }
					wait_for {}
					timeouts { open = "1m" }
				}`,
					resource("secret", object("Secret", "s", "stringData: {user: "+image+"}"), mode, "yaml_overlay_wo_version = "+version, `yaml_overlay_wo = "stringData: {`+key+`: `+value+`}"`),
					resource("env", workload("Deployment", "d", image, "replicas: 0"), mode, "yaml_overlay_wo_version = "+version, `fields = { all = "spec", image = "spec.template.spec.containers[name=main].image" }`,
						`yaml_overlay_wo = "spec: {template: {spec: {containers: [{name: main, env: [{name: `+key+`, value: `+value+`}]}]}}}"`))
			}
			expect := func(image, key, value string) {
				t.Helper()
				secret, deployment := e.get("Secret/s"), e.get("Deployment/d")
				container := deployment.Maps("spec", "template", "spec", "containers")[0]
				e.equal([]any{container["image"], container["env"], keys(secret.Map("data")), secret.Str("data", key)},
					fmt.Sprintf(`[%q,[{"name":%q,"value":%q}],"%[2]s user",%[4]q]`, image, key, value, base64.StdEncoding.EncodeToString([]byte(value))))
				e.equal(e.state("env").Str("results", "image"), image)
				e.write("annotations", manifest.Text([]any{secret["metadata"], deployment["metadata"]}))
				e.expectNoCanary(os.DirFS(e.Dir), ".")
			}
			config("1", "one", "A")
			e.apply()
			expect("one", "A", "CANARYsecret1")

			e.patch("Secret/source", "stringData: {p: CANARYsecret2}")
			e.planIsEmpty()
			config("1", "two", "A")
			e.apply()
			expect("two", "A", "CANARYsecret1")

			config("2", "two", "B")
			e.plan("-out=plan.zip")
			plan, err := zip.OpenReader(filepath.Join(e.Dir, "plan.zip"))
			e.must(err)
			defer plan.Close()
			e.expectNoCanary(plan, ".")
			e.apply("plan.zip")
			expect("two", "B", "CANARYsecret2")

			e.patch("Secret/s", "data: {B: null}")
			e.apply().plans("secret updated")
			expect("two", "B", "CANARYsecret2")
			e.planIsEmpty()

			e.config(resource("secret", object("Secret", "s", ""), `yaml_overlay_wo = "metadata: {name: other}"`))
			e.planFails("yaml_overlay_wo: it may not change metadata.name")
		})
	}
}
