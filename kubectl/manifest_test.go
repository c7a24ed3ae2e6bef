package kubectl_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestCoreLifecycle(t *testing.T) {
	e := newEnv(t)
	both := func(data, spec string) {
		e.config(resource("crd", widgetCRD), resource("client", configMap("client", data)), resource("custom", widget("custom", spec)),
			resource("server", configMap("server", data), "server_side_apply = true"),
			resource("kept", `{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: elsewhere}}`, `override_namespace = "$NS"`, "apply_only = true"))
	}
	both(`a: "1", b: "2"`, "size: 1, color: red") // the CRD and its resource have no depends_on
	e.apply().lacks("Warning")
	e.equal(e.state("client")["id"], "/api/v1/namespaces/$NS/configmaps/client")
	e.equal(e.state("crd")["id"], "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$NS.example.com")
	e.equal(e.state("kept")["namespace"], "$NS")
	e.equal(e.state("client")["uid"], e.get("ConfigMap/client").UID())
	e.planIsEmpty()

	e.patch("ConfigMap/client", `data: {theirs: x}`)
	both(`a: "3"`, "size: 2")
	e.apply().plans("client updated", "server updated", "custom updated").has(`- b: "2"`)
	e.equal(e.get("ConfigMap/client")["data"], `{"a":"3","theirs":"x"}`)
	e.equal(e.get("ConfigMap/server")["data"], `{"a":"3"}`)
	e.equal(e.get("Widget/custom")["spec"], `{"size":2}`)
	e.planIsEmpty()

	e.destroy()
	e.absent("ConfigMap/client", "ConfigMap/server", "Widget/custom")
	e.exist("ConfigMap/kept")
}

func TestCoreReplacement(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD, `{apiVersion: v1, kind: Namespace, metadata: {name: $NS-2}}`)
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}`
	implicit := `{apiVersion: v1, kind: ConfigMap, metadata: {name: $NS}}`
	v2 := func(name string) string { return strings.Replace(widget(name, ""), "/v1", "/v2", 1) }
	e.config(resource("name", configMap("a", "")), resource("kind", configMap("k", "")), resource("namespace", configMap("n1", "")),
		resource("forced", configMap("f", "a: x"), "force_new = true"), resource("form", configMap("form", "a: x"), "force_new = true"),
		resource("version", widget("in-place", "")), resource("pinned", widget("pinned", ""), "upgrade_api_version = false"),
		`output "id" { value = kubectl_manifest.version.id }`, resource("scope", role), resource("implicit", implicit))
	e.apply()
	uids := map[string]string{}
	for _, name := range []string{"ConfigMap/f", "Widget/pinned", "ConfigMap/form", "Widget/in-place", "ClusterRole/$NS"} {
		uids[name] = e.get(name).UID()
	}
	e.requests()

	reformatted := "# a comment\r\nkind: ConfigMap\r\napiVersion: v1\r\nmetadata:\r\n  name: form\r\n  namespace: $NS\r\ndata:\r\n  a: 'x'"
	e.config(resource("name", configMap("b", "")), resource("kind", object("Secret", "k", "")), resource("namespace", configMap("n1", ""), `override_namespace = "$NS-2"`),
		resource("forced", configMap("f", "a: z"), "force_new = true"), resource("form", reformatted, "force_new = true"),
		resource("version", v2("in-place")), resource("pinned", v2("pinned"), "upgrade_api_version = false"),
		`output "id" { value = kubectl_manifest.version.id }`, resource("scope", role, `override_namespace = "$NS"`), resource("implicit", implicit, `override_namespace = "default"`))
	e.apply().plans("name replaced", "kind replaced", "namespace replaced", "forced replaced", "pinned replaced",
		"form updated", "version updated", "scope updated", "implicit updated").has(`widgets/in-place" -> (known after apply)`)
	e.expectRequests(e.requests(), writes, "/form", 0)
	e.absent("ConfigMap/a", "ConfigMap/k", "ConfigMap/n1")
	e.exist("ConfigMap/b", "Secret/k", "ConfigMap/$NS-2/n1")
	for name, uid := range uids {
		if replaced := e.get(name).UID() != uid; replaced != (name == "ConfigMap/f" || name == "Widget/pinned") {
			t.Errorf("%s: replaced is %v", name, replaced)
		}
	}
	e.equal(e.state("version")["id"], "/apis/$NS.example.com/v2/namespaces/$NS/widgets/in-place")
	e.equal(e.state("implicit")["namespace"], "default")
	e.planIsEmpty()
}

