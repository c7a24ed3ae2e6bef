package kubectl_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestNoReplacementThatThePlanDidNotName(t *testing.T) {
	e := newEnv(t)
	config := func(class string) {
		e.config(unknown("class", fmt.Sprintf("%q", class)), bundleWith("replace_on_immutable_change = true", claim("data", "storageClassName: ${terraform_data.class.output}")))
	}
	config("slow")
	e.apply()
	unchanged := e.uids("PersistentVolumeClaim/data")
	config("fast")
	apply := e.start("apply")
	if err := <-apply.done; err == nil {
		t.Fatalf("a replacement that no plan showed was applied:\n%s", apply.text())
	}
	output{e, apply.text()}.has("No other object is replaced", "The object is untouched then: apply again")
	unchanged()
	e.apply().has(`"replace PersistentVolumeClaim/$NS/data: spec cannot be changed"`, "PersistentVolumeClaim $NS/data will be replaced")
	e.equal(e.get("PersistentVolumeClaim/data").Str("spec", "storageClassName"), "fast")
}

func TestAnUnchangedConfigurationReplacesNothing(t *testing.T) {
	e := newEnv(t)
	const replace = "replace_on_immutable_change = true\nforce_conflicts = true"
	config := func(labels string) {
		blank := `storageClassName: none, volumeName: ""`
		e.config(resource("m", labelled(claim("m", blank), labels), replace), bundleWith(replace, labelled(claim("b", blank), labels)), resource("frozen", configMap("frozen", "a: ours"), replace))
	}
	config("")
	e.apply()
	unchanged := e.uids("PersistentVolumeClaim/m", "PersistentVolumeClaim/b", "ConfigMap/frozen")
	for _, name := range []string{"m", "b"} {
		e.patch("PersistentVolumeClaim/"+name, "spec: {volumeName: $NS-"+name+"}")
	}
	e.planIsEmpty()
	config("new: label")
	e.apply().plans("m updated", "bundle updated").lacks("Warning")
	e.patch("ConfigMap/frozen", "{data: {a: theirs}, immutable: true}")
	e.applyFails("data cannot be changed", "The manifest is unchanged").plans("frozen updated")
	unchanged()
}

func TestAnAdoptedObjectOutlivesItsFailedCreate(t *testing.T) {
	e := newEnv(t)
	e.create(workload("Deployment", "d", "app", ""))
	unchanged := e.uids("Deployment/d")
	e.config(resource("d", workload("Deployment", "d", testcluster.ImageMissing, ""), timeout("create", "2s")))
	e.applyFails("timed out")
	e.applyFails("timed out", "it was there before the apply that failed")
	e.destroy().has("Deployment $NS/d was left in the cluster")
	unchanged()

	e.applyFails("timed out")
	e.config(resource("d", workload("Deployment", "d", "fixed", "")))
	e.apply()
	unchanged()
	e.destroy()
	e.absent("Deployment/d")
}

func TestANamespaceThatGoesBetweenPlanAndApply(t *testing.T) {
	e := newEnv(t)
	config := func(namespace, value string) {
		e.config(bundle(strings.Replace(ownNamespace, "name:", namespace+"name:", 1), inOwn(configMap("inner", "")), configMap("outer", "a: "+value)))
	}
	config("", "one")
	e.apply()
	for _, edit := range [][3]string{{"labels: {a: b}, ", "one", "other: x"}, {"labels: {a: b}, ", "two", "other: x"}, {"labels: {a: b}, ", "two", "a: drifted"}} {
		config(edit[0], edit[1])
		e.patch("Namespace/$NS-own", "metadata: {labels: {"+edit[2]+"}}")
		e.plan("-out=plan")
		e.remove("Namespace/$NS-own")
		e.eventually("the namespace is gone", func() bool { return e.get("Namespace/$NS-own") == nil })
		e.start("apply", "plan").fails("Namespace $NS-own: the object has been deleted since the plan")
		e.apply()
		e.exist("ConfigMap/$NS-own/inner")
	}
}

