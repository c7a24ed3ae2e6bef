package kubectl_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func patch(name, body string, arguments ...string) string {
	return block("kubectl_patch", name, append(arguments, "yaml_body = "+heredoc(body))...)
}

func TestCorePatch(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("auth", "changed: theirs, dropped: theirs, removed: theirs, contested: theirs, untouched: theirs"))
	e.config(patch("p", labelled(configMap("auth", "changed: ours, dropped: ours, removed: null, contested: ours, added: ours"), "patched: ours")))
	e.apply()
	e.equal(e.get("ConfigMap/auth")["data"], `{"added":"ours","changed":"ours","contested":"ours","dropped":"ours","untouched":"theirs"}`)
	e.patch("ConfigMap/auth", "data: {untouched: edited}")
	e.planIsEmpty()

	e.patch("ConfigMap/auth", "data: {changed: edited}")
	e.config(patch("p", labelled(configMap("auth", "changed: ours, removed: null, contested: ours, added: ours"), "patched: ours")))
	e.apply().has(`data.changed: want "ours", live "edited", changed by somebody`)
	e.equal(e.get("ConfigMap/auth")["data"], `{"added":"ours","changed":"ours","contested":"ours","dropped":"theirs","untouched":"edited"}`)

	e.patch("ConfigMap/auth", "data: {contested: edited}")
	e.destroy().has("somebody has changed data.contested")
	restored := e.get("ConfigMap/auth")
	e.equal([]any{restored["data"], restored.Field("metadata", "labels")}, `[{"changed":"theirs","contested":"edited","dropped":"theirs","removed":"theirs","untouched":"edited"},null]`)
}

func TestPatchOfListsSurvivesALostReply(t *testing.T) {
	e := newEnv(t)
	e.create(workload("DaemonSet", "vendor", "app, env: [{name: A, value: theirs}, {name: B, value: theirs}], args: [x]", ""))
	before := manifest.Text(e.get("DaemonSet/vendor")["spec"])
	var lost atomic.Bool
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && e.get("DaemonSet/vendor").Int("metadata", "generation") == 1 {
			lost.Store(true)
			testcluster.LoseReply(w, r, next)
		}
		next.ServeHTTP(w, r)
	})
	e.config(patch("p", object("DaemonSet", "vendor", `spec: {template: {spec: {tolerations: [{operator: Exists}], containers: [
		{name: main, args: [z], env: [{name: B, value: ours}, {name: C, value: ours}], resources: {limits: {cpu: 0.5}}},
		{name: sidecar, image: proxy, ports: [{containerPort: 80}]}]}}}`), "wait_for_rollout = true"))
	e.apply()
	patched := e.get("DaemonSet/vendor")
	containers := patched.Maps("spec", "template", "spec", "containers")
	e.equal([]any{lost.Load(), containers[0]["image"], containers[0]["env"], containers[1]["image"], patched.Int("status", "updatedNumberScheduled")},
		`[true,"app",[{"name":"A","value":"theirs"},{"name":"B","value":"ours"},{"name":"C","value":"ours"}],"proxy",3]`)
	e.planIsEmpty()
	e.destroy().lacks("Warning")
	e.equal(e.get("DaemonSet/vendor")["spec"], before)
}

func TestPatchRemovesAndRestoresASecretKey(t *testing.T) {
	e := newEnv(t)
	e.create(object("Secret", "s", "stringData: {a: x, b: x}"))
	e.config(patch("p", object("Secret", "s", "stringData: {a: null}")))
	e.apply()
	e.equal(keys(e.get("Secret/s").Map("data")), "b")
	e.destroy()
	e.equal(e.get("Secret/s")["data"], `{"a":"eA==","b":"eA=="}`)
}

func TestPatchNeverCreatesOrDeletes(t *testing.T) {
	e := newEnv(t)
	e.config(provider("apply_retry_count = 0"), patch("p", configMap("c", "a: ours")))
	e.applyFails("ConfigMap $NS/c: the object does not exist, and kubectl_patch never creates one")
	e.create(configMap("c", "a: first"))
	e.apply()

	e.remove("ConfigMap/c")
	e.create(configMap("c", "a: second"))
	e.apply().plans("p updated")
	e.create(configMap("other", ""))
	e.config(patch("p", configMap("other", "a: ours")))
	e.apply().plans("p replaced")
	e.equal(e.get("ConfigMap/c")["data"], `{"a":"second"}`)

	e.remove("ConfigMap/other")
	e.terraform("destroy", "-refresh=false")
	e.absent("ConfigMap/other")
}

func TestPatchThatCannotBeUndoneStaysInState(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("c", "a: theirs"))
	e.config(patch("p", configMap("c", "a: ours")))
	e.apply()
	e.patch("ConfigMap/c", "immutable: true")
	e.start("destroy").fails("ConfigMap $NS/c: data cannot be changed", "refuses the earlier values", "terraform state rm")
	e.equal(len(e.instances("p")), "1")
}
