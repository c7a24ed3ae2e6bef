package kubectl_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// The garbage collector learns of a new CRD only every 30 s, and Foreground needs it.
const waitInBackground = "wait = true\ndelete_cascade = \"Background\""

func TestCoreDestroyWaitsForFinalizers(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.config(resource("w", widget("w", "")), resource("d", workload("Deployment", "d", "app", ""), "wait = true"))
	e.apply()
	e.hold("Widget/w")
	e.setStatus("Widget/w", "{conditions: [{type: Drained, status: 'False', reason: NodesRemain}]}")

	// Settings alone are stored, with no write.
	e.config(resource("w", widget("w", ""), waitInBackground), resource("d", workload("Deployment", "d", "app", ""), "wait = true"))
	e.requests()
	e.apply().plans("w updated")
	e.config(resource("w", widget("w", ""), waitInBackground, timeout("delete", "4s")), resource("d", workload("Deployment", "d", "app", ""), "wait = true"))
	e.apply().plans("w updated")
	e.expectRequests(e.requests(), writes, "", 0)

	e.start("destroy").fails("Widget $NS/w: timed out after 4s waiting for its deletion", "finalizers remain: example.com/hold", "Drained=False (NodesRemain)")
	e.equal(e.get("Widget/w").List("metadata", "finalizers"), `["example.com/hold"]`)
	e.equal(e.state("w")["name"], "w")
	e.equal(len(e.list("Pod")), "0") // wait implies Foreground

	e.write("terraform.tfstate", strings.Replace(e.read(e.Dir+"/terraform.tfstate"), `"4s"`, `"3m"`, 1))
	e.requests()
	destroy := e.start("destroy")
	destroy.watching(1)
	destroy.holds()
	e.release("Widget/w")
	destroy.succeeds()
	e.absent("Widget/w")
}

func TestReplacementIsRealWithoutWait(t *testing.T) {
	e := newEnv(t)
	e.config(resource("crd", widgetCRD), resource("w", widget("w", ""), "depends_on = [kubectl_manifest.crd]"))
	e.apply()
	for _, replaced := range [][]string{{"-replace=kubectl_manifest.w"}, {"-replace=kubectl_manifest.w", "-replace=kubectl_manifest.crd"}} {
		e.hold("Widget/w")
		widgetUID, crdUID := e.get("Widget/w").UID(), e.get(widgetCRDName).UID()
		e.requests()
		apply := e.start(append([]string{"apply"}, replaced...)...)
		apply.watching(1)
		apply.holds()
		e.release("Widget/w")
		apply.succeeds()
		e.exist("Widget/w", widgetCRDName)
		e.equal([]bool{e.get("Widget/w").UID() != widgetUID, e.get(widgetCRDName).UID() != crdUID}, fmt.Sprintf("[true,%v]", len(replaced) == 2))
	}
}

func TestDestroyOfWhatIsGoneOrForeign(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.config(resource("object", configMap("gone", ""), "wait = true"), resource("kind", widget("w", ""), "wait = true"), resource("foreign", configMap("foreign", ""), "wait = true"))
	e.apply()
	e.remove("ConfigMap/gone")
	e.remove("ConfigMap/foreign")
	e.create(configMap("foreign", ""))
	e.remove(widgetCRDName)
	e.eventually("the CRD is gone", func() bool { return e.get(widgetCRDName) == nil })
	e.plan().plans("object created", "kind created", "foreign updated")
	e.terraform("destroy", "-refresh=false").has("3 destroyed", "ConfigMap $NS/foreign was left in the cluster", "somebody deleted that and created another")
	e.exist("ConfigMap/foreign")
}

func TestRenamedAddressesLoseNothing(t *testing.T) {
	e := newEnv(t)
	config := func(prefix, shifted, value string) {
		blocks := []string{
			resource("shifted", configMap("${"+shifted+"[count.index]}", ""), "count = length("+shifted+")"),
			resource("cbd", configMap("cbd", "a: "+value), "force_new = true", "lifecycle { create_before_destroy = true }"),
		}
		for i := range 15 {
			blocks = append(blocks, resource(fmt.Sprint(prefix, i), configMap(fmt.Sprint("m", i), "")))
		}
		e.config(blocks...)
	}
	config("old", `["a", "b", "c", "d"]`, "one")
	e.apply()
	config("new", `["b", "c", "d"]`, "two")
	e.apply().has("Object not deleted")
	e.equal(len(e.list("ConfigMap")), "19")
	e.absent("ConfigMap/a")
	e.planIsEmpty()
}

