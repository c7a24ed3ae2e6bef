package render

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: old}, spec: {template: {spec: {containers: [{name: a, image: a}, {name: b, image: b}], volumes: [{name: v, configMap: {name: made}}]}}}}`
	key = `{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {p: hunter2-of-text}}`
)

// compact returns the objects of a text as JSON without quotes.
func compact(t *testing.T, text string) string {
	t.Helper()
	stream, err := manifest.Parse("out", text)
	if err != nil {
		t.Fatal(err)
	}
	var all string
	for _, document := range stream.Documents {
		all += strings.ReplaceAll(manifest.Text(document.Object), `"`, "")
	}
	return all
}

func TestOverlay(t *testing.T) {
	const (
		label  = `'[{op: add, path: /metadata/labels, value: {l: x}}]'`
		merge  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: old}, spec: {replicas: 7}}`
		absent = `{apiVersion: v1, kind: Service, metadata: {name: gone}}`
	)
	for _, c := range []struct{ kustomization, has, lacks, warns string }{
		{"", "name:web,namespace:old", "", ""},
		{"namespace: new\r\nreplicas: [{name: web, count: 3}]\r\n", "namespace:new},spec:{replicas:3", "old", ""},
		{`{"images": [{"name": "a", "newName": "mirror/a"}], "resources": []}`, "image:mirror/a", "", ""},
		{"configMapGenerator: [{name: made, namespace: old, literals: [a=b]}]\npatches: [{target: {name: made}, patch: " + label + "}]", "configMap:{name:made-", "", ""},
		{`patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: old}, spec: {template: {spec: {containers: [{name: a, image: c}]}}}}'}]`, "[{image:c,name:a},{image:b,name:b}]", "", ""},
		{`patches: [{target: {kind: Secret}, patch: '{$patch: delete, kind: Any, metadata: {name: any}}'}]`, "web", "Secret", ""},
		{`patches: [{patch: '{$patch: delete, apiVersion: v1, kind: Secret, metadata: {name: key}}'}, {target: {name: key}, patch: ` + label + `}]`, "web", "Secret", `patches[1] changes nothing, since no object matches the target {"name":"key"}`},
		{`patches: [{target: {name: web}, patch: ` + label + `}, {target: {labelSelector: l=x}, patch: '` + merge + `'}]`, "replicas:7", "", ""},
		{"namespace: new\npatches: [{target: {namespace: new}, patch: " + label + "}]", "namespace:new", "l:x", "patches[0]"},
		{`patches: [{patch: "` + absent + `\n---\n` + merge + `"}]`, "replicas:7", "gone", "patches[0] changes nothing, since no object matches v1 Service gone"},
		{`patchesStrategicMerge: ['` + merge + `', '` + absent + `']`, "replicas:7", "gone", "patchesStrategicMerge[1]"},
		{"namePrefix: p-\npatchesJson6902: [{target: {name: p-web}, patch: \"- {op: add, path: /x, value: 1}\"}, {target: {name: none}, patch: \"- {op: remove, path: /x}\"}]", "x:1", "", "patchesJson6902[1]"},
		{`transformers: ['{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: p-, fieldSpecs: [{path: metadata/name}]}']`, "name:p-web", "", ""},
	} {
		c.kustomization = strings.ReplaceAll(c.kustomization, label, `"- {op: add, path: /metadata/labels, value: {l: x}}"`)
		out, warnings, err := Overlay(t.Context(), web+"\n---\n"+key, c.kustomization)
		got := compact(t, out)
		if err != nil || !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) ||
			len(warnings) != min(len(c.warns), 1) || !strings.Contains(strings.Join(warnings, ""), c.warns) {
			t.Errorf("%s\ngave %s, %q, %v", c.kustomization, got, warnings, err)
		}
	}
	if out, _, err := Overlay(t.Context(), "# nothing", "namespace: a"); out != "" || err != nil {
		t.Errorf("an empty text gave %q, %v", out, err)
	}
}

// Whatever route an object takes through kustomize, the fields that nothing
// patches mean what they meant to kubectl.
func TestOverlayKeepsValues(t *testing.T) {
	pieces := []string{"yes", "on", "n", "~", "null", "010", "0o7", "1e3", "1_000", "12:30", "2001-01-01", "=", "---", "#", ": ", " ", "\t", "\n", "\n", "\r", "é", "\u0085", "\u2028", "'", `"`, "a"}
	random := rand.New(rand.NewPCG(1, 2))
	var values []string
	for range 2000 {
		var value string
		for range random.IntN(4) {
			value += pieces[random.IntN(len(pieces))]
		}
		if !strings.HasPrefix(strings.TrimLeft(value, "\n\u2028"), "\t") { // kustomize fails to apply a JSON patch beside such lines
			values = append(values, value)
		}
	}
	text := "kind: List\r\nitems:\r\n- apiVersion: a/v1\r\n  kind: A\r\n  metadata: {name: a}\r\n  spec: &s {on: off, mode: 0644, day: 2001-01-01, big: 2000000000, half: 0.5, none: null, map: {}, list: []}\r\n  again: *s\r\n---\r\n" +
		string(manifest.JSON(map[string]any{"apiVersion": "a/v1", "kind": "A", "metadata": map[string]any{"name": "b"}, "spec": values}))
	before, _ := manifest.Parse("text", text)
	for _, kustomization := range []string{"namespace: x", `patches: [{target: {kind: A}, patch: '[{"op": "add", "path": "/x", "value": 1}]'}]`, `patches: [{target: {kind: A}, patch: '{kind: A, metadata: {name: any}, x: 1}'}]`} {
		out, _, err := Overlay(t.Context(), text, kustomization)
		after, _ := manifest.Parse("out", out)
		if err != nil || len(after.Documents) != 2 {
			t.Fatalf("%s: %v", kustomization, err)
		}
		if want, got := before.Documents[0].Object["again"], after.Documents[0].Object["again"]; !manifest.Equal(got, want) {
			t.Errorf("%s made %v of %v", kustomization, got, want)
		}
		for i, got := range after.Documents[1].Object.List("spec") {
			if got != values[i] {
				t.Errorf("%s made %#v of %q", kustomization, got, values[i])
			}
		}
	}
}

func TestOverlayReadsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	plugin := func(kind, fields string) string {
		return fmt.Sprintf(`["{apiVersion: builtin, kind: %s, metadata: {name: p}, %s}"]`, kind, fields)
	}
	for _, kustomization := range []string{
		"resources: [@]", "bases: [@]", "components: [@]", "crds: [@]", "configurations: [@]", "openapi: {path: @}", "helmCharts: [{name: a, repo: @}]",
		"patches: [{path: @}]", "patchesJson6902: [{path: @}]", "patchesStrategicMerge: [@]", "replacements: [{path: @}]",
		"configMapGenerator: [{name: a, files: [@]}]", "secretGenerator: [{name: a, envs: [@]}]", "secretGenerator: [{name: a, env: @}]",
		"generators: [@]", "transformers: [@]", "validators: [@]",
		"transformers: " + plugin("PatchTransformer", "Path: @"), "transformers: " + plugin("PatchStrategicMergeTransformer", "paths: [@]"),
		"transformers: " + plugin("ReplacementTransformer", "replacements: [{path: @}]"), "transformers: " + plugin("ValueAddTransformer", "targetFilePath: @"),
		"generators: " + plugin("ConfigMapGenerator", "files: [@]"),
	} {
		for _, place := range []string{"file.yaml", server.URL + "/a.yaml"} {
			if _, _, err := Overlay(t.Context(), web, strings.ReplaceAll(kustomization, "@", "'"+place+"'")); err == nil || !strings.Contains(err.Error(), "refers to a file or a URL") {
				t.Errorf("%s gave %v", kustomization, err)
			}
		}
	}
}

func TestOverlayErrors(t *testing.T) {
	for kustomization, want := range map[string]string{
		"namespce: a":                        `unknown field "namespce"`,
		"a: b\n\tc: d":                       "kustomization, line 2: invalid YAML",
		"namespace: a\n---\nkind: A":         "kustomization, line 3: a second document",
		"kind: Deployment":                   "kind should be Kustomization",
		"replicas: [{name: none, count: 1}]": "none",
		"secretGenerator: [{name: a, literals: [a=hunter2-a, hunter2-b]}]":                                                    "invalid literal source",
		"secretGenerator: [{name: a, literals: [a=hunter2-a, a=hunter2-b]}]":                                                  "repeats the key",
		`patches: [{patch: "stringData: {p: hunter2"}]`:                                                                       "patches[0] is not valid YAML",
		`patches: [{patch: "stringData: {p: hunter2}"}]`:                                                                      "patches[0]: unable to parse",
		`patches: [{patch: "- {op: add, path: /data/p, value: hunter2}"}]`:                                                    "patches[0]: must specify a target",
		`patches: [{target: {name: key}, patch: "- {op: test, path: /stringData/p, value: hunter2}"}]`:                        "patches[0]: testing value /stringData/p failed",
		`patches: [{target: {name: "("}, patch: "- {op: add, path: /data/p, value: hunter2}"}]`:                               "patches[0]: error parsing regexp",
		`patches: [{patch: "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: [hunter2]}"}]`:                  "patches[0]",
		`patchesJson6902: [{target: {name: key}, patch: "{op: add, path: /data/p, value: hunter2}"}]`:                         "decoding",
		`patchesJson6902: [{patch: "- {op: add, path: /data/p, value: hunter2}"}]`:                                            "kustomize gave up",
		`replacements: [{source: {name: key, fieldPath: stringData.p, options: {delimiter: "-", index: 9}}, targets: [{}]}]`:  "out of bounds",
		`replacements: [{source: {name: key, fieldPath: stringData.p.q}, targets: [{select: {name: web}, fieldPaths: [a]}]}]`: "wrong node kind",
	} {
		_, _, err := Overlay(t.Context(), web+"\n---\n"+key, kustomization)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(problem.Text(err), "hunter") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngave %v", kustomization, err)
		}
	}
	for text, want := range map[string]string{key + "\n---\n" + strings.Replace(key, "name: key", "name: key, namespace: b", 1): "several objects would become Secret a/key", key + "\n---\n" + key: "text, line 3: duplicate Secret key", "apiVersion: v1\nkind: Secret": "text, line 1: "} {
		if _, _, err := Overlay(t.Context(), text, "namespace: a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func BenchmarkOverlay(b *testing.B) {
	var many strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&many, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: b}}\n", i)
	}
	argo, _ := os.ReadFile("../../../../shared/real/argocd-v3.5.1.yaml")
	const move = "namespace: new\nlabels: [{pairs: {team: a}}]\n"
	for name, text := range map[string]string{"ConfigMaps": many.String(), "ArgoCD": string(argo)} {
		for change, kustomization := range map[string]string{"move": move, "patch": move + `patches: [{target: {kind: ConfigMap}, patch: "{kind: A, metadata: {name: a}, data: {c: d}}"}]`} {
			b.Run(name+"/"+change, func(b *testing.B) {
				if text == "" {
					b.Skip("../shared/real is absent; it is not part of the project")
				}
				for b.Loop() {
					if _, _, err := Overlay(b.Context(), text, kustomization); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
