package kubectl_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

const ssa = "server_side_apply = true"

func TestCoreDriftIsSeenAndHealed(t *testing.T) {
	for name, mode := range map[string]string{"client-side": "", "server-side": ssa + "\nforce_conflicts = true", "no dry runs": `drift_engine = "client"`} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.config(
				resource("value", configMap("value", "a: one"), mode), resource("key", configMap("key", `a: one, b: ""`), mode),
				resource("space", configMap("space", "a: one"), mode),
				resource("rule", object("ClusterRole", "$NS", "rules: []"), mode),
				resource("narrowed", object("Role", "narrowed", "rules: [{apiGroups: [a], resources: [b], verbs: [get]}]"), mode),
				resource("subject", object("RoleBinding", "subject", "roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: a}]"), mode),
				resource("secret", object("Secret", "secret", "stringData: {p: first}"), mode),
				resource("image", workload("Deployment", "image", "app", "replicas: 0"), mode),
				resource("deleted", configMap("deleted", ""), mode), resource("recreated", configMap("recreated", ""), mode),
				resource("terminating", configMap("terminating", ""), mode))
			e.apply()
			e.patch("ConfigMap/value", "data: {a: two}")
			e.patch("ConfigMap/key", "data: {b: null}")
			e.patch("ConfigMap/space", `data: {a: "one\n"}`)
			e.patch("ClusterRole/$NS", `rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]`)
			e.patch("Role/narrowed", `[{op: add, path: /rules/0/resourceNames, value: [x]}]`)
			e.patch("RoleBinding/subject", `[{op: add, path: /subjects/-, value: {kind: User, name: intruder}}]`)
			e.patch("Secret/secret", "stringData: {p: second}")
			e.patch("Deployment/image", `[{op: replace, path: /spec/template/spec/containers/0/image, value: other}]`)
			e.remove("ConfigMap/deleted")
			e.remove("ConfigMap/recreated")
			e.create(configMap("recreated", ""))
			e.hold("ConfigMap/terminating")
			e.remove("ConfigMap/terminating")
			e.requests()

			apply := e.start("apply")
			dryRuns := 0
			apply.until("it waited for the terminating object", func() bool {
				sent := e.requests()
				dryRuns += sent.count("", "dryRun")
				return sent.count("watch", "") > 0
			})
			e.release("ConfigMap/terminating")
			apply.succeeds().plans("value updated", "key updated", "space updated", "rule updated", "narrowed updated", "subject updated",
				"secret updated", "image updated", "deleted created", "recreated updated", "terminating updated").
				has(`data.a: want "one", live "two", changed by somebody`, `data.b: want "", live (absent)`, "intruder", "rules[0].resourceNames: want (absent)",
					"data.p: want (sensitive value), live (sensitive value)", "containers[name=main].image", "created again by somebody else", "is terminating")
			if (dryRuns == 0) != (name == "no dry runs") {
				t.Errorf("%d dry runs", dryRuns)
			}
			e.equal(e.get("Secret/secret")["data"], `{"p":"Zmlyc3Q="}`)
			e.equal(len(e.get("RoleBinding/subject").List("subjects")), "1")
			e.exist("ConfigMap/terminating")
			e.planIsEmpty()
		})
	}
}

