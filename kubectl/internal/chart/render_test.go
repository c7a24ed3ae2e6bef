package chart

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// shown returns the keys of a ConfigMap whose values a plan would print.
func shown(d Document) (keys string) {
	masked := d.Hidden.Apply(d.Object).Map("data")
	for key := 'a'; key <= 'z'; key++ {
		if value := masked[string(key)]; value != nil && value != manifest.Masked {
			keys += string(key)
		}
	}
	return keys
}

func TestGeneratedFields(t *testing.T) {
	client, _ := connect(t, shared.URL)
	r := release(t, withTemplate(t, configMap+`
  a: fixed
  b: {{ randAlphaNum 12 | quote }}
  c: {{ randNumeric 1 | quote }}
  d: {{ now | date "2006" | quote }}
  e: {{ (genSignedCert "web" nil nil 1 (genCAWithKey "ca" 1 (genPrivateKey "ecdsa"))).Cert | b64enc }}
  f: {{ uuidv4 | trunc 1 | quote }}
  g: {{ randInt 0 2 | quote }}
  h: {{ keys (dict "q" 1 "w" 1 "e" 1 "r" 1 "t" 1 "y" 1) | join "" }}
  i: {{ randBytes 8 | sha256sum | quote }}
  j: {{ randAlpha 8 | len | quote }}
`))
	var plans []string
	var passwords []any
	for range 2 {
		planned, _, err := Preview(t.Context(), client, r, Coming{})
		check(t, err)
		applied, err := Render(t.Context(), client, r)
		check(t, err)
		for _, d := range []Document{planned.Documents[0], applied.Documents[0]} {
			if plans = append(plans, d.Hidden.Apply(d.Object).YAML()); shown(d) != "ahj" || plans[len(plans)-1] != plans[0] {
				t.Errorf("%s\nand at first\n%s", plans[len(plans)-1], plans[0])
			}
		}
		passwords = append(passwords, applied.Documents[0].Object.Field("data", "b"))
		if planned.keepGenerated(applied.Documents); !manifest.Equal(planned.Documents[0].Object, applied.Documents[0].Object) {
			t.Error("generated values were not kept")
		}
	}
	if passwords[0] == passwords[1] {
		t.Errorf("two applies both got %s", passwords[0])
	}
}

func TestSensitiveValuesAreFoundWhereverTheyGo(t *testing.T) {
	client, helm := connect(t, shared.URL)
	helm("install", "secret", withTemplate(t, "{apiVersion: v1, kind: Secret, metadata: {name: old}, stringData: {p: looked-up}}"))
	const template = configMap + `
  a: plain
  b: {{ .Values.password | quote }}
  c: {{ .Values.password | b64enc }}
  d: {{ printf "x:%s" .Values.password | b64enc | printf "{\"auth\":\"%s\"}" | b64enc }}
  e: {{ .Values.password | urlquery }}
  f: {{ .Values.pin | quote }}
  g: {{ toJson .Values | quote }}
  h: {{ (lookup "v1" "Secret" "default" "old").data.p | b64dec }}
  i: {{ .Values.password | upper | quote }}
  j: {{ .Values.password | sha256sum | quote }}
  k: "17"
`
	for guard, want := range map[string]string{"": "ak", `{{ if ne .Values.mode "ON" }}{{ fail "no" }}{{ end }}`: "ak"} {
		rendered, _, err := Preview(t.Context(), client, release(t, withTemplate(t, template+guard), `{password: 'hun"ter 2', pin: 7, mode: "ON"}`), Coming{})
		check(t, err)
		if got := shown(rendered.Documents[0]); got != want {
			t.Errorf("with the guard %q the plan shows %s, want %s", guard, got, want)
		}
	}
}

