package kubectl_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func TestKustomizeFunction(t *testing.T) {
	e := newEnv(t)
	e.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: upstream}, data: {a: x}, immutable: no}")
	config := func(kustomization string) {
		e.write("k.yaml", kustomization)
		e.config(block("kubectl_manifest", "each", `for_each = provider::kubectl::split_documents(provider::kubectl::kustomize(file("app.yaml"), file("k.yaml")))`, "yaml_body = each.value"))
	}
	config("namespace: $NS\npatches:\n- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: upstream}, data: {b: z}}'\n- patch: '{apiVersion: v1, kind: Service, metadata: {name: none}}'")
	e.apply()
	e.equal(e.get("ConfigMap/c")["data"], `{"a":"x","b":"z"}`)
	e.planIsEmpty()

	config("patches: [{path: patch.yaml}]")
	e.planFails("kustomization: patches refers to a file or a URL", "in place of path")
}

func TestKustomizeDocumentsFromAServer(t *testing.T) {
	e := newEnv(t)
	var hung atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/c.yaml" {
			_, _ = w.Write([]byte(e.expand(configMap("c", ""))))
			return
		}
		hung.Store(true)
		<-r.Context().Done()
	}))
	e.Cleanup(server.Close)
	config := func(file string, more ...string) {
		e.write("k/kustomization.yaml", "resources: ['"+strings.Replace(server.URL, "//", "//me:hunter2@", 1)+file+"']")
		e.config(data("kubectl_kustomize_documents", "k", append(more, `target = "k"`, "add_managed_by_label = true")...),
			block("kubectl_manifest", "c", "yaml_body = data.kubectl_kustomize_documents.k.documents[0]"))
	}
	config("/c.yaml")
	e.apply()
	e.equal(e.get("ConfigMap/c").Map("metadata", "labels"), `{"app.kubernetes.io/managed-by":"kustomize-v5"}`)

	config("/hangs.yaml")
	plan := e.start("plan")
	plan.until("it asked", hung.Load)
	e.must(plan.command.Process.Signal(os.Interrupt))
	plan.fails().lacks("hunter2")

	config("/hangs.yaml", timeout("read", "1s"))
	e.planFails("k cannot be built: kustomize did not finish within 1s").lacks("hunter2")
}
