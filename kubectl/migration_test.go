package kubectl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

const recorded = "testdata/compat/states/"

// restore rebuilds, under this test's names, the objects and the state that
// another provider left. It returns that provider's configuration.
func (e *env) restore(release string) string {
	localize := func(path string) string { return strings.ReplaceAll(e.read(path), "shop", e.ns) }
	state := localize(recorded + release + "/terraform.tfstate.json")
	for _, live := range e.decode(localize(recorded + release + "/live.json")).Maps("items") {
		written := live.Authored()
		written.Map("metadata")["annotations"] = live.Field("metadata", "annotations")
		object, client := e.parse(string(manifest.JSON(written)))
		created, err := client.Create(e.Context(), object, metav1.CreateOptions{FieldManager: "HashiCorp"})
		e.must(err)
		state = strings.ReplaceAll(state, live.UID(), string(created.GetUID()))
	}
	// An old Terraform does not store a schema's sensitive marks, and would plan to remove them.
	if regexp.MustCompile(`Terraform v1\.[0-7]\.`).MatchString(e.terraform("version").text) {
		state = strings.ReplaceAll(state, "sensitive_attributes", "unread")
	}
	e.write("terraform.tfstate", state)
	return localize(recorded + "main.tf")
}

func (e *env) editState(pairs ...string) {
	e.write("terraform.tfstate", strings.NewReplacer(pairs...).Replace(e.read(filepath.Join(e.Dir, "terraform.tfstate"))))
}

func TestCoreChangedSourcePlansNothing(t *testing.T) {
	for _, release := range []string{"gavinbunney-1.19.0", "alekc-2.4.1"} {
		t.Run(release, func(t *testing.T) {
			e := newEnv(t)
			config := e.restore(release)
			e.config(config)
			e.planIsEmpty()
			owner, _, _ := strings.Cut(release, "-")
			e.terraform("state", "replace-provider", "-auto-approve", "registry.terraform.io/"+owner+"/kubectl", testcluster.ProviderSource)
			e.planIsEmpty("-refresh=false")
			e.plan("-destroy").has("stringData: (sensitive value)").lacks("p: x")
			e.expectRequests(e.requests(), writes, "", 0)

			// Drift that the old provider missed.
			e.patch("Secret/s", "stringData: {p: changed}")
			e.patch("ClusterRole/$NS", `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`)
			e.plan().plans("secret updated", "role updated")

			config = strings.NewReplacer(`, \"b\": \"2\"}}"`, `}}"`+"\n"+ssa, `\"p\": \"x\"`, `\"q\": \"y\"`).Replace(config)
			e.config(strings.Replace(config, `\"a\": \"1\"`, `\"a\": \"3\"`, 1))
			e.apply()
			e.equal(e.get("ConfigMap/c")["data"], `{"a":"3"}`)
			e.equal(keys(e.get("Secret/s").Map("data")), "q")
			e.planIsEmpty()
			e.destroy()
			e.absent("ConfigMap/c", "ClusterRole/$NS")
		})
	}
}

func TestPendingDriftShowsWithoutRefresh(t *testing.T) {
	e := newEnv(t)
	e.config(e.restore("gavinbunney-1.19.0"))
	e.editState(`"live_manifest_incluster": "`, `"live_manifest_incluster": "refreshed since `)
	e.planIsEmpty("-refresh=false") // a differing fingerprint alone is not drift
	e.patch("ConfigMap/c", "data: {a: changed}")
	e.plan("-refresh=false").plans("cm updated").has(`data.a: want "1", live "changed"`)
}

func TestVersionZeroStateUpgrades(t *testing.T) {
	e := newEnv(t)
	e.config(e.restore("gavinbunney-1.19.0"))
	e.editState(`"schema_version": 1`, `"schema_version": 0`, `"force_conflicts": false,`, "", `"apply_only": false,`, "")
	e.planIsEmpty("-refresh=false")
	e.planIsEmpty()
}

func TestServerSideSecretOfAnOldProviderIsPruned(t *testing.T) {
	e := newEnv(t)
	old := object("Secret", "s", "stringData: {kept: x, dropped: x}")
	e.config(resource("s", old, ssa))
	e.apply()
	e.applyAs("kubectl", old) // they send stringData, so the server records no owner for data
	e.config(resource("s", object("Secret", "s", "stringData: {kept: x}"), ssa))
	e.apply()
	e.equal(keys(e.get("Secret/s").Map("data")), "kept")
}