func TestErrorsSayWhereAndHoldNoSecret(t *testing.T) {
	client, _ := connect(t, shared.URL)
	for _, c := range []struct {
		template string
		more     []string
		want     string
	}{
		{template: "\n\n{{ .Values.a.b.c }}", want: "app/templates/all.yaml:3"},
		{template: "\n{{ nonsense }}", want: "app/templates/all.yaml:2"},
		{template: `{{ fail (printf "bad %s %s %v" .Values.password (b64enc .Values.password) .Values.pin) }}`, want: "all.yaml:1:3): bad (sensitive value)"},
		{template: configMap + "---\n\nkind: a: {{ .Values.password }}\n", want: "app/templates/all.yaml as rendered, line 7"},
		{template: "kind: ConfigMap", want: "all.yaml as rendered: apiVersion is missing"},
		{template: "{apiVersion: v1, kind: Pod, metadata: {name: a-{{ .Values.password }} }}", want: "Names cannot be hidden"},
		{template: `{{ lookup "v1" "Secret" "default" "../x" }}`, want: "is not allowed"},
		{more: []string{"values.schema.json", `{"properties": {"password": {"pattern": "^x"}}}`}, want: "at '/password'"},
		{more: []string{"Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: <1.10}"}, want: "needs Kubernetes <1.10"},
	} {
		ctx := diagnostics.Start(t.Context())
		_, _, err := Preview(ctx, client, release(t, withTemplate(t, c.template, c.more...), "{password: hunter2, pin: 91827364}"), Coming{})
		if err == nil {
			t.Errorf("%s: no error", c.want)
			continue
		}
		text := diagnostics.Redact(ctx, problem.Text(err))
		if !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVy") || strings.Contains(text, "1827364") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %s", c.want, text)
		}
	}
}

func TestHelmsWarningsQuoteNoValue(t *testing.T) {
	client, _ := connect(t, shared.URL)
	var logged bytes.Buffer
	keepValuesOutOfLog()
	if _, filtered := log.Writer().(withoutValues); !filtered {
		t.Fatal("the log is not filtered")
	}
	log.SetOutput(withoutValues{&logged})
	defer log.SetOutput(withoutValues{os.Stderr})
	_, err := Render(t.Context(), client, release(t, withTemplate(t, "", "values.yaml", "a: {b: hunter2, c: {d: hunter2}}"), "a: {b: {x: 1}, c: 1}"))
	if text := logged.String(); err != nil || !strings.Contains(text, "app.a.b") || !strings.Contains(text, "app.a.c") || strings.Contains(text, "hunter2") {
		t.Error(text, err)
	}
}

func TestWhatCannotBeKnownAtPlan(t *testing.T) {
	client, _ := connect(t, shared.URL)
	crd, err := parse("", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: soon.example.com, versions: [{name: v1, served: true}]}}")
	check(t, err)
	coming := Coming{CRDs: []manifest.Object{crd[0].Object}, Has: func(ref manifest.Ref) bool { return ref.Name == "soon" || ref.Name == "a" }}
	for template, want := range map[string]string{
		configMap + `  a: {{ randAlpha 3 }}{{ .Capabilities.APIVersions.Has "never.example.com/v1" }}`: "",
		configMap + `  a: "{{ .Capabilities.APIVersions.Has "soon.example.com/v1" }}"`:                 "asks for an API",
		`{{ if not (.Capabilities.APIVersions.Has "other.example.com/v1") }}{{ fail "no" }}{{ end }}`:  "asks for an API",
		configMap + `  a: "{{ lookup "v1" "Secret" "default" "soon" }}"`:                               "about to create",
		configMap + `  a: "{{ lookup "v1" "ConfigMap" "default" "a" }}{{ lookup "x/v1" "X" "" "" }}"`:  "",
		"{apiVersion: v1, kind: Pod, metadata: {name: a-{{ randAlpha 5 }} }}":                          "is generated",
	} {
		if _, unknown, err := Preview(t.Context(), client, release(t, withTemplate(t, template)), coming); err != nil || !strings.Contains(unknown, want) || (want == "") != (unknown == "") {
			t.Errorf("%s: %q, %v", template, unknown, err)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ values, key, value, want string }{
		{"a: {b: 1}", "a.c", `x,y=\z`, `{"a":{"b":1,"c":"x,y=\\z"}}`},
		{"", "a", `{"b": 1}`, `{"a":"{\"b\": 1}"}`},
		{"a: 1", "a.b", "1", `set["a.b"] cannot be set`},
		{"", "a=1,b", "2", "cannot be set"},
		{"a: 1\nb: [hunter2\n", "a", "", "sensitive_values[0], line 2: the text is not valid YAML"},
		{"a: *hunter2", "a", "", "sensitive_values[0] is not a YAML map"},
		{"hunter2.yaml", "a", "", "is not a YAML map"},
	} {
		values, err := MergeValues(nil, []string{c.values}, map[string]string{c.key: c.value})
		if got := fmt.Sprint(string(manifest.JSON(values.merged)), err); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%v: %s", c, got)
		}
	}
}