func TestCoreFailedCreateIsCarriedOn(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("theirs", ""))
	invalid := object("Service", "s", "spec: {ports: [{port: 0}]}")
	e.config(bundle(widgetCRD, configMap("theirs", "a: x"), configMap("leaving", ""), invalid))
	e.applyFails("Service $NS/s", "are on record")
	unchanged := e.uids(widgetCRDName, "ConfigMap/theirs")
	e.config(bundle(widgetCRD, configMap("theirs", "a: x"), configMap("second", ""), invalid))
	e.applyFails("will be carried on", "prune ConfigMap: $NS/leaving")
	unchanged()
	e.destroy().has("ConfigMap $NS/theirs was left in the cluster")
	e.absent(widgetCRDName, "ConfigMap/leaving", "ConfigMap/second")

	e.applyFails("Service $NS/s")
	unchanged = e.uids(widgetCRDName, "ConfigMap/theirs")
	e.config(bundle(widgetCRD, configMap("theirs", "a: x")))
	e.apply()
	unchanged()
	e.absent("ConfigMap/second")
	e.planIsEmpty()
	e.destroy()
	e.absent(widgetCRDName, "ConfigMap/theirs")
}

func TestOnlyItsOwnCreateCarriesOnAFailedOne(t *testing.T) {
	e := newEnv(t)
	both, own := configMap("both", ""), object("Secret", "own", "")
	e.config(namedBundle("a", "", both, own, object("Service", "s", "spec: {ports: [{port: 0}]}")))
	e.applyFails("are on record")
	unchanged := e.uids("Secret/own")
	e.config(namedBundle("b", "", both, configMap("b", "")), namedBundle("a", fmt.Sprintf(after, "b"), both, own))
	e.apply().lacks("prune Secret")
	unchanged()
}

// kubectl runs the real one, as the test's user.
func (e *env) kubectl(stdin string, args ...string) {
	e.Helper()
	command := exec.CommandContext(e.Context(), testcluster.Tool("kubectl"), append(args, "--namespace", e.ns)...)
	command.Env, command.Stdin = append(e.Env, "KUBE_EDITOR=sed -i s/replicas:.0/replicas:\\ 2/"), strings.NewReader(e.expand(stdin))
	command.Env = append(command.Env, "SHELL=/bin/sh")
	if text, err := command.CombinedOutput(); err != nil {
		e.Fatalf("kubectl %s: %v\n%s", args, err, text)
	}
}

func TestTakingOver(t *testing.T) {
	for name, mode := range map[string]string{"client-side": "server_side_apply = false", "server-side": ssa, "own manager": ssa + "\nfield_manager = \"ours\""} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			body := func(name, image, more string) string {
				return "---\n" + workload("Deployment", name, image+more, "replicas: 0")
			}
			const env = ", env: [{name: GONE, value: x}], ports: [{containerPort: 80}]"
			e.kubectl(body("client", "app", env), "apply", "-f", "-")
			e.kubectl(body("server", "app", env), "apply", "--server-side", "-f", "-")
			e.applyAs("Terraform", body("hashicorp", "app", env))
			e.applyAs("helm", body("helm", "app", env))
			config := func(image, more string) {
				e.config(bundleWith(mode, body("client", image, more), body("server", image, more)), resource("m", body("hashicorp", image, more), mode),
					resource("helm", body("helm", image, more), mode, `take_over_from = ["helm"]`))
			}
			config("app", env)
			e.apply().has("2 existing objects will be adopted with no change")
			config("next", "")
			e.apply().lacks("Warning")
			for _, name := range []string{"client", "server", "hashicorp", "helm"} {
				container := e.get("Deployment/"+name).Maps("spec", "template", "spec", "containers")[0]
				e.equal([]any{name, container["image"], container["env"], container["ports"]}, fmt.Sprintf(`[%q,"next",null,null]`, name))
			}
			e.planIsEmpty()
		})
	}
}

