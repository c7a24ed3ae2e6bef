package kubectl_test

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// subject is a resource type that writes objects.
type subject struct {
	name string
	// declare returns the resource with a label, for one object.
	declare func(e *env, label, body string, arguments ...string) string
	// awaits returns the argument that waits for a field.
	awaits func(key, value string) string
	// partial is set if it only changes fields of an object that is there.
	partial bool
}

func awaitsField(key, value string) string { return waitField("wait_for", key, value) }

func awaitsByRule(key, value string) string { return rule("**", awaitsField(key, value)) }

var subjects = []subject{
	{"manifest", func(_ *env, label, body string, arguments ...string) string {
		return resource(label, body, arguments...)
	}, awaitsField, false},
	{"bundle", func(_ *env, label, body string, arguments ...string) string {
		return namedBundle(label, strings.Join(arguments, "\n"), body)
	}, awaitsByRule, false},
	{"chart", func(e *env, label, body string, arguments ...string) string {
		e.writeChart("1.0.0", body)
		return block("kubectl_chart", label, append([]string{`name = "app"`, `namespace = "$NS"`, `chart = "./app"`}, arguments...)...)
	}, awaitsByRule, false},
	{"patch", func(_ *env, label, body string, arguments ...string) string { return patch(label, body, arguments...) }, awaitsField, true},
}

// scenario is a subject in a workspace of its own.
type scenario struct {
	*env
	subject
}

func (s scenario) use(body string, arguments ...string) {
	s.config(s.declare(s.env, "it", body, arguments...))
}

// begin applies a ConfigMap, which for a patch somebody else has made.
func (s scenario) begin(fields string, arguments ...string) {
	s.Helper()
	if s.partial {
		s.create(configMap("c", "a: original"))
	}
	s.use(object("ConfigMap", "c", fields), arguments...)
	s.apply()
}

func (s scenario) holds(want string) { s.Helper(); s.equal(s.get("ConfigMap/c")["data"], want) }

// end destroys, which must leave what was there before.
func (s scenario) end() {
	s.Helper()
	if s.destroy(); s.partial {
		s.holds(`{"a":"original"}`)
	} else {
		s.absent("ConfigMap/c")
	}
}

var scenarios = map[string]func(s scenario){
	"create, edit, drift and destroy": func(s scenario) {
		s.begin("data: {a: one, b: one}")
		s.planIsEmpty()
		s.use(configMap("c", "a: two"))
		s.apply().plans("it updated").lacks("Warning")
		s.holds(`{"a":"two"}`)
		s.patch("ConfigMap/c", "data: {a: theirs}")
		if !s.partial {
			s.use(configMap("c", "a: two"), "force_conflicts = true")
		}
		s.apply().has(`data.a: want "two", live "theirs"`)
		s.holds(`{"a":"two"}`)
		s.end()
	},
	"adopt, and deleted outside": func(s scenario) {
		s.create(configMap("c", "theirs: x"))
		uid := s.get("ConfigMap/c").UID()
		s.use(configMap("c", "a: one"))
		s.apply()
		s.equal(s.get("ConfigMap/c").UID(), uid)
		s.holds(`{"a":"one","theirs":"x"}`)
		if s.remove("ConfigMap/c"); s.partial {
			s.create(configMap("c", ""))
		}
		s.apply()
		s.holds(`{"a":"one"}`)
		s.planIsEmpty()
	},
	"immutable change of a field that another manager owns too": func(s scenario) {
		s.begin("immutable: true, data: {a: one}")
		s.applyAs("second", configMap("c", "a: one"))
		if s.use(object("ConfigMap", "c", "immutable: true, data: {a: two}")); s.partial {
			s.applyFails("data cannot be changed", "Only the object's owner")
			return
		}
		s.config(provider("dry_run_on_plan = true"), s.declare(s.env, "it", object("ConfigMap", "c", "immutable: true, data: {a: two}"), ssa, "replace_on_immutable_change = true"))
		s.apply().has("be replaced").lacks("will fail")
		s.holds(`{"a":"two"}`)
		s.planIsEmpty()
	},
	"a failed write keeps its mask": func(s scenario) {
		s.begin("data: {a: one, token: "+canary+"}", `sensitive_fields = ["data.token"]`)
		s.use(configMap("c", "a: one, not valid: x"))
		s.applyFails("not valid").lacks(canary)
		s.applyFails("not valid").lacks(canary)
		// The value outlasts the argument that hid it.
		s.use(configMap("c", "a: two, token: "+canary))
		s.apply().lacks(canary)
		s.use(configMap("c", "a: two"))
		s.apply().lacks(canary)
		s.holds(`{"a":"two"}`)
		s.end()
	},
	"a new wait is awaited, and a failed one again": func(s scenario) {
		s.begin("data: {a: one}")
		s.use(configMap("c", "a: one"), s.awaits("metadata.labels.go", "now"), timeout("update", "2s"))
		s.requests()
		s.applyFails("timed out after 2s waiting for metadata.labels.go")
		s.patch("ConfigMap/c", "metadata: {labels: {go: now}}")
		s.use(configMap("c", "a: one"), s.awaits("metadata.labels.go", "now"))
		s.apply().plans("it updated")
		s.expectRequests(s.requests(), writes, "", 0)
		s.planIsEmpty()
	},
	"an expired Job runs again only for its own change": func(s scenario) {
		expiring := job("j", "app", "ttlSecondsAfterFinished: 0")
		if s.partial {
			s.Skip("a patch runs no Job")
		}
		s.use(expiring)
		s.apply()
		s.eventually("the Job has expired", func() bool { return s.get("Job/j") == nil })
		s.use(expiring, `ignore_fields = ["spec.parallelism"]`)
		s.requests()
		s.apply().plans("it updated")
		s.expectRequests(s.requests(), writes, "", 0)
		s.use(job("j", "other", "ttlSecondsAfterFinished: 0"))
		s.apply()
		s.expectRequests(s.requests(), "create delete patch", "/jobs", map[bool]int{true: 1, false: 2}[s.name == "manifest"]) // a bundle's dry run too
	},
	"rename": func(s scenario) {
		s.begin("data: {a: one}")
		uid := s.get("ConfigMap/c").UID()
		s.config(s.declare(s.env, "renamed", configMap("c", "a: two")))
		s.apply()
		s.holds(`{"a":"two"}`)
		s.equal(s.get("ConfigMap/c").UID(), uid)
		s.planIsEmpty()
		s.end()
	},
	"Ctrl-C while a write is in flight": func(s scenario) {
		if s.partial {
			s.create(configMap("c", "a: original"))
		}
		s.use(configMap("c", "a: one"))
		s.interruptAtWrite(1)
		s.holds(`{"a":"one"}`)
		if s.partial {
			s.apply()
		}
		s.end()
	},
}