// unknown is a value that Terraform knows only during apply, whenever it changes.
func unknown(name, value string) string { return block("terraform_data", name, "input = "+value) }

func TestUnknownBody(t *testing.T) {
	e := newEnv(t)
	body := func(name, value string) {
		e.config(unknown("late", `["`+name+`", "`+value+`"]`), resource("m", configMap("${terraform_data.late.output[0]}", "a: ${terraform_data.late.output[1]}")))
	}
	body("one", "first")
	e.apply()
	uid := e.get("ConfigMap/one").UID()
	body("one", "second")
	e.apply().plans("late updated", "m updated")
	e.equal(e.get("ConfigMap/one")["data"], `{"a":"second"}`)
	e.equal(e.get("ConfigMap/one").UID(), uid)
	e.planIsEmpty()

	e.config(unknown("late", `["one", "$NS"]`), resource("m", configMap("one", "a: second")), resource("role", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}"))
	e.apply()
	e.config(unknown("late", `["one", "other"]`), resource("m", configMap("one", "a: second")), resource("role", object("ClusterRole", "$NS", "rules: [] # ${terraform_data.late.output[1]}\n")))
	e.apply().plans("late updated", "role updated")
	e.equal(e.state("role")["namespace"], "$NS")

	// Terraform does not let an update turn into a replacement.
	body("two", "second")
	rename := e.start("apply")
	if err := <-rename.done; err == nil {
		t.Fatalf("a replacement that no plan showed was applied:\n%s", rename.text())
	}
	output{e, rename.text()}.has("The object is untouched then: apply again")
	e.exist("ConfigMap/one")
	e.apply().plans("m replaced")
	e.exist("ConfigMap/two")
	e.absent("ConfigMap/one")
}

// The other providers' drift is a change of yaml_incluster, so their users ignore that.
func TestCoreIgnoredAttributesLoseNoWrite(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("patched", ""))
	for _, value := range []string{"one", "two"} {
		e.config(resource("m", configMap("m", "a: "+value), "lifecycle { ignore_changes = [yaml_incluster, live_manifest_incluster] }"),
			patch("p", configMap("patched", "a: "+value), "lifecycle { ignore_changes = [undo] }"))
		e.apply()
		e.equal([]any{e.get("ConfigMap/m").Str("data", "a"), e.get("ConfigMap/patched").Str("data", "a")}, fmt.Sprintf("[%q,%[1]q]", value))
	}
	e.planIsEmpty()

	// What hides all drift here.
	e.config(resource("m", configMap("m", "a: two"), `ignore_fields = ["*"]`))
	e.apply()
	e.patch("ConfigMap/m", "data: {a: theirs}")
	e.planIsEmpty()
}

func TestUnknownTimeouts(t *testing.T) {
	e := newEnv(t)
	for _, limit := range []string{`"1m"`, `"2m"`} {
		const timeouts = "timeouts {\ncreate = terraform_data.limit.output\n}"
		e.config(unknown("limit", limit), resource("m", configMap("m", ""), timeouts), bundleWith(timeouts, configMap("b", "")))
		e.apply()
		e.equal([]any{e.state("m").Field("timeouts", "create"), e.state("bundle").Field("timeouts", "create")}, "["+limit+","+limit+"]")
	}
}