func TestPlanAndApplyAgreeOnConflicts(t *testing.T) {
	e := newEnv(t)
	body := workload("Deployment", "d", "app", "replicas: 0")
	e.config(provider("dry_run_on_plan = true"), bundle(body))
	e.apply()
	e.kubectl("", "scale", "deployment/d", "--replicas=1")
	e.apply().has("undo drift", "spec.replicas: want 0, live 1").lacks("conflict")

	e.kubectl("", "edit", "deployment/d")
	const conflict = `field conflict: spec.replicas is managed by "kubectl-edit"`
	e.plan().has("conflict with kubectl-edit: the apply will fail", conflict).lacks("undo drift")
	e.config(bundle(body))
	e.plan().has("The apply will fail on Deployment $NS/d", conflict)
	e.applyFails("Error: Deployment $NS/d: "+conflict, `take_over_from = ["kubectl-edit"]`)
	e.config(bundleWith(`take_over_from = ["kubectl-edit"]`, body))
	e.apply().has("undo drift").lacks("conflict")
	e.equal(e.get("Deployment/d").Int("spec", "replicas"), "0")

	// An edit of a field that another manager shares conflicts too, and no dry run blocks a destroy.
	e.applyAs("second", body)
	e.config(bundle(strings.Replace(body, "image: app", "image: next", 1)))
	e.plan().has(`image is managed by "second"`)
	e.config(provider("dry_run_on_plan = true"), bundle(strings.Replace(body, "image: app", "image: next", 1)))
	e.planFails(`image is managed by "second"`)
	e.destroy()
	e.absent("Deployment/d")
}

func TestAnotherCluster(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("patched", ""))
	config := func(arguments ...string) {
		e.config(provider(arguments...), resource("m", configMap("m", "a: ours")), bundle(configMap("b", "a: ours")), patch("p", configMap("patched", "a: ours")))
	}
	config()
	e.apply()
	// To the provider, this is another cluster, in which only one of the names is taken.
	first := e.get("Namespace/kube-system").UID()
	for _, name := range []string{"m", "b", "patched"} {
		e.remove("ConfigMap/" + name)
	}
	e.create(configMap("b", "a: theirs"), configMap("patched", ""))
	second := e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/api/v1/namespaces/kube-system" {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system","uid":"second"}}`)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	both := fmt.Sprintf("applied to %s (kube-system %s), and the provider now points at %s (kube-system second)", shared.URL, first, second)
	e.plan().has(both, `data.a: want "ours", live "theirs"`, "the object is not in this cluster").plans("m updated", "bundle updated", "p updated")
	e.plan("-destroy").has(both, "3 to destroy")
	config(`on_cluster_change = "error"`)
	e.planFails(both)
	e.start("destroy", "-refresh=false").fails(both)

	e.remove("ConfigMap/b")
	config()
	e.apply()
	config(`on_cluster_change = "error"`)
	e.planIsEmpty()
	e.destroy().lacks("Warning")
}

func TestNoMessageQuotesASecret(t *testing.T) {
	e := newEnv(t)
	var blocks []string
	for name, fields := range map[string]string{
		"map": "stringData: {p: {" + canary + "}}", "number": "stringData: {p: 91827364.5}", "list": "data: [" + canary + "]",
		"plain": "data: {p: " + canary + "!}", "misspelt": "stringdata: {p: " + canary + "}",
	} {
		blocks = append(blocks, resource(name, object("Secret", name, fields)), namedBundle(name, "", object("Secret", name+"-bundled", fields)))
	}
	e.config(blocks...)
	e.applyFails("Secret $NS/map: stringData.p is not a string", "Secret $NS/number-bundled: stringData.p is not a string", "data is not a map",
		"Secret $NS/plain-bundled: data.p is not base64", "stringdata: (sensitive value)").lacks(canary, "9182", "9.182")
}

func TestOneArgumentHidesAllValues(t *testing.T) {
	e := newEnv(t)
	config := func(value string) {
		e.config(bundleWith("show_drift_values = \"none\"\nkustomization = \"commonAnnotations: {note: "+value+"}\"", configMap("c", "a: "+value)))
	}
	config(canary + "1")
	e.apply().lacks(canary)
	config(canary + "2")
	e.apply().has("data.a: (hidden) -> (hidden)").lacks(canary)
	e.equal(e.get("ConfigMap/c").Str("metadata", "annotations", "note"), canary+"2")
	e.planIsEmpty()
}