func TestSeveralDocumentsInOldStateOnlyWarn(t *testing.T) {
	e := newEnv(t)
	const end, more = `\"b\": \"2\"}}`, `\"b\": \"2\"}}\n---\nkind: Ignored`
	config := e.restore("gavinbunney-1.19.0")
	e.editState(end, more)
	e.config(strings.Replace(config, end, more, 1))
	e.planIsEmpty().has("Only the first document is applied", "kubectl_bundle")
}

func TestMovedFromKubectlProviders(t *testing.T) {
	for _, release := range []string{"gavinbunney-1.19.0", "alekc-2.4.1", "alekc-3.0.0-beta3"} {
		t.Run(release, func(t *testing.T) {
			e := newEnv(t)
			config := regexp.MustCompile(`resource "(\w+)" "(\w+)"`).ReplaceAllString(e.restore(release), "moved {\nfrom = $1.$2\nto = $1.new_$2\n}\nresource \"$1\" \"new_$2\"")
			e.config(config)
			e.apply().plans().has("kubectl_manifest.cm has moved to kubectl_manifest.new_cm", "0 added, 0 changed, 0 destroyed")
			e.planIsEmpty()
			e.expectRequests(e.requests(), writes, "", 0)

			e.config(strings.Replace(config, `, \"b\": \"2\"`, "", 1))
			e.apply().plans("new_cm updated")
			e.equal(e.get("ConfigMap/c")["data"], `{"a":"1"}`)
			e.equal(e.state("new_cm")["show_drift_values"], "full")
		})
	}
}

// OpenTofu asks a provider to move a resource only if its type changes, so it
// refuses alekc 3's higher schema version. The guide's way round is adoption.
func TestAlekc3StateIsAdoptedOnOpenTofu(t *testing.T) {
	e := newEnv(t)
	e.CLI = testcluster.Tool("tofu")
	config := e.restore("alekc-3.0.0-beta3")
	before := e.get("ConfigMap/c").UID()
	e.config(config)
	e.terraform(append([]string{"state", "rm"}, strings.Fields(e.terraform("state", "list").text)...)...)
	e.apply().has("Existing object adopted", "0 destroyed")
	e.equal(e.state("cm")["uid"], before)
	e.expectRequests(e.requests(), "create delete", "", 0)
	e.planIsEmpty()
}

func TestMovedFromKubernetesManifest(t *testing.T) {
	e := newEnv(t)
	e.applyAs("Terraform", configMap("c", "a: x, b: x"))
	before := e.get("ConfigMap/c")
	// In state, a value of dynamic type lies beside its type, which the move does not need.
	dynamic := fmt.Sprintf(`{"type": "dynamic", "value": %s}`, manifest.JSON(before.Authored()))
	e.write("terraform.tfstate", `{"version": 4, "terraform_version": "1.8.0", "serial": 1, "lineage": "x", "resources": [{
		"mode": "managed", "type": "kubernetes_manifest", "name": "old", "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
		"instances": [{"schema_version": 1, "attributes": {"manifest": `+dynamic+`, "object": `+dynamic+`, "field_manager": [], "wait": []}}]}]}`)
	moved := "moved {\nfrom = kubernetes_manifest.old\nto = kubectl_manifest.c\n}"
	e.config(moved, resource("c", configMap("c", "a: x, b: x"), ssa, "force_new = true"))
	e.apply().plans("c updated")
	e.equal(e.get("ConfigMap/c").ResourceVersion(), before.ResourceVersion())
	e.planIsEmpty()

	e.config(resource("c", configMap("c", "a: z"), ssa))
	e.apply()
	e.equal(e.get("ConfigMap/c")["data"], `{"a":"z"}`)
}