func TestCorePlanWarnsOfObjectsThatChangeResources(t *testing.T) {
	const warning = "Deleted by one resource and created by another"
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}`
	e := newEnv(t)
	before := map[string]string{
		"role": resource("role", role), "map": resource("map", configMap("map", "")), "kept": resource("kept", configMap("kept", ""), "apply_only = true"),
		"bundle": bundle(configMap("a", ""), configMap("b", "")),
	}
	// planWith plans the first configuration with one of its resources changed.
	planWith := func(name string, blocks ...string) output {
		t.Helper()
		after := maps.Clone(before)
		after[name] = strings.Join(blocks, "\n")
		e.config(slices.Collect(maps.Values(after))...)
		return e.plan()
	}
	e.config(slices.Collect(maps.Values(before))...)
	e.apply()

	planWith("role", resource("renamed", role)).has(warning, "ClusterRole $NS: if Terraform runs the delete first", "moved block")
	planWith("map", resource("map", configMap("other", "")), resource("heir", configMap("map", ""))).has(warning, "ConfigMap $NS/map: if")
	planWith("bundle", strings.Replace(before["bundle"], `"bundle"`, `"renamed"`, 1)).has(warning, "ConfigMap $NS/a, ConfigMap $NS/b: if")
	planWith("bundle", bundle(configMap("a", "")), resource("b", configMap("b", ""))).has(warning, "ConfigMap $NS/b: if")

	planWith("role", resource("renamed", role), "moved {\nfrom = kubectl_manifest.role\nto = kubectl_manifest.renamed\n}").lacks(warning)
	planWith("kept", resource("renamed", configMap("kept", ""))).lacks(warning)
	planWith("map", resource("map", configMap("map", "a: x"), "force_new = true")).plans("map replaced").lacks(warning)
	planWith("map", resource("elsewhere", configMap("map", ""), `override_namespace = "default"`)).lacks(warning)
	planWith("bundle", bundleWith("prune = false", configMap("a", "")), resource("b", configMap("b", ""))).lacks(warning)
}

func TestNamespaceOutlivesItsResourceIfWrittenTo(t *testing.T) {
	e := newEnv(t)
	inner := func(value string) string {
		return resource("inner", configMap("inner", "a: "+value), `override_namespace = "$NS-own"`)
	}
	e.config(resource("ns", `{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}`, "lifecycle { create_before_destroy = true }"),
		strings.Replace(inner("one"), `"$NS-own"`, "kubectl_manifest.ns.name", 1))
	e.apply()
	e.config(inner("two"))
	e.apply().has("Namespace $NS-own was left in the cluster, because another resource applied ConfigMap $NS-own/inner")
	e.exist("Namespace/$NS-own", "ConfigMap/$NS-own/inner")
}

func TestAdoption(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("theirs", "a: theirs, b: theirs"))
	e.config(resource("m", configMap("theirs", "a: ours"), "adopt_existing = false"))
	e.applyFails("ConfigMap $NS/theirs: the object already exists, and adopt_existing is false")
	e.equal(e.get("ConfigMap/theirs")["data"], `{"a":"theirs","b":"theirs"}`)

	first := resource("m", configMap("theirs", "a: ours"))
	e.config(first)
	e.apply().has("Existing object adopted", "destroy will delete it")
	// A second holder with a few fields does not take, and prune, those of the first.
	e.config(first, resource("twin", configMap("theirs", "c: twin"), ssa, `field_manager = "twin"`))
	e.apply()
	e.equal(e.get("ConfigMap/theirs")["data"], `{"a":"ours","b":"theirs","c":"twin"}`)
	e.planIsEmpty().has("One object is held by two resources", "ConfigMap $NS/theirs")
}

func TestObjectThatMayNotBeDeleted(t *testing.T) {
	e := newEnv(t)
	const namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}`
	e.config(resource("ns", namespace))
	e.apply()
	e.start("destroy").fails("Namespace kube-public", "may not be deleted", "set apply_only = true")
	e.config(resource("ns", namespace, "apply_only = true"))
	e.apply()
	e.destroy()
}

func TestPartialServerSideApplyPrunesNothingOfOthers(t *testing.T) {
	e := newEnv(t)
	e.config(resource("whole", configMap("c", "a: whole"), "apply_only = true"))
	e.apply()
	for _, value := range []string{"one", "two"} {
		e.config(resource("part", configMap("c", "b: "+value), ssa))
		e.apply()
		e.equal(e.get("ConfigMap/c")["data"], `{"a":"whole","b":"`+value+`"}`)
	}
}

func TestOnlyProofOfAbsenceForgets(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.config(provider("apply_retry_count = 0"), resource("w", strings.Replace(widget("w", ""), "/v1", "/v2", 1)))
	e.apply()

	var fault atomic.Value
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if code := fault.Load().(func(string) int)(r.URL.Path); code != 0 {
			testcluster.Refuse(code, "")(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	for _, c := range []struct {
		suffix  string
		code    int
		message string
	}{
		{"/v2", http.StatusServiceUnavailable, "kubectl get apiservices"},
		{"/widgets/w", http.StatusForbidden, "injected fault"},
		{"/widgets/w", http.StatusNotFound, "does not serve this kind"},
		{"", http.StatusNotFound, "check that the provider points at an API server"},
	} {
		fault.Store(func(path string) int { return map[bool]int{true: c.code}[strings.HasSuffix(path, c.suffix)] })
		e.start("apply", "-refresh-only").fails(c.message)
		e.equal(e.state("w")["name"], "w")
	}

	e.connect(shared.URL)
	serve := func(index int, served bool) {
		e.patch(widgetCRDName, fmt.Sprintf("[{op: replace, path: /spec/versions/%d/served, value: %v}]", index, served))
	}
	serve(0, false)
	serve(1, false)
	e.planFails("the CRD widgets.$NS.example.com does not serve $NS.example.com/v2")
	serve(0, true)
	e.planIsEmpty().has("API version no longer served", "reached through $NS.example.com/v1")
	e.destroy()
	e.absent("Widget/w")
}