// mutatingWebhook rewrites the first image, and stamps each write differently.
func (e *env) mutatingWebhook() {
	var calls atomic.Int64
	e.webhook(func() (string, bool) {
		return fmt.Sprintf(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"mirror/app"},
			{"op":"add","path":"/metadata/labels/stamp","value":"%d"}]`, calls.Add(1)), true
	})
}

func labelled(manifest, labels string) string {
	return strings.Replace(manifest, "namespace: $NS", "namespace: $NS, labels: {"+labels+"}", 1)
}

func TestWhatIsNotDrift(t *testing.T) {
	for name, mode := range map[string]string{"client-side": "", "server-side": ssa} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.mutatingWebhook()
			config := func(extra string) {
				e.config(
					resource("quantities", object("ResourceQuota", "q", "spec: {hard: {limits.memory: 2048Mi, limits.cpu: 0.5}}"), mode, extra),
					resource("defaults", object("NetworkPolicy", "np", "spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}"), mode, extra),
					resource("ports", object("Service", "dns", `spec: {clusterIP: "", ports: [{name: u, port: 53, protocol: UDP}, {name: t, port: 53}]}`), mode, extra),
					resource("mutated", labelled(workload("Deployment", "mutated", "app", "replicas: 0"), "mutate: $NS"), mode, extra),
					resource("sidecar", workload("Deployment", "sidecar", "app, args: [], env: null, resources: {}", "replicas: 0, paused: false"), mode, extra),
					resource("scoped", object("ClusterRole", "$NS", "rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {kubernetes.io/bootstrapping: rbac-defaults}}]}"), mode, extra),
					resource("empty", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: empty\n  namespace: $NS\n  creationTimestamp: null\n  annotations:\n  labels: {}\ndata:", mode, extra))
			}
			config("")
			e.apply()
			e.equal(e.get("Deployment/mutated").Maps("spec", "template", "spec", "containers")[0]["image"], "mirror/app")
			e.patch("Deployment/sidecar", `[{op: add, path: /spec/template/spec/containers/0, value: {name: proxy, image: proxy}}]`)
			e.patch("ConfigMap/empty", `{metadata: {labels: {a: b}, annotations: {a: b}}}`)
			e.requests()
			e.planIsEmpty()
			sent := e.requests()
			e.expectRequests(sent, "get", "$NS", 7)
			e.expectRequests(sent, "", "", 7+4) // and one for each API version

			config(`drift_engine = "server"`)
			e.apply()
			e.expectRequests(e.requests(), writes, "", 0)
			e.planIsEmpty()
			e.expectRequests(e.requests(), writes, "dryRun=All", 7)
		})
	}
}

func TestDriftOnlyAReapplyWouldSee(t *testing.T) {
	e := newEnv(t)
	e.config(resource("atomic", object("Service", "atomic", "spec: {selector: {a: b}, ports: [{port: 80}]}"), ssa, "force_conflicts = true"),
		resource("manager", configMap("manager", "a: x"), ssa), resource("annotation", configMap("annotation", "a: x")))
	e.apply()
	e.patch("Service/atomic", "spec: {selector: {c: d}}")
	e.applyAs("kubectl", configMap("manager", "a: x, b: x"))
	e.patch("ConfigMap/annotation", `{data: {b: x}, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"ConfigMap","data":{"a":"x","b":"x"}}'}}}`)
	e.apply().plans("atomic updated", "manager updated", "annotation updated").has("spec.selector.c: want (absent)", "data.b: want (absent)")
	e.planIsEmpty()
}

func TestDriftInsideWhatApplyReplacesWhole(t *testing.T) {
	for _, engine := range []string{"auto", "client"} {
		t.Run(engine, func(t *testing.T) {
			e := newEnv(t)
			const selector = "{matchLabels: {a: b}}"
			mode := fmt.Sprintf("drift_engine = %q\nforce_conflicts = true", engine)
			e.config(resource("nested", object("NetworkPolicy", "nested", "spec: {podSelector: "+selector+"}"), ssa, mode),
				resource("empty", object("NetworkPolicy", "empty", "spec: {podSelector: {}}"), ssa, mode),
				resource("budget", object("PodDisruptionBudget", "budget", "spec: {selector: "+selector+"}"), mode),
				resource("defaulted", workload("Deployment", "defaulted", "app, resources: {}", "replicas: 0, strategy: {}"), ssa, mode))
			e.apply()
			e.patch("NetworkPolicy/nested", "spec: {podSelector: {matchLabels: {c: d}}}")
			e.patch("NetworkPolicy/empty", "spec: {podSelector: {matchLabels: {c: d}}}")
			e.patch("PodDisruptionBudget/budget", "spec: {selector: {matchLabels: {c: d}}}")
			e.patch("Deployment/defaulted", "[{op: add, path: /spec/template/spec/containers/0/resources/limits, value: {cpu: 1}}]")
			e.apply().plans("nested updated", "empty updated", "budget updated").has("spec.podSelector.matchLabels.c: want (absent)", "spec.selector.matchLabels.c: want (absent)")
			e.equal([]any{e.get("NetworkPolicy/empty").Field("spec", "podSelector"), e.get("PodDisruptionBudget/budget").Field("spec", "selector")}, `[{},{"matchLabels":{"a":"b"}}]`)
			e.planIsEmpty()
		})
	}
}

func TestEditedPortNumber(t *testing.T) {
	e := newEnv(t)
	const ports = "spec: {ports: [{name: http, port: 80, targetPort: 80}]}"
	e.config(resource("service", object("Service", "client", ports)), resource("server", object("Service", "server", ports), ssa),
		resource("pod", workload("Deployment", "d", "app, ports: [{name: http, containerPort: 80}]", "replicas: 0")))
	e.apply()
	for _, name := range []string{"Service/client", "Service/server"} {
		e.patch(name, "[{op: replace, path: /spec/ports/0/port, value: 81}, {op: add, path: /spec/ports/-, value: {name: theirs, port: 82}}]")
	}
	e.patch("Deployment/d", "[{op: replace, path: /spec/template/spec/containers/0/ports/0/containerPort, value: 81}]")
	e.applyFails(`Service $NS/server: spec.ports`, `name: Duplicate value: "http"`, "remove that with kubectl edit").lacks("Error: Deployment", "Error: Service $NS/client")
	numbers := map[string]any{}
	for _, port := range e.get("Service/client").Maps("spec", "ports") {
		numbers[port.Str("name")] = port["port"]
	}
	e.equal(numbers, `{"http":80,"theirs":82}`)
	e.equal(e.get("Deployment/d").Maps("spec", "template", "spec", "containers")[0]["ports"], `[{"containerPort":80,"name":"http","protocol":"TCP"}]`)
}

func TestDriftReportStyles(t *testing.T) {
	e := newEnv(t)
	e.limitTo(`[{apiGroups: [""], resources: [configmaps], verbs: [get, create]}]`) // so dry runs are forbidden
	e.config(resource("hash", configMap("hash", "hashed: a"), `show_drift_values = "hash"`), resource("none", configMap("none", "hidden: a"), `show_drift_values = "none"`),
		resource("mask", configMap("mask", "password: a, open: a"), `mask_paths = ["**.password"]`))
	e.apply()
	e.patch("ConfigMap/hash", "data: {hashed: canary}")
	e.patch("ConfigMap/none", "data: {hidden: canary}")
	e.patch("ConfigMap/mask", "data: {password: canary, open: visible}")
	e.plan().has("data.hashed: want sha256:", "data.hidden: want (hidden), live (hidden)", "data.password: want (sensitive value)", `live "visible"`).lacks("canary")
}

func TestIgnoreFields(t *testing.T) {
	for name, mode := range map[string]string{"client-side": "", "server-side": ssa} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.create(widgetCRD)
			config := func(image, replicas, size string) {
				body := strings.Replace(workload("Deployment", "web", image+", env: [{name: A, value: ours}]", replicas), "namespace: $NS", "namespace: $NS, annotations: {example.com/a.b: ours}", 1)
				e.config(resource("web", body, mode, "wait_for_rollout = false",
					`ignore_fields = ["spec.replicas", "metadata.annotations.example.com/a.b", "spec.template.spec.containers[*].env[name=A].value"]`),
					resource("custom", widget("w", "hooks: [{name: h, size: "+size+"}]"), mode, `ignore_fields = ["spec.hooks.*.caBundle"]`, "force_conflicts = true"))
			}
			config("one", "replicas: 1", "1")
			e.apply()
			e.patch("Deployment/web", `[{op: replace, path: /spec/replicas, value: 3}, {op: replace, path: /metadata/annotations/example.com~1a.b, value: theirs},
				{op: replace, path: /spec/template/spec/containers/0/env/0/value, value: theirs}]`)
			e.patch("Widget/w", `[{op: add, path: /spec/hooks/0/caBundle, value: injected}]`)
			e.planIsEmpty()

			config("two", "replicas: 1", "2")
			e.apply()
			web := e.get("Deployment/web")
			container := web.Maps("spec", "template", "spec", "containers")[0]
			e.equal([]any{container["image"], web.Int("spec", "replicas"), web.Str("metadata", "annotations", "example.com/a.b"), container.Maps("env")[0]["value"]}, `["two",3,"theirs","theirs"]`)
			e.equal(e.get("Widget/w")["spec"], `{"hooks":[{"caBundle":"injected","name":"h","size":2}]}`)

			config("two", "replicas: 2", "2")
			e.apply()
			e.equal(e.get("Deployment/web").Int("spec", "replicas"), "2")

			e.patch("Deployment/web", "spec: {replicas: 4}")
			for _, step := range [][2]string{{"two", ""}, {"three", "replicas: null"}} {
				config(step[0], step[1], "2")
				e.apply()
				e.equal(e.get("Deployment/web").Int("spec", "replicas"), "4")
			}
			e.planIsEmpty()
		})
	}
}

