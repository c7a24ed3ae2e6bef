package kubectl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func bundle(documents ...string) string { return bundleWith("", documents...) }

func bundleWith(arguments string, documents ...string) string {
	return namedBundle("bundle", arguments, documents...)
}

// inOrder checks that all requests of each part come before any of the next.
func (e *env) inOrder(sent requests, verbs string, parts ...string) {
	e.Helper()
	reached := 0
	for i, part := range parts {
		if sent.count(verbs, part) == 0 {
			e.Fatalf("no request for %s: %v", part, sent)
		}
		if sent[:reached].count(verbs, part) > 0 {
			e.Fatalf("%s came before %s had ended: %v", part, parts[i-1], sent)
		}
		for sent[reached:].count(verbs, part) > 0 {
			reached++
		}
	}
}

func TestCoreBundleOrder(t *testing.T) {
	e := newEnv(t)
	e.config(bundleWith(`override_namespace = "$NS-own"`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}}`,
		widget("w", ""), workload("Deployment", "operator", "app", ""), object("ServiceAccount", "operator", ""), widgetCRD,
		`{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}`))
	e.apply().has(`"Widget.$NS.example.com/$NS-own/w" = "add"`, `"Namespace/$NS-own" = "add"`).lacks("Warning")
	e.inOrder(e.requests(), "patch", "/customresourcedefinitions/", "/serviceaccounts/", "/deployments/", "/widgets/", "/validatingwebhookconfigurations/")
	e.equal(e.get("Deployment/$NS-own/operator").Int("status", "availableReplicas"), "1")
	e.planIsEmpty()

	e.hold("Widget/$NS-own/w")
	e.requests()
	destroy := e.start("destroy")
	destroy.watching(1)
	destroy.holds()
	e.absent("ValidatingWebhookConfiguration/$NS")
	e.exist("Deployment/$NS-own/operator", widgetCRDName)
	e.release("Widget/$NS-own/w")
	destroy.succeeds()
	e.absent(widgetCRDName, "Namespace/$NS-own")
}

func TestCoreBundleUpdates(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	const settings = "default_namespace = \"$NS\"\nforce_conflicts = true"
	bare := `{apiVersion: v1, kind: ConfigMap, metadata: {name: bare}}`
	expiring := job("expiring", "app", "ttlSecondsAfterFinished: 0")
	e.config(bundleWith(settings, bare, configMap("edited", "a: one, b: one"), configMap("drifted", "a: one"), configMap("pruned", ""), configMap("deleted", ""),
		object("Secret", "s", "stringData: {p: first-canary}"), widget("w", ""), expiring))
	e.apply()
	e.eventually("the Job has expired", func() bool { return e.get("Job/expiring") == nil })
	e.planIsEmpty()
	uid := e.get("Widget/w").UID()
	e.patch("ConfigMap/drifted", "data: {a: two}")
	e.remove("ConfigMap/deleted")

	documents := []string{expiring, strings.Replace(widget("w", ""), "/v1", "/v2", 1), object("Secret", "s", "stringData: {p: second-canary}"),
		configMap("deleted", ""), configMap("added", ""), configMap("drifted", "a: one"), configMap("edited", "a: two"), "# a comment\n" + bare}
	e.config(bundleWith(settings, documents...))
	e.plan("-out=plan").has(`"ConfigMap/$NS/added" = "add"`, `"ConfigMap/$NS/pruned" = "prune"`, `data.a: "one" -> "two"`, `data.b: "one" -> (absent)`,
		"changed by somebody", "the object was deleted", "data.p: (sensitive value) -> (sensitive value)", "apiVersion:").lacks("canary", "$NS/bare")
	e.requests()
	e.apply("plan")
	e.expectRequests(e.requests(), writes, "", 7)
	e.absent("ConfigMap/pruned", "Job/expiring")
	e.equal([]any{e.get("ConfigMap/edited")["data"], e.get("ConfigMap/drifted")["data"], e.get("Widget/w").UID()}, `[{"a":"two"},{"a":"one"},"`+uid+`"]`)
	e.planIsEmpty()

	e.config(bundleWith(settings+"\nprune = false", bare))
	e.apply().has("forget")
	e.destroy()
	e.absent("ConfigMap/bare")
	e.exist("ConfigMap/edited")
}

func TestBundleMistakes(t *testing.T) {
	e := newEnv(t)
	e.config(bundle(widget("w", ""), strings.Replace(widget("w", ""), "/v1", "/v2", 1)))
	e.planFails("yaml_body, line 3: duplicate Widget $NS/w, first seen at yaml_body, line 1")
	e.config(bundle("# the download failed"))
	e.planFails("yaml_body holds no objects")
	e.config(provider("dry_run_on_plan = true"), bundle(widgetCRD, widget("w", ""), object("Service", "s", "spec: {ports: [{port: 0}]}")))
	e.planFails("Service $NS/s: spec.ports[0].port").lacks("Also failed")
}

func TestBundleFailuresLoseNothing(t *testing.T) {
	e := newEnv(t)
	service := func(port string) string { return object("Service", "s", "spec: {ports: [{port: "+port+"}]}") }
	e.config(bundle(widgetCRD, configMap("old", ""), service("0")))
	e.applyFails("Service $NS/s", "These 2 objects were applied", "ConfigMap/$NS/old")
	e.equal(e.instances("bundle")[0]["status"], "tainted")
	uid := e.get(widgetCRDName).UID()

	e.config(bundle(widgetCRD, configMap("old", ""), service("80")))
	e.apply().has("The create that failed will be carried on").lacks("adopted")
	e.equal(e.get(widgetCRDName).UID(), uid)

	e.config(bundleWith(timeout("update", "4s"), widgetCRD, configMap("new", ""), service("80"), workload("Deployment", "d", testcluster.ImageMissing, "")))
	e.applyFails("Deployment $NS/d: timed out after 4s waiting for its rollout")
	e.exist("ConfigMap/old", "ConfigMap/new")
	e.equal(len(e.state("bundle").Map("objects")), "5")
	e.remove("ConfigMap/new")
	e.applyFails("timed out", `"ConfigMap/$NS/old" = "prune"`, "apply again, since the last update failed")
	e.exist("ConfigMap/old", "ConfigMap/new")

	// Going back prunes what the failed update added.
	e.config(bundle(widgetCRD, configMap("old", ""), service("80")))
	e.apply()
	e.absent("ConfigMap/new", "Deployment/d")
	e.exist("ConfigMap/old")
	e.planIsEmpty()
}

func TestBundleOptions(t *testing.T) {
	e := newEnv(t)
	config := func(image, arguments string) {
		e.config(unknown("image", fmt.Sprintf("%q", image)), bundleWith(arguments+"\nignore_fields = [\"spec.replicas\"]",
			job("j", "${terraform_data.image.output}", ""), workload("Deployment", "d", "${terraform_data.image.output}", "replicas: 0")))
	}
	config("one", "")
	e.apply().has("changes = (known after apply)")
	uid := e.get("Job/j").UID()
	e.patch("Deployment/d", "spec: {replicas: 1}")
	config("two", "")
	e.apply().has("Any of these Jobs whose template changes will be replaced: Job.batch/$NS/j")
	e.equal([]any{e.get("Job/j").UID() != uid, e.get("Deployment/d").Int("spec", "replicas")}, "[true,1]")

	config("two", "apply_only = true\nfield_manager = \"renamed\"")
	e.apply().has("apply again, with the new settings")
	e.destroy()
	e.exist("Job/j", "Deployment/d")
}

func TestFromForEachToBundle(t *testing.T) {
	e := newEnv(t)
	e.write("app.yaml", configMap("a", "k: one, gone: x")+"\n---\n"+configMap("b", ""))
	e.config(block("kubectl_manifest", "app", `for_each = provider::kubectl::split_documents(file("app.yaml"))`, "yaml_body = each.value"))
	e.apply()
	uids := func() []string { return []string{e.get("ConfigMap/a").UID(), e.get("ConfigMap/b").UID()} }
	before := fmt.Sprint(uids())

	whole := block("kubectl_bundle", "bundle", `yaml_body = file("app.yaml")`)
	e.config(whole, "removed {\nfrom = kubectl_manifest.app\nlifecycle { destroy = false }\n}")
	e.apply()
	e.planIsEmpty()

	// An object that goes the other way is not pruned once its new resource has written it.
	e.write("app.yaml", configMap("a", "k: two"))
	e.config(strings.Replace(whole, "yaml_body", "depends_on = [kubectl_manifest.b]\nyaml_body", 1), resource("b", configMap("b", "")))
	e.apply().has("ConfigMap $NS/b was left in the cluster")
	e.equal(e.get("ConfigMap/a")["data"], `{"k":"two"}`)
	e.equal(fmt.Sprint(uids()), before)
}

func TestBundleRequests(t *testing.T) {
	e := newEnv(t)
	const n = 30
	var documents []string
	for i := range n {
		documents = append(documents, configMap(fmt.Sprint("m", i), "a: x"))
	}
	e.config(bundle(documents...))
	e.apply()
	// Each plan looks for objects to adopt, with discovery and one list. The apply
	// makes another list, and asks which cluster this is.
	e.expectRequests(e.requests(), "", "", n+2+2+2)
	e.planIsEmpty()
	e.expectRequests(e.requests(), "", "", 2)

	e.limitTo(`[{apiGroups: [""], resources: [configmaps], verbs: [get, delete]}]`)
	e.planIsEmpty()
	e.expectRequests(e.requests(), "get", "/configmaps/", n)
	e.terraform("destroy", "-refresh=false")
	e.expectRequests(e.requests(), "", "", n+2) // discovery, and which cluster this is
}