func TestCoreImport(t *testing.T) {
	e := newEnv(t)
	service := object("Service", "s", "spec: {ports: [{port: 80}]}")
	e.create(service, object("NetworkPolicy", "np", "spec: {podSelector: {}}"), object("ClusterRole", "$NS", ""))
	before := e.get("Service/s")
	e.config(resource("s", labelled(service, "new: label"), "force_new = true"),
		resource("np", object("NetworkPolicy", "np", "spec: {podSelector: {}}")), resource("role", object("ClusterRole", "$NS", "")))
	e.start("import", "kubectl_manifest.s", "Service/s").fails("apiVersion//kind//name//namespace")
	e.start("import", "kubectl_manifest.s", "v1//Service//none").fails("not found in the namespace default")
	e.terraform("import", "kubectl_manifest.s", e.expand("v1//Service//s//$NS"))
	e.terraform("import", "kubectl_manifest.np", e.expand("/apis/networking.k8s.io/v1/namespaces/$NS/networkpolicys/np"))
	e.terraform("import", "kubectl_manifest.role", e.expand("rbac.authorization.k8s.io/v1//ClusterRole//$NS"))
	output{e, e.state("s").Str("yaml_body")}.has("port: 80").lacks("status", "managedFields", "uid", "resourceVersion", "creationTimestamp")
	e.apply().plans("s updated", "np updated", "role updated").lacks("Warning")
	after := e.get("Service/s")
	e.equal([]any{after.UID(), after.Str("spec", "clusterIP")}, manifest.Text([]any{before.UID(), before.Str("spec", "clusterIP")}))
	e.planIsEmpty()
}

func TestImportByIdentity(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("c", "a: x"))
	imported := `import {
		to       = kubectl_manifest.c
		identity = { api_version = "v1", kind = "ConfigMap", name = "c", namespace = "$NS" }
	}`
	e.config(imported)
	<-e.start("plan", "-generate-config-out=generated.tf").done
	generated := filepath.Join(e.Dir, "generated.tf")
	output{e, e.read(generated)}.has("yaml_body = null # sensitive") // the manual says so
	e.must(os.Remove(generated))

	e.config(imported, resource("c", configMap("other", "")))
	e.planFails("the object that was imported is ConfigMap $NS/c")
	e.config(imported, resource("c", configMap("c", "a: z")))
	e.apply().has("1 imported, 0 added, 1 changed, 0 destroyed")
	e.equal(e.instances("c")[0]["identity"], `{"api_version":"v1","kind":"ConfigMap","name":"c","namespace":"$NS"}`)
}

func TestSchemaCoversTheOldProviders(t *testing.T) {
	e := newEnv(t)
	e.config()
	_, text, _ := strings.Cut(e.terraform("providers", "schema", "-json").text, "{")
	ours := e.decode("{"+text).Map("provider_schemas", testcluster.ProviderSource)
	var compare func(at string, theirs, ours manifest.Object)
	compare = func(at string, theirs, ours manifest.Object) {
		for name := range theirs.Map("attributes") {
			want, got := theirs.Map("attributes", name), ours.Map("attributes", name)
			if !manifest.Equal(want["type"], got["type"]) || want["required"] != got["required"] ||
				want["optional"] == true && got["optional"] != true || want["sensitive"] == true && got["sensitive"] != true {
				t.Errorf("%s.%s is %v, and must be like %v", at, name, got, want)
			}
		}
		for name := range theirs.Map("block_types") {
			want, got := theirs.Map("block_types", name), ours.Map("block_types", name)
			if want["nesting_mode"] != got["nesting_mode"] || got["max_items"] != nil {
				t.Errorf("the block %s.%s is missing or stricter", at, name)
			}
			compare(at+"."+name, want.Map("block"), got.Map("block"))
		}
	}
	for _, release := range []string{"gavinbunney-1.19.0", "alekc-2.4.1", "alekc-3.0.0-beta3"} {
		theirs := e.decode(e.read("testdata/compat/schemas/" + release + ".json"))
		if theirs.Map("resource_schemas") == nil {
			t.Fatalf("%s has no resources", release)
		}
		compare(release+" provider", theirs.Map("provider", "block"), ours.Map("provider", "block"))
		for _, section := range []string{"resource_schemas", "data_source_schemas", "ephemeral_resource_schemas"} {
			for name := range theirs.Map(section) {
				compare(release+" "+name, theirs.Map(section, name, "block"), ours.Map(section, name, "block"))
			}
		}
	}
	for _, name := range []string{"token", "password", "client_key", "kubeconfig_raw"} {
		e.equal(ours.Field("provider", "block", "attributes", name, "sensitive"), "true")
	}
	e.equal(ours.Field("resource_schemas", "kubectl_manifest", "version"), "1")
	attributes, _ := manifest.ParsePattern("**.attributes.*")
	for _, at := range attributes.Find(ours) {
		if _, described := at.Key("description").Get(ours); !described && !strings.HasSuffix(at.String(), ".id") {
			t.Errorf("%s has no description", at)
		}
	}
}
