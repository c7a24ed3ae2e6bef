package kubectl_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestCoreKustomizationAndNamespaces(t *testing.T) {
	e := newEnv(t)
	upstream := []string{
		workload("Deployment", "d", "app", "replicas: 1"), object("ServiceAccount", "operator", ""),
		object("RoleBinding", "b", "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: operator, namespace: $NS}]"),
	}
	e.config(bundleWith(`override_namespace = "$NS-own"`, upstream...))
	e.plan().has("override_namespace leaves references behind", "RoleBinding b", "kustomization")

	config := func(image string) {
		e.config(bundleWith("create_namespace = true\nkustomization = "+heredoc(`namespace: $NS-own
images: [{name: app, newName: `+image+`}]
replicas: [{name: d, count: 0}]
patches: [{target: {kind: Ingress}, patch: '- {op: remove, path: /spec}'}]`), upstream...),
			`output "revision" { value = kubectl_bundle.bundle.revision }`)
	}
	config("mirror/app")
	e.apply().has("Check the kustomization", "patches[0]").lacks("leaves references", "revision = (known after apply)")
	revision := e.output("revision")
	e.equal(e.get("RoleBinding/$NS-own/b").Maps("subjects")[0]["namespace"], "$NS-own")
	e.planIsEmpty()
	config("mirror/next")
	e.apply().has(`image: "mirror/app" -> "mirror/next"`, fmt.Sprintf("revision = %q ->", revision))
	e.destroy()
	e.exist("Namespace/$NS-own")
	e.absent("Deployment/$NS-own/d")
}

func TestCoreRulesAndWaves(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	rules := rule("**", "wave = 1", `ignore_fields = ["data.first"]`) + rule("Widget.*/**", "wave = 0", "wait_for {\nexpression = \"status.ready >= spec.size\"\n}") +
		rule("ConfigMap/*/settings", `ignore_fields = ["data.second"]`, `sensitive_fields = ["data.token"]`, "force_conflicts = true") + rule("ConfigMap/*")
	config := func(token string) {
		e.config(bundleWith(rules, configMap("settings", "first: x, second: x, token: "+token), widget("w", "size: 2")))
	}
	config(canary + "1")
	apply := e.start("apply")
	apply.watching(1)
	e.setStatus("Widget/w", "{ready: 1}")
	apply.holds()
	e.absent("ConfigMap/settings")
	e.setStatus("Widget/w", "{ready: 2}")
	apply.succeeds().has(`The rule "ConfigMap/*" matches nothing`)

	e.patch("ConfigMap/settings", "data: {first: theirs, second: theirs}")
	e.planIsEmpty()
	e.patch("ConfigMap/settings", "data: {token: theirs}")
	config(canary + "2")
	e.apply().lacks(canary)
	e.requests()
	e.destroy()
	e.inOrder(e.requests(), "delete", "/configmaps/", "/widgets/")
}

func TestJobsInABundle(t *testing.T) {
	e := newEnv(t)
	hook := func(name, events string) string {
		return strings.Replace(job(name, "app", ""), "name: "+name, "annotations: {helm.sh/hook: '"+events+"'}, name: "+name, 1)
	}
	config := func(image string) {
		e.config(bundleWith("wait_for_jobs = true", job("migrate", image, ""), hook("cleanup", "pre-delete, test"), hook("setup", "pre-install,pre-delete")))
	}
	config(testcluster.ImageFailing)
	e.applyFails("Job $NS/migrate: the Job failed", "Helm hooks are skipped", "Job $NS/cleanup")
	config("one")
	e.apply().has("replace Job.batch/$NS/migrate")
	config("two")
	e.apply().has(`"replace Job.batch/$NS/migrate: a Job's template cannot change"`, `image: "one" -> "two"`)
	e.equal(e.get("Job/migrate").Int("status", "succeeded"), "1")
	e.exist("Job/setup")
	e.absent("Job/cleanup")
	e.planIsEmpty()
}