func TestWhatServerSideApplyCannotDoHasAWayOut(t *testing.T) {
	e := newEnv(t)
	config := func(container, strategy, mode string) {
		e.config(resource("d", workload("Deployment", "d", container, "replicas: 0, strategy: {type: "+strategy+"}"), mode))
	}
	config("app, env: [{name: A}, {name: A}]", "RollingUpdate", ssa)
	e.applyFails("duplicate entries", "Remove the repeated entry")
	config("app", "RollingUpdate", ssa)
	e.apply()
	config("app", "Recreate", ssa)
	e.patch("Deployment/d", "spec: {strategy: {rollingUpdate: {maxSurge: 3}}}")
	e.applyFails("Deployment $NS/d: spec.strategy.rollingUpdate is set on the live object", `"somebody" has set it`, "force_conflicts = true").lacks("Correct the manifest")
	config("app", "Recreate", ssa+"\nforce_conflicts = true")
	e.apply()
	e.equal(e.get("Deployment/d").Field("spec", "strategy"), `{"type":"Recreate"}`)
}

func TestCorePlanNeedsNoCluster(t *testing.T) {
	e := newEnv(t)
	e.config(provider("load_config_file = false"), resource("m", widget("w", "")))
	e.plan().plans("m created")
	e.applyFails("no cluster is configured", "load_config_file is false").lacks("localhost")
}

