package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// In these tests, $NS-own is a namespace that the configuration makes.

const ownNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}`

func inOwn(text string) string {
	return strings.Replace(text, "namespace: $NS", "namespace: $NS-own", 1)
}

func namedBundle(label, arguments string, documents ...string) string {
	return block("kubectl_bundle", label, "yaml_body = "+heredoc(strings.Join(documents, "\n---\n")), arguments)
}

func rule(match string, arguments ...string) string {
	return fmt.Sprintf("rule {\nmatch = %q\n%s\n}\n", match, strings.Join(arguments, "\n"))
}

func claim(name, spec string) string {
	return object("PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec+"}")
}

// uids returns a check that the objects are still the ones that they are now.
func (e *env) uids(names ...string) (unchanged func()) {
	read := func() (uids []string) {
		e.Helper()
		e.exist(names...)
		for _, name := range names {
			uids = append(uids, e.expand(name)+" "+e.get(name).UID())
		}
		return uids
	}
	before := manifest.Text(read())
	return func() { e.Helper(); e.equal(read(), before) }
}

const after = "depends_on = [kubectl_bundle.%s]"

func TestCorePruneKeepsWhatHoldsOthers(t *testing.T) {
	e := newEnv(t)
	rest, b := configMap("rest", ""), namedBundle("b", fmt.Sprintf(after, "a"), inOwn(configMap("theirs", "")), widget("w", ""))
	e.config(namedBundle("a", "", rest, ownNamespace, widgetCRD), b)
	e.apply()
	unchanged := e.uids("Namespace/$NS-own", widgetCRDName, "ConfigMap/$NS-own/theirs", "Widget/w")

	e.config(namedBundle("a", "", rest), b)
	e.apply().has("prune, unless it holds other objects", "Namespace $NS-own will be left in the cluster, because it holds 1 object (1 ConfigMap)", "1 object (1 Widget)", "prune_contents")
	unchanged()
	e.planIsEmpty("-refresh=false")
	e.planIsEmpty().lacks("Warning")

	e.config(namedBundle("a", "", rest), namedBundle("b", fmt.Sprintf(after, "a"), inOwn(configMap("theirs", ""))))
	e.apply()
	e.apply().has(`widgets.$NS.example.com" = "prune`).lacks("Namespace/")
	e.absent(widgetCRDName)
	e.destroy()
	e.absent("Namespace/$NS-own")
}

func TestPruneOfOwnAndUnknownContents(t *testing.T) {
	e := newEnv(t)
	inner, rest := inOwn(configMap("inner", "")), configMap("rest", "")
	e.config(bundle(ownNamespace, inner, widgetCRD))
	e.apply()
	e.create(widget("theirs", ""), inOwn(configMap("theirs", "")))
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/widgets") {
			testcluster.Refuse(http.StatusForbidden, "")(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	e.config(bundle(inner))
	e.apply().has(`"keep for now: it holds objects that this resource keeps"`, "it holds an unknown number of objects")
	e.exist("ConfigMap/$NS-own/inner", "Widget/theirs")

	e.connect(shared.URL)
	e.config(bundleWith("prune_contents = true", rest))
	e.apply().has("prune, with all that it holds", "Deleting Namespace $NS-own takes other objects with it", "It holds 1 object (1 ConfigMap)", "It holds 1 object (1 Widget)")
	e.absent("Namespace/$NS-own", widgetCRDName)
}

func TestSharedNamespace(t *testing.T) {
	for _, gone := range []string{"a", "b", "both at once"} {
		t.Run(gone, func(t *testing.T) {
			e := newEnv(t)
			blocks := map[string]string{
				"a": namedBundle("a", "", ownNamespace, inOwn(configMap("a", ""))),
				"b": namedBundle("b", "", ownNamespace, inOwn(configMap("b", ""))),
			}
			e.config(blocks["a"])
			e.apply()
			e.config(blocks["a"], blocks["b"])
			e.apply()
			if stays := map[string]string{"a": "b", "b": "a"}[gone]; stays != "" {
				unchanged := e.uids("Namespace/$NS-own", "ConfigMap/$NS-own/"+stays)
				e.config(blocks[stays])
				e.apply().has("Namespace $NS-own was left in the cluster")
				unchanged()
				e.absent("ConfigMap/$NS-own/" + gone)
				e.planIsEmpty()
			}
			e.destroy()
			e.absent("Namespace/$NS-own")
		})
	}
}

func TestDestroyAndReplacementWarnOfContents(t *testing.T) {
	e := newEnv(t)
	e.config(bundle(widgetCRD), resource("ns", ownNamespace))
	e.apply()
	e.create(widget("one", ""), widget("two", ""), inOwn(configMap("theirs", "")))
	warnings := []string{"widgets.$NS.example.com takes other objects with it", "2 objects (2 Widget)", "Namespace $NS-own takes", "1 object (1 ConfigMap)"}
	e.plan("-destroy").has(warnings...)
	e.plan("-replace=kubectl_bundle.bundle", "-replace=kubectl_manifest.ns").has(warnings...).lacks("adopted")
	e.config(bundle(widgetCRD), resource("ns", strings.Replace(ownNamespace, "name:", "labels: {a: b}, name:", 1), "force_new = true"))
	e.plan().has("Replacing Namespace $NS-own takes").lacks("Widget")
	e.terraform("taint", "kubectl_bundle.bundle")
	e.terraform("taint", "kubectl_manifest.ns")
	e.plan().has(warnings...)
	e.terraform("untaint", "kubectl_bundle.bundle")

	// What another bundle has marked is never taken.
	e.config(namedBundle("other", "", inOwn(configMap("marked", ""))), bundle(widgetCRD))
	e.apply("-target=kubectl_bundle.other")
	e.apply().has("Namespace $NS-own will be left in the cluster, because it holds 1 object (1 ConfigMap) that another resource holds")
	e.exist("ConfigMap/$NS-own/marked")

	// A plan that leaves it has not counted its contents, so the apply leaves it too.
	e.config(namedBundle("other", "", inOwn(configMap("marked", ""))), resource("ns", ownNamespace), bundleWith("replace_on_immutable_change = true", widgetCRD))
	e.apply()
	e.config(namedBundle("other", "", inOwn(configMap("marked", ""))), bundleWith("replace_on_immutable_change = true", strings.Replace(widgetCRD, "Namespaced", "Cluster", 1)))
	e.plan("-out=plan").has("Replacing CustomResourceDefinition widgets.$NS.example.com takes", "2 objects (2 Widget)")
	e.remove("ConfigMap/$NS-own/marked")
	e.apply("plan")
	e.exist("ConfigMap/$NS-own/theirs")
}

func TestASharedNamespaceGoesWithItsLastHolder(t *testing.T) {
	for name, order := range map[string][2]string{"a first": {fmt.Sprintf(after, "b"), ""}, "b first": {"", fmt.Sprintf(after, "a")}} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			a, b := []string{ownNamespace, inOwn(configMap("a", ""))}, []string{ownNamespace, inOwn(configMap("b", ""))}
			e.config(namedBundle("a", "", a...))
			e.apply()
			e.config(namedBundle("a", order[0], a...), namedBundle("b", order[1], b...))
			e.apply()
			e.create(inOwn(object("Secret", "theirs", "")))
			e.destroy().has("Deleting Namespace $NS-own takes other objects with it", "1 object (1 Secret)")
			e.absent("Namespace/$NS-own")
		})
	}
}

func TestWhatKeepsANamespace(t *testing.T) {
	e := newEnv(t)
	rest, keep := configMap("rest", ""), rule("Secret/**", "keep = true")
	e.create(object("ClusterRole", "$NS", ""))
	e.config(bundleWith(keep, ownNamespace, inOwn(object("Secret", "kept", "")), inOwn(configMap("forgotten", "")), rest))
	e.apply()
	e.config(bundleWith(keep+"prune = false", ownNamespace, inOwn(object("Secret", "kept", "")), rest))
	e.apply()
	e.equal(e.get("ConfigMap/$NS-own/forgotten").Holder(), "")

	e.config(bundleWith(keep+"prune_contents = true", rest))
	e.apply()
	e.planIsEmpty()

	// What is owned from outside the namespace does not go anyway.
	e.remove("Secret/$NS-own/kept")
	e.patch("ConfigMap/$NS-own/forgotten", "metadata: {ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: $NS, uid: "+e.get("ClusterRole/$NS").UID()+"}]}")
	e.config(bundle(rest))
	e.apply()
	e.exist("ConfigMap/$NS-own/forgotten")
}

func TestMovesInTwoApplies(t *testing.T) {
	declare := map[string]func(label string, documents ...string) string{
		"bundle": func(label string, documents ...string) string {
			return namedBundle(label, fmt.Sprintf("field_manager = %q", label), append(documents, configMap(label, ""))...)
		},
		"manifest": func(label string, documents ...string) string {
			if documents == nil {
				return ""
			}
			return resource(label, documents[0])
		},
	}
	for _, route := range [][2]string{{"bundle", "bundle"}, {"bundle", "manifest"}, {"manifest", "bundle"}} {
		t.Run(route[0]+" to "+route[1], func(t *testing.T) {
			e := newEnv(t)
			from, to := declare[route[0]], declare[route[1]]
			before, edited := object("Secret", "s", "stringData: {kept: x, dropped: x}"), object("Secret", "s", "stringData: {kept: z}")
			e.config(from("from", before))
			e.apply()
			unchanged := e.uids("Secret/s")
			e.config(from("from", before), to("to", edited))
			e.apply()
			e.config(from("from"), to("to", edited))
			e.apply()
			unchanged()
			e.equal(e.get("Secret/s")["data"], `{"kept":"eg=="}`)
			e.planIsEmpty().lacks("Warning")
			e.destroy()
			e.absent("Secret/s")
		})
	}
}

func TestAMoveThatIsCalledOff(t *testing.T) {
	declare := map[string]func(label, text string) string{
		"bundle":   func(label, text string) string { return namedBundle(label, "", text) },
		"manifest": func(label, text string) string { return resource(label, text) },
	}
	for _, route := range [][2]string{{"bundle", "bundle"}, {"bundle", "manifest"}, {"manifest", "bundle"}, {"manifest", "manifest"}} {
		t.Run(route[0]+" to "+route[1], func(t *testing.T) {
			e := newEnv(t)
			var from, to []string
			for i, text := range []string{configMap("c", ""), object("Secret", "s", ""), ownNamespace} {
				from, to = append(from, declare[route[0]](fmt.Sprint("from", i), text)), append(to, declare[route[1]](fmt.Sprint("to", i), text))
			}
			objects := []string{"ConfigMap/c", "Secret/s", "Namespace/$NS-own"}
			e.config(from...)
			e.apply()
			unchanged := e.uids(objects...)
			e.config(append(to, from...)...)
			e.apply()
			e.config(from...)
			e.apply().has("left in the cluster, because another resource holds it")
			unchanged()
			e.planIsEmpty().lacks("Warning")
			e.destroy()
			e.absent(objects[:2]...)
		})
	}
}

func TestAnAdoptionWhoseWriteIsLost(t *testing.T) {
	for name, existing := range map[string][]string{"in a create": nil, "in an update": {namedBundle("to", "", configMap("own", ""))}} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			from, to := namedBundle("from", `field_manager = "from"`, configMap("c", "kept: x, dropped: x")), namedBundle("to", "", configMap("c", "kept: z"), configMap("own", ""))
			e.config(append(existing, from)...)
			e.apply()
			unchanged := e.uids("ConfigMap/c")
			e.config(from, to, provider("apply_retry_count = 0"))
			e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if isWrite(r) && !r.URL.Query().Has("dryRun") && strings.HasSuffix(r.URL.Path, "/c") {
					testcluster.Reset(w, r, next)
				}
				next.ServeHTTP(w, r)
			})
			e.start("apply").fails("ConfigMap $NS/c")
			e.connect(shared.URL)
			e.config(to)
			e.apply()
			unchanged()
			e.equal(e.get("ConfigMap/c")["data"], `{"kept":"z"}`)
			e.equal(e.get("ConfigMap/c").Holder(), e.state("to").Str("id"))
			e.planIsEmpty()
			e.destroy()
			e.absent("ConfigMap/c")
		})
	}
}

func TestMovesInOneApply(t *testing.T) {
	e := newEnv(t)
	a, b, data := configMap("a", ""), configMap("b", ""), claim("data", "")
	e.config(namedBundle("a", "", a, data, widgetCRD, widget("w", "")), namedBundle("b", "", b))
	e.apply()
	unchanged := e.uids("PersistentVolumeClaim/data", widgetCRDName, "Widget/w")

	// The old holder cannot hear of a new one that is planned after it.
	e.config(namedBundle("a", "", a, widget("w", "")), namedBundle("b", fmt.Sprintf(after, "a"), b, data, widgetCRD))
	e.applyFails("PersistentVolumeClaim $NS/data: one resource would delete the object, and its data", "Move it in two applies")
	unchanged()

	e.plan("-destroy")

	e.config(namedBundle("a", "", a, widget("w", "")), namedBundle("b", "", b, data, widgetCRD))
	e.apply().has("hand over to another resource")
	unchanged()
	e.planIsEmpty().lacks("Warning")

	// A move that is called off leaves the object with the resource that had it all along.
	e.config(namedBundle("a", "", a, widget("w", ""), data), namedBundle("b", "", b, data, widgetCRD))
	e.apply()
	e.config(namedBundle("a", "", a, widget("w", "")), namedBundle("b", "", b, data, widgetCRD))
	e.apply().has("keep for now: another resource holds it")
	unchanged()
	e.destroy()
	e.absent("PersistentVolumeClaim/data", widgetCRDName)
}

func TestAMoveToAResourceThatIsHeldUp(t *testing.T) {
	e := newEnv(t)
	a, moving := configMap("a", ""), []string{widgetCRD, widget("w", ""), object("Secret", "s", "")}
	e.config(namedBundle("a", "", append(moving, a)...))
	e.apply()
	unchanged := e.uids(widgetCRDName, "Widget/w", "Secret/s")
	e.config(waitOn("slow", "ConfigMap", `name = "go"`), namedBundle("a", "", a), namedBundle("b", "depends_on = [kubectl_wait.slow]", moving...))
	e.Env = append(e.Env, "TF_LOG_CORE=error", "TF_LOG_PATH="+filepath.Join(e.Dir, "log"))
	apply := e.start("apply")
	apply.until("the old holder was stopped", func() bool {
		log, _ := os.ReadFile(filepath.Join(e.Dir, "log"))
		return strings.Contains(string(log), "inconsistent final plan")
	})
	e.create(configMap("go", ""))
	<-apply.done
	output{e, apply.text()}.has("Nothing is deleted then: apply again")
	e.apply()
	unchanged()
	e.planIsEmpty()
}

func TestAnObjectThatBothHoldersDrop(t *testing.T) {
	e := newEnv(t)
	both := configMap("both", "")
	e.config(namedBundle("a", "", both, configMap("a", "")), namedBundle("b", "", both, configMap("b", "")))
	e.apply()
	e.config(namedBundle("a", "", configMap("a", "")), namedBundle("b", "", configMap("b", "")))
	e.apply().has("keep for now")
	e.apply().has(`both" = "prune"`)
	e.absent("ConfigMap/both")
}