func TestCoreScenarios(t *testing.T) {
	t.Parallel()
	for _, subject := range subjects {
		for name, run := range scenarios {
			t.Run(subject.name+"/"+name, func(t *testing.T) { run(scenario{newEnv(t), subject}) })
		}
	}
}

// interruptAtWrite applies, and presses Ctrl-C when the nth write has landed, and
// before its reply. It reports whether there were so many.
func (e *env) interruptAtWrite(n int32, args ...string) (output, bool) {
	e.Helper()
	landed := make(chan struct{}, 100)
	var sent atomic.Int32
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !isWrite(r) || r.URL.Query().Has("dryRun") || sent.Add(1) < n {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(discard{w}, r)
		landed <- struct{}{}
		<-r.Context().Done()
	})
	defer e.connect(shared.URL)
	apply := e.start(append([]string{"apply"}, args...)...)
	select {
	case <-landed:
		e.must(apply.command.Process.Signal(os.Interrupt))
		return apply.fails(), true
	case err := <-apply.done:
		apply.done <- err
		return apply.succeeds(), false
	}
}

func TestRenamedPatchGivesBackTheOriginal(t *testing.T) {
	e := newEnv(t)
	e.create(object("Secret", "s", "stringData: {a: "+canary+"}"))
	original := manifest.Text(e.get("Secret/s")["data"])
	body := object("Secret", "s", "stringData: {a: patched}")
	// Terraform destroys the old patch only once what depended on it has been updated.
	user := func(of string) string {
		return block("terraform_data", "user", "input = kubectl_patch."+of+".uid", "triggers_replace = 1")
	}
	e.config(patch("old", body, "lifecycle { create_before_destroy = true }"), user("old"))
	e.apply()
	e.config(patch("new", body), user("new"))
	e.apply()
	renamed := e.get("Secret/s")
	e.equal(renamed["data"], `{"a":"cGF0Y2hlZA=="}`)
	output{e, manifest.Text(renamed["metadata"])}.has("terraform-provider-kubectl/undo-").lacks(canary, strings.Trim(original, `{}"a:=`))
	e.planIsEmpty()
	e.destroy()
	e.equal([]any{e.get("Secret/s")["data"], e.get("Secret/s").Field("metadata", "annotations")}, "["+original+",null]")
}

func TestDestroyedPatchOwnsNothing(t *testing.T) {
	e := newEnv(t)
	owner := func(value string) {
		t.Helper()
		object, client := e.parse(configMap("c", "a: "+value))
		_, err := client.Apply(e.Context(), "c", object, metav1.ApplyOptions{FieldManager: "owner"})
		e.must(err)
	}
	owner("original")
	e.config(patch("p", configMap("c", "a: patched, b: added")))
	e.apply()
	e.destroy()
	output{e, manifest.Text(e.get("ConfigMap/c")["metadata"])}.has(`{"f:data":{"f:a":{}}},"manager":"owner"`).lacks("-patch")
	owner("next")
}

func TestTurningOnTheRolloutWaitWaits(t *testing.T) {
	e := newEnv(t)
	stuck := workload("Deployment", "d", testcluster.ImageMissing, "")
	e.config(bundleWith("wait_for_rollout = false", stuck))
	e.apply()
	e.config(bundleWith(timeout("update", "2s"), stuck))
	e.applyFails(`"wait for it to be ready"`, "timed out after 2s waiting for its rollout")
}

func TestImportPassesOnWarnings(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD, widget("w", ""))
	e.config(resource("w", widget("w", "")))
	e.terraform("import", "kubectl_manifest.w", e.expand("$NS.example.com/v9//Widget//w//$NS")).has("API version no longer served")
}
