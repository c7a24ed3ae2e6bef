package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func listOf(name, kind, limit string, arguments ...string) string {
	return fmt.Sprintf("list \"kubectl_manifest\" %q {\nprovider = kubectl\ninclude_resource = true\nlimit = %s\nconfig {\napi_version = \"v1\"\nkind = %q\n%s\n}\n}\n", name, limit, kind, strings.Join(arguments, "\n"))
}

// fillIn gives the generated resources their yaml_body, in order.
func (e *env) fillIn(bodies ...string) {
	text := e.read(filepath.Join(e.Dir, "generated.tf"))
	for _, body := range bodies {
		before, after, _ := strings.Cut(text, "null # sensitive")
		text = before + heredoc(body) + after
	}
	e.write("generated.tf", text)
}

func TestGeneratedConfigurationApplies(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("c", "a: x"))
	uid := e.get("ConfigMap/c").UID()
	e.config("import {\nto = kubectl_manifest.c\nid = \"apiVersion=v1,kind=ConfigMap,namespace=$NS,name=c\"\n}")
	e.start("plan", "-generate-config-out=generated.tf").fails("yaml_body")
	e.fillIn(configMap("c", "a: x"))
	e.apply().has("1 imported, 0 added, 1 changed, 0 destroyed")
	e.equal(e.get("ConfigMap/c").UID(), uid)
	e.planIsEmpty()
}

func TestQuery(t *testing.T) {
	e := newEnv(t)
	mine := func(text string) string { return labelled(text, "test: $NS") }
	objects := []string{mine(configMap("a", "a: x")), mine(configMap("b", "")), mine(configMap("c", "")), mine(object("Secret", "s", "stringData: {p: hunter2}"))}
	e.create(append(objects, configMap("unlabelled", ""))...)
	e.patch("Secret/s", "metadata: {annotations: {copy: hunter2}}")
	var pages atomic.Int32
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/configmaps") && query.Has("limit") {
			pages.Add(1)
			query.Set("limit", "1") // a server may return fewer than it is asked for
			r.URL.RawQuery = query.Encode()
		}
		next.ServeHTTP(w, r)
	})
	const selector, namespace = `label_selector = "test=$NS"`, `namespace = "$NS"`
	e.config()
	e.write("find.tfquery.hcl", listOf("some", "ConfigMap", "2", namespace, selector)+listOf("secret", "Secret", "1", selector)+
		listOf("namespace", "Namespace", "5", namespace, `label_selector = "kubernetes.io/metadata.name=$NS"`))
	e.terraform("query", "-json").has(`"ConfigMap/$NS/a"`, `"ConfigMap/$NS/b"`, `"Secret/$NS/s"`, `"Namespace/$NS"`, "More than 2 objects of the kind ConfigMap").
		lacks("ConfigMap/$NS/c", "unlabelled", "hunter2", "aHVudGVyMg", "kind Secret")
	e.equal(int(pages.Load()), "3")

	e.write("find.tfquery.hcl", listOf("kind", "Nothing", "1")+listOf("selector", "Secret", "1", `label_selector = "a b"`)+listOf("path", "Secret", "1", `namespace = "a/b"`))
	e.start("query").fails("the cluster has no kind Nothing", "label_selector: unable to parse", `the namespace "a/b" is not allowed`)

	e.write("find.tfquery.hcl", listOf("all", "ConfigMap", "100", selector))
	e.terraform("query", "-generate-config-out=generated.tf").lacks("Warning")
	e.must(os.Remove(filepath.Join(e.Dir, "find.tfquery.hcl")))
	e.fillIn(objects[:3]...)
	e.apply().has("3 imported, 0 added, 3 changed, 0 destroyed")
	e.planIsEmpty()
}