func TestSwitchingModesStillPrunes(t *testing.T) {
	e := newEnv(t)
	for i, mode := range []string{"", ssa, ssa + "\nfield_manager = \"second\"", "", ssa + "\nfield_manager = \"third\""} {
		data := fmt.Sprintf("shared: v%d, only%d: x", i, i)
		e.config(resource("map", configMap("m", data), mode), resource("secret", object("Secret", "s", "stringData: {"+data+"}"), mode))
		e.apply()
		e.equal(e.get("ConfigMap/m")["data"], fmt.Sprintf(`{"only%d":"x","shared":"v%d"}`, i, i))
		e.equal(keys(e.get("Secret/s").Map("data")), fmt.Sprintf("only%d shared", i))
	}
	e.planIsEmpty()
	e.applyAs("rival", configMap("m", "shared: theirs"))
	e.requests()
	e.applyFails(`ConfigMap $NS/m: field conflict: data.shared is managed by "rival"`, "force_conflicts")
	e.expectRequests(e.requests(), "patch", "", 2) // the refresh's dry run, and one try
}

func TestUpdateSparesWhatOthersAdded(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	with := func(manifest string) string {
		return strings.Replace(manifest, "namespace: $NS", "namespace: $NS, labels: {ours: x}, finalizers: [example.com/ours]", 1)
	}
	e.config(resource("builtin", with(configMap("c", ""))), resource("custom", with(widget("w", ""))))
	e.apply()
	for _, name := range []string{"ConfigMap/c", "Widget/w"} {
		e.patch(name, `metadata: {labels: {theirs: x}, finalizers: [example.com/ours, example.com/theirs]}`)
	}
	e.config(resource("builtin", configMap("c", "")), resource("custom", widget("w", "")))
	e.apply().lacks("drift")
	for _, name := range []string{"ConfigMap/c", "Widget/w"} {
		metadata := e.get(name).Map("metadata")
		e.equal([]any{metadata["labels"], metadata["finalizers"]}, `[{"theirs":"x"},["example.com/theirs"]]`)
	}
}

func TestExpiredJobsRunAgainOnlyInANewNamespace(t *testing.T) {
	e := newEnv(t)
	const namespace, expiring = `{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}`, "ttlSecondsAfterFinished: 0"
	e.create(namespace)
	e.config(resource("job", job("single", "app", expiring), `override_namespace = "$NS-own"`, waitCondition("wait_for", "Complete")),
		bundleWith(`override_namespace = "$NS-own"`, job("bundled", "app", expiring)))
	e.apply()
	e.eventually("the Jobs have expired", func() bool { return e.get("Job/$NS-own/single") == nil && e.get("Job/$NS-own/bundled") == nil })
	e.planIsEmpty()
	e.remove("Namespace/$NS-own")
	e.eventually("the namespace is gone", func() bool { return e.get("Namespace/$NS-own") == nil })
	e.create(namespace)
	e.plan().plans("job created", "bundle updated")
}
