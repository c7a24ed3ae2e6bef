package compat

import (
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func parsed(t *testing.T, text string) manifest.Object {
	t.Helper()
	stream, err := manifest.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return stream.Documents[0].Object
}

func TestTrimming(t *testing.T) {
	// Each case is another provider's text, and then each of the user's with what is written for it.
	for _, steps := range [][]string{
		{`a: w`, `a: "w\n"`, `{"a":"w"}`, `{a: "w\n", b: "x\n"}`, `{"a":"w","b":"x\n"}`, `a: "v\n"`, `{"a":"v\n"}`, `a: "w\n"`, `{"a":"w\n"}`},
		{`{a.b: "l\nw", c: 1}`, `{a.b: "l\nw \n\n", c: 2}`, `{"a.b":"l\nw","c":2}`, `{a.b: "l\nw\n"}`, `{"a.b":"l\nw\n"}`},
		{`a: w`, `a: "w\u00a0"`, `{"a":"w"}`},
		{`l: [w]`, `l: [x, "w\n"]`, `{"l":["x","w"]}`, `l: [z, x, "w\n"]`, `{"l":["z","x","w"]}`, `l: ["w\n"]`, `{"l":["w"]}`},
		{`l: [{s: "w\n"}, {s: w}]`, `l: [{s: "w\n"}, {s: "w\n"}]`, `{"l":[{"s":"w\n"},{"s":"w"}]}`},
		{`l: [w]`, `l: [w, "w\n"]`, `{"l":["w","w\n"]}`},
		{`{a: w, b: x}`, `{a: "w\n", b: "x\n"}`, `{"a":"w\n","b":"x\n"}`},
		{`a: w`, `b: "w\n"`, `{"b":"w\n"}`},
		{`a: w`, `a: " w"`, `{"a":" w"}`},
		{`a: "w\n"`, `a: "w\n\n"`, `{"a":"w\n\n"}`},
	} {
		var at Trimming
		last := parsed(t, steps[0])
		for i := 1; i < len(steps); i += 2 {
			next := parsed(t, steps[i])
			if at = FollowTrimming(at, last, next); i == 1 {
				at = FindTrimming(last, next)
			}
			if got := manifest.Text(Trim(next, at)); got != steps[i+1] || !manifest.Equal(next, parsed(t, steps[i])) {
				t.Errorf("from %s, %s is written as %s", steps[0], steps[i], got)
			}
			last = next
		}
	}
}

func TestParseImportID(t *testing.T) {
	web := manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	for id, want := range map[string]manifest.Ref{
		"apps/v1//Deployment//web//shop":                                  web,
		"apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web":      web,
		"name=web,namespace=shop,kind=Deployment,apiVersion=apps/v1":      web,
		"apiVersion=v1,kind=ClusterRole,name=system:cn=a":                 {APIVersion: "v1", Kind: "ClusterRole", Name: "system:cn=a"},
		"v1//ClusterRole//cn=a,name=b":                                    {APIVersion: "v1", Kind: "ClusterRole", Name: "cn=a,name=b"},
		"apiVersion=v1,kind=ConfigMap,namespce=shop,name=web":             {},
		"apiVersion=v1,kind=ConfigMap,name=web,name=other":                {},
		"apiVersion=v1,kind=ConfigMap":                                    {},
		"/apis/rbac.authorization.k8s.io/v1/clusterroles/kind=a,name=web": {},
	} {
		if got, ok := ParseImportID(id); got != want || ok != (want.Name != "") {
			t.Errorf("%s gave %+v, %v", id, got, ok)
		}
	}
}