func TestMistakesAtPlan(t *testing.T) {
	e := newEnv(t)
	e.config(
		resource("indent", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n   labels: {}"),
		resource("name", "apiVersion: v1\nkind: ConfigMap"),
		resource("number", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: 2024}"),
		resource("list", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, annotations: [a: b]}"),
		resource("url", configMap("../secrets/x", "")),
		resource("empty", "# nothing"),
		resource("path", "manifests/app.yaml"),
		resource("two", configMap("a", "")+"\n---\n"+configMap("b", "")),
		resource("repeat", configMap("a", "k: a, k: b")))
	e.planFails("yaml_body, line 5: invalid YAML", "has no metadata.name", "metadata.annotations of the ConfigMap is not a map", "metadata.namespace of the ConfigMap is not a string", `"../secrets/x" is not allowed`,
		"holds no object", "not its file name", "holds 2 documents", "kubectl_bundle", "kubectl_file_documents", `the key "k" is repeated`)

	body := configMap("a", "")
	e.config(
		resource("path", body, waitField("wait_for", "status.conditions[", "x")),
		resource("regex", body, strings.Replace(waitField("fail_on", "status.x", "("), "key", "value_type = \"regex\"\nkey", 1)),
		resource("ignore", body, `ignore_fields = ["a[b"]`),
		resource("fields", body, `fields = { x = "a.*" }`),
		resource("timeout", body, timeout("create", "10")),
		strings.Replace(block("kubectl_manifest", "data", `api_version = "v1"`, `kind = "Pod"`, `name = "a"`, waitField("wait_for", "a..b", "x")), "resource", "data", 1))
	e.start("validate").fails(`wait_for: invalid path "status.conditions["`, "fail_on: the value for status.x is an invalid regular expression",
		`ignore_fields: invalid path "a[b"`, "a wildcard is not allowed", `timeouts.create is "10"`, `invalid path "a..b"`)
}

func TestServerValidation(t *testing.T) {
	e := newEnv(t)
	typo := func(name string) string {
		return workload("Deployment", name, "app", "replicas: 0, replcas: 3, stratgy: {type: x}")
	}
	e.config(resource("warn", typo("warn")), resource("silent", typo("silent"), "validate_schema = false"),
		resource("deprecated", object("Endpoints", "old", "")),
		resource("strict", typo("strict"), `field_validation = "Strict"`),
		resource("ssa", typo("ssa"), "server_side_apply = true"),
		resource("invalid", object("Service", "invalid", "spec: {ports: [{port: 99999}]}")),
		resource("plain", object("Secret", "plain", "data: {a: not base64}")),
		resource("type", configMap("type", "a: 1")))
	e.applyFails(`Warning: Endpoints $NS/old: v1 Endpoints is deprecated`, `Warning: Deployment $NS/warn: unknown field "spec.replcas"`, "strict decoding error", "field not declared in schema",
		"Error: Service $NS/invalid: spec.ports[0].port: Invalid value: 99999", "needs quotes", "write it under stringData").lacks("$NS/silent: unknown")
	sent := e.requests()
	e.expectRequests(sent, writes, "/services", 1) // no retry
	e.expectRequests(sent, writes, "/deployments/ssa", 1)

	// A dropped field is not drift, and does not get in the way of an update.
	e.config(resource("warn", strings.Replace(typo("warn"), "image: app", "image: app2", 1)))
	e.apply()
	e.planIsEmpty()
}

func TestLargeObjects(t *testing.T) {
	e := newEnv(t)
	sized := func(size, data string) {
		e.config(block("kubectl_manifest", "big", `yaml_body = replace("`+configMap("big", "blob: BLOB, "+data)+`", "BLOB", file("blob"))`))
		e.write("blob", strings.Repeat("x", map[string]int{"small": 10, "large": 1000_000}[size]))
	}
	for _, step := range [][3]string{{"small", "a: x, b: x", "a b blob"}, {"large", "b: x, c: x", "b blob c"}, {"small", "d: x", "blob d"}} {
		sized(step[0], step[1])
		e.apply()
		e.equal(keys(e.get("ConfigMap/big").Map("data")), step[2])
		e.planIsEmpty()
	}
}

func TestImmutableFields(t *testing.T) {
	e := newEnv(t)
	const replace = "replace_on_immutable_change = true"
	binding := func(kind, role string) string {
		return object("RoleBinding", "b", "roleRef: {kind: "+kind+", name: "+role+"}")
	}
	frozen := func(value string) string {
		return object("ConfigMap", "frozen", "immutable: true, data: {a: "+value+"}")
	}
	e.config(resource("job", job("j", "one", "")), resource("binding", binding("Role", "a")), resource("frozen", frozen("one")), resource("plain", configMap("plain", "a: one")))
	e.apply()
	uid := e.get("Job/j").UID()

	e.config(resource("job", job("j", "two", "")), resource("binding", binding("Rolle", "b"), replace), resource("frozen", frozen("one")), resource("plain", configMap("plain", "a: one")))
	out := e.applyFails("Error: Job $NS/j: spec.template cannot be changed", "replace_on_immutable_change = true", "roleRef.kind: Unsupported value").plans("job updated", "binding updated")
	if _, message, _ := strings.Cut(out.text, "Error: Job"); len(message) > 2000 {
		t.Errorf("the error has %d characters", len(message))
	}

	e.config(resource("job", job("j", "two", ""), replace), resource("binding", binding("Role", "b"), replace),
		resource("frozen", frozen("two"), replace), resource("plain", configMap("plain", "a: immutable"), replace))
	e.apply().plans("job replaced", "binding replaced", "frozen replaced", "plain updated").lacks("Warning")
	if e.get("Job/j").UID() == uid {
		t.Error("the Job was not replaced")
	}
	e.planIsEmpty()
}

func TestNoReplacementThatCouldNotBeCreated(t *testing.T) {
	e := newEnv(t)
	e.config(resource("job", job("j", "one", ""), "replace_on_immutable_change = true"))
	e.apply()
	e.limitTo(`[{apiGroups: [batch], resources: [jobs], verbs: [get, patch, delete]}]`)
	e.config(resource("job", job("j", "two", ""), "replace_on_immutable_change = true"))
	e.applyFails("The object cannot be replaced", `cannot create resource "jobs"`).plans("job updated")
	e.exist("Job/j")
}

func TestRemovedServiceAccountIsRemoved(t *testing.T) {
	e := newEnv(t)
	for _, account := range []string{"admin", "", "reader"} {
		body := func(name string) string {
			text := workload("Deployment", name, "app", "replicas: 0")
			if account == "" {
				return text
			}
			return strings.Replace(text, "containers:", "serviceAccountName: "+account+", containers:", 1)
		}
		e.config(resource("client", body("client")), resource("server", body("server"), ssa))
		e.apply()
		for _, name := range []string{"Deployment/client", "Deployment/server"} {
			e.equal(e.get(name).Str("spec", "template", "spec", "serviceAccountName"), account)
		}
		e.requests()
		e.planIsEmpty()
		e.expectRequests(e.requests(), writes, "", 0)
	}
}

func TestListsWhoseKeysRepeat(t *testing.T) {
	e := newEnv(t)
	const tcp, udp = "{name: t, containerPort: 53, protocol: TCP}", "{name: u, containerPort: 53, protocol: UDP}"
	for i, ports := range [][]string{{tcp}, {tcp, udp}, {udp}} {
		e.config(resource("dns", workload("Deployment", "dns", "app, ports: ["+strings.Join(ports, ", ")+"]", "replicas: 0")))
		e.apply()
		containers := e.get("Deployment/dns").Maps("spec", "template", "spec", "containers")
		var protocols []any
		for _, port := range containers[0].Maps("ports") {
			protocols = append(protocols, port["protocol"])
		}
		e.equal([]any{len(containers), protocols}, []string{`[1,["TCP"]]`, `[2,["TCP","UDP"]]`, `[2,["UDP"]]`}[i])
		if i == 0 {
			e.patch("Deployment/dns", `[{op: add, path: /spec/template/spec/containers/-, value: {name: proxy, image: proxy}}]`)
		}
	}
	e.planIsEmpty()

	e.config(resource("dns", workload("Deployment", "dns", "app, ports: ["+udp+", {containerPort: [1]}, {containerPort: [2]}]", "replicas: 0")))
	e.applyFails("Deployment $NS/dns: the manifest cannot be merged")
}

func TestDryRunOnPlan(t *testing.T) {
	e := newEnv(t)
	checked := provider("dry_run_on_plan = true")
	service := func(port string) string { return object("Service", "s", "spec: {ports: [{port: "+port+"}]}") }
	later := []string{resource("kind", widget("w", "")), resource("namespace", configMap("c", ""), `override_namespace = "$NS-later"`)}
	e.config(checked, later[0], later[1], resource("s", service("0")))
	e.planFails("Service $NS/s: spec.ports[0].port").lacks("Error: Widget", "Error: ConfigMap")
	e.absent("Service/s")

	e.config(checked, resource("s", service("80")), resource("job", job("j", "one", ""), "force_new = true"))
	e.apply()
	e.config(checked, resource("s", service("99999")), resource("job", job("j", "two", ""), "force_new = true"))
	e.planFails("Invalid value: 99999").lacks("Error: Job")
	e.equal(e.get("Service/s").Maps("spec", "ports")[0]["port"], "80")

	e.config(provider("dry_run_on_plan = true", `host = "https://127.0.0.1:1"`), resource("new", service("0")))
	e.plan("-state=none.tfstate").plans("new created")
}

func TestResults(t *testing.T) {
	e := newEnv(t)
	e.config(resource("lb", object("Service", "lb", "spec: {type: LoadBalancer, ports: [{port: 80}]}"),
		`fields = { ip = "status.loadBalancer.ingress[0].ip", port = "spec.ports[0].port", none = "spec.none" }`,
		waitField("wait_for", "status.loadBalancer.ingress.[0].ip", "127.0.0.7")),
		`output "ip" { value = kubectl_manifest.lb.results["ip"] }`)
	apply := e.start("apply")
	apply.watching(1)
	e.setStatus("Service/lb", "{loadBalancer: {ingress: [{ip: 127.0.0.7}]}}")
	apply.succeeds().has(`has no spec.none, so results["none"] is ""`)
	e.equal(e.state("lb")["results"], `{"ip":"127.0.0.7","none":"","port":"80"}`)

	e.setStatus("Service/lb", "{loadBalancer: {ingress: [{ip: 127.0.0.8}]}}")
	e.apply().plans()
	e.equal(e.output("ip"), "127.0.0.8")
	e.setStatus("Service/lb", "{loadBalancer: {ingress: null}}")
	e.destroy()
	e.absent("Service/lb")
}