func TestAMoveFromABundleThatHasNoMarks(t *testing.T) {
	e := newEnv(t)
	secret := object("Secret", "s", "")
	e.config(bundle(secret, configMap("rest", "")))
	e.apply()
	e.patch("Secret/s", "metadata: {annotations: {"+manifest.HolderAnnotation+": null}}")
	unchanged := e.uids("Secret/s")
	e.planIsEmpty()
	e.config(bundle(secret, configMap("rest", "")), resource("m", secret))
	e.apply()
	e.config(bundle(configMap("rest", "")), resource("m", secret))
	e.apply()
	unchanged()
}

func TestSecretsShiftWithACount(t *testing.T) {
	e := newEnv(t)
	for first := range 2 {
		e.config(resource("m", object("Secret", fmt.Sprintf("s${count.index + %d}", first), ""), fmt.Sprint("count = ", 5-first)))
		e.apply("-parallelism=2")
	}
	e.equal(len(e.list("Secret")), "4")
}

func TestKeptObjects(t *testing.T) {
	e := newEnv(t)
	annotated := func(name string) string {
		return strings.Replace(inOwn(configMap(name, "")), "name: "+name, "annotations: {helm.sh/resource-policy: keep}, name: "+name, 1)
	}
	keep := rule("ConfigMap/*/ruled*", "keep = true")
	staying := []string{ownNamespace, annotated("destroyed"), configMap("ruled", ""), configMap("late", ""), configMap("plain", "")}
	e.config(bundleWith(keep, append(staying, annotated("pruned"), configMap("ruled-out", ""))...))
	e.apply()
	e.patch("ConfigMap/late", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	e.config(bundleWith(keep, staying...))
	e.apply().has(`pruned" = "forget: it stays in the cluster, because it is to be kept"`)
	e.destroy().has("was left in the cluster, because it is to be kept", "Namespace $NS-own was left")
	e.exist("ConfigMap/$NS-own/pruned", "ConfigMap/$NS-own/destroyed", "ConfigMap/ruled", "ConfigMap/ruled-out", "ConfigMap/late")
	e.absent("ConfigMap/plain")
}

func TestA404FromDiscoveryProvesNothing(t *testing.T) {
	e := newEnv(t)
	e.config(provider("apply_retry_count = 0"), resource("m", configMap("m", "")), bundle(workload("Deployment", "d", "app", "replicas: 0")))
	e.apply()
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/api/v1" || r.URL.Path == "/apis/apps/v1" {
			http.NotFound(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	for _, refresh := range refreshModes {
		e.start("destroy", refresh).fails("lists the API v1 but answers 404", "lists the API apps/v1 but answers 404")
	}
	e.equal(len(e.instances("m"))+len(e.instances("bundle")), "2")
}
