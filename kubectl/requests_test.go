package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func manyConfigMaps(count int, value string) string {
	return resource("many", configMap("m${count.index}", "a: "+value), fmt.Sprint("count = ", count))
}

func TestRequestsPerObject(t *testing.T) {
	e := newEnv(t)
	const n, discovery = 20, 1
	expect := func(gets, changes, total int) {
		t.Helper()
		sent := e.requests()
		e.expectRequests(sent, "get", "/configmaps/", gets)
		e.expectRequests(sent, writes, "", changes)
		e.expectRequests(sent, "", "", total)
	}
	e.config(manyConfigMaps(n, "one"))
	e.apply()
	expect(n, n, 2*n+discovery)
	e.planIsEmpty()
	expect(n, 0, n+discovery)
	e.config(manyConfigMaps(n, "two"))
	e.apply("-refresh=false")
	expect(n, n, 2*n+discovery)
	e.terraform("destroy", "-refresh=false")
	expect(0, n, n+discovery)
}

func TestCRDsAreListedOnceAndOnlyOnAMiss(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.config(resource("w", widget("w${count.index}", ""), "count = 12"))
	e.apply()
	e.requests()
	e.planIsEmpty()
	e.expectRequests(e.requests(), "", "", 12+1)

	e.remove(widgetCRDName)
	e.eventually("the CRD is gone", func() bool { return e.get(widgetCRDName) == nil })
	e.plan().has("12 to add")
	e.expectRequests(e.requests(), "list", "customresourcedefinitions", 1)

	e.limitTo(`[{apiGroups: ["*"], resources: [widgets], verbs: ["*"]}]`)
	e.plan().has("12 to add")
}

func TestMissingKindsAndPermissionsAreExplained(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.config(provider("apply_retry_count = 0"),
		resource("case", strings.Replace(configMap("a", ""), "ConfigMap", "Configmap", 1)),
		resource("group", "{apiVersion: v1, kind: Deployment, metadata: {name: a}}"),
		resource("kind", strings.Replace(widget("b", ""), "Widget", "Gadget", 1)),
		resource("version", strings.Replace(widget("c", ""), "/v1", "/v9", 1)),
		resource("namespace", configMap("d", ""), `override_namespace = "$NS-none"`))
	e.applyFails("did you mean ConfigMap?", "did you mean apps/v1?", "the cluster has no kind Gadget in $NS.example.com/v1", "add depends_on", "kubectl_bundle",
		"does not serve Widget in $NS.example.com/v9", "Change apiVersion to $NS.example.com/v2", `the namespace "$NS-none" does not exist`)

	e.limitTo(`[]`)
	e.config(resource("m", configMap("m", "")))
	e.applyFails(`cannot get resource "configmaps"`, "Grant that permission")
	e.expectRequests(e.requests(), "", "configmaps", 1)

	e.config(provider("apply_retry_count = 2"), resource("m", configMap("m", "")))
	apply := e.start("apply")
	apply.until("it was refused", func() bool { return e.requests().count("", "configmaps") > 0 })
	e.patch("Role/"+e.user.Name, `rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`)
	apply.succeeds()
}

func TestMissingNamespaceIsAwaited(t *testing.T) {
	e := newEnv(t)
	e.config(resource("m", configMap("m", ""), `override_namespace = "$NS-late"`))
	apply := e.start("apply")
	apply.until("it tried", func() bool { return e.requests().count("create", "") > 0 })
	apply.holds()
	e.create(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS-late}}`)
	apply.succeeds()
}

func TestUnderFaults(t *testing.T) {
	e := newEnv(t)
	var injected atomic.Int64
	e.intercept(testcluster.Faults(1, 0.2, &injected))
	var bundled []string
	for i := range 20 {
		bundled = append(bundled, object("Secret", fmt.Sprint("b", i), "stringData: {a: x}"))
	}
	agree := func(want int) {
		t.Helper()
		inState := map[string]string{}
		for _, instance := range e.instances("many") {
			inState[instance.Str("attributes", "name")] = instance.Str("attributes", "uid")
		}
		live := e.list("ConfigMap")
		for _, object := range live {
			e.equal(inState[object.GetName()], string(object.GetUID()))
		}
		e.equal([]int{len(inState), len(live), len(e.list("Secret")) * 5, len(e.state("bundle").Map("objects")) * 5}, fmt.Sprintf("[%[1]d,%[1]d,%[1]d,%[1]d]", want))
	}
	e.config(strings.Replace(manyConfigMaps(100, "x"), "count =", "adopt_existing = false\nwait = true\ncount =", 1), bundle(bundled...))
	e.apply().lacks("Warning")
	agree(100)
	e.planIsEmpty()
	e.destroy().lacks("Warning")
	agree(0)
	if injected.Load() < 50 {
		t.Errorf("only %d faults were injected", injected.Load())
	}
}

// killProvider ends the provider that a run of the CLI started.
func (r *run) killProvider() {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", r.command.Process.Pid))
	killed := 0
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed++
			}
		}
	}
	if killed == 0 {
		r.e.Fatal("the CLI has no provider process")
	}
}

func TestApplyConvergesAfterAKill(t *testing.T) {
	e := newEnv(t)
	var written atomic.Int32
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && written.Add(1) > 10 { // these land, but the provider never hears of it
			next.ServeHTTP(discard{w}, r)
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	e.config(manyConfigMaps(30, "x"))
	apply := e.start("apply")
	apply.until("20 objects existed", func() bool { return len(e.list("ConfigMap")) >= 20 })
	apply.killProvider()
	if err := <-apply.done; err == nil {
		t.Fatal("the apply survived")
	}
	e.connect(shared.URL)
	e.apply()
	e.equal([]int{len(e.instances("many")), len(e.list("ConfigMap"))}, "[30,30]")
	e.planIsEmpty()
}

type discard struct{ http.ResponseWriter }

func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }
