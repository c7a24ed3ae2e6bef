package kubectl_test

import "testing"

func TestKustomizeFunction(t *testing.T) {
	e := newEnv(t)
	e.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: upstream}, data: {a: x}, immutable: no}")
	config := func(kustomization string) {
		e.write("k.yaml", kustomization)
		e.config(block("kubectl_manifest", "each", `for_each = provider::kubectl::split_documents(provider::kubectl::kustomize(file("app.yaml"), file("k.yaml")))`, "yaml_body = each.value"))
	}
	config("namespace: $NS\npatches:\n- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: upstream}, data: {b: z}}'\n- patch: '{apiVersion: v1, kind: Service, metadata: {name: none}}'")
	e.apply()
	e.equal(e.get("ConfigMap/c")["data"], `{"a":"x","b":"z"}`)
	e.planIsEmpty()

	config("patches: [{path: patch.yaml}]")
	e.planFails("kustomization: patches refers to a file or a URL", "in place of path")
}