func TestAdoptionShowsItsDiff(t *testing.T) {
	e := newEnv(t)
	e.applyAs("kubectl", configMap("c", "a: theirs"))
	e.config(bundle(configMap("c", "a: ours"), configMap("new", "")))
	e.plan("-out=plan").has("ConfigMap/$NS/c exists, and will be adopted", `data.a: want "ours", live "theirs"`, `/new" = "add"`).lacks(`/c" = "add"`, "new exists")
	// As when another resource of the same apply gets there first.
	e.create(configMap("new", ""))
	e.patch("ConfigMap/c", "data: {b: theirs}")
	e.apply("plan")
}

func TestWhatObjectsNeedComesFirst(t *testing.T) {
	e := newEnv(t)
	token := strings.Replace(object("Secret", "token", "type: kubernetes.io/service-account-token"), "name: token", "annotations: {kubernetes.io/service-account.name: robot}, name: token", 1)
	e.config(bundle(workload("Deployment", "d", "app", "replicas: 0"), token, object("NetworkPolicy", "np", "spec: {podSelector: {}}"), object("ServiceAccount", "robot", "")))
	e.apply()
	sent := e.requests()
	e.inOrder(sent, "patch", "/serviceaccounts/", "/secrets/", "/deployments/")
	e.inOrder(sent, "patch", "/networkpolicies/", "/deployments/")
}

func TestCustomResourcesPassTheBundlesOwnWebhook(t *testing.T) {
	e := newEnv(t)
	server := e.admit(func() (string, bool) { return `[{"op":"add","path":"/spec/defaulted","value":true}]`, true })
	e.config(bundle(widget("w", ""), widgetCRD, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: %s,
		rules: [{apiGroups: [$NS.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]}]}`, server)))
	e.apply()
	e.equal(e.get("Widget/w")["spec"], `{"defaulted":true}`)
}

func TestACRDThatWaitsForItsCA(t *testing.T) {
	e := newEnv(t)
	// With one version served, nothing calls the conversion webhook.
	converted := strings.Replace(widgetCRD, "scope:", `conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, url: "https://127.0.0.1:1"}}}, scope:`, 1)
	converted = strings.Replace(converted, "{name: v2, served: true", "{name: v2, served: false", 1)
	e.config(bundle(converted, workload("Deployment", "injector", "app", "")))
	apply := e.start("apply")
	apply.until("the injector ran", func() bool { return e.get("Deployment/injector") != nil })
	ca := base64.StdEncoding.EncodeToString([]byte(shared.CA))
	e.patch(widgetCRDName, "spec: {conversion: {webhook: {clientConfig: {caBundle: "+ca+"}}}}")
	apply.succeeds()
	e.planIsEmpty()
	e.destroy()
}

func TestAControllerOutlastsItsCRDsObjects(t *testing.T) {
	e := newEnv(t)
	e.config(bundle(widgetCRD, workload("Deployment", "controller", "app", "replicas: 0")))
	e.apply()
	e.create(widget("theirs", ""))
	e.hold("Widget/theirs")
	destroy := e.start("destroy")
	destroy.until("the widget was deleted", func() bool { return e.get("Widget/theirs").Terminating() })
	destroy.holds()
	e.exist("Deployment/controller")
	e.release("Widget/theirs")
	destroy.succeeds()
}

func TestARenamedServiceKeepsItsNodePort(t *testing.T) {
	e := newEnv(t)
	service := func(name string) string {
		return object("Service", name, "spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}")
	}
	e.config(bundle(service("old")))
	e.apply()
	e.config(bundle(service("new")))
	e.apply().has(`"prune Service: $NS/old"`)
	e.absent("Service/old")
	e.planIsEmpty()
	e.destroy()
}

func TestAnEmptyWaitWarns(t *testing.T) {
	e := newEnv(t)
	e.config(resource("m", configMap("m", ""), "wait_for {}"))
	e.terraform("validate").has("An empty wait_for checks nothing")
}
