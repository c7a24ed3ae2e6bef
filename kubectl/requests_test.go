package kubectl_test

import (
	"fmt"
	"strings"
	"testing"
)

func manyConfigMaps(count int, value string) string {
	return resource("many", configMap("m${count.index}", "a: "+value), fmt.Sprint("count = ", count))
}

func TestRequestsPerObject(t *testing.T) {
	e := newEnv(t)
	// The cluster is asked who it is where no object on record has shown that.
	const n, discovery, identity = 20, 1, 1
	expect := func(gets, changes, total int) {
		t.Helper()
		sent := e.requests()
		e.expectRequests(sent, "get", "/configmaps/", gets)
		e.expectRequests(sent, writes, "", changes)
		e.expectRequests(sent, "", "", total)
	}
	e.config(manyConfigMaps(n, "one"))
	e.apply()
	expect(n, n, 2*n+discovery+identity)
	e.planIsEmpty()
	expect(n, 0, n+discovery)
	e.config(manyConfigMaps(n, "two"))
	e.plan("-refresh=false", "-out=plan")
	expect(0, 0, identity)
	e.apply("plan")
	expect(n, n, 2*n+discovery+identity)
	e.terraform("destroy", "-refresh=false")
	expect(0, n, n+discovery+identity)
}

func TestEveryRequestTakesAToken(t *testing.T) {
	e := newEnv(t)
	// The bucket all but never refills, and holds enough for discovery, the read and the write.
	e.config(provider("qps = 0.01", "burst = 3"), resource("m", configMap("m", ""), waitField("wait_for", "data.a", "x"), timeout("create", "4s")))
	e.applyFails("timed out after 4s")
	sent := e.requests()
	e.expectRequests(sent, "", "", 3)
	e.expectRequests(sent, "watch", "", 0)
	e.exist("ConfigMap/m")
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
