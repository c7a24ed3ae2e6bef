package drift

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

const (
	aPod     = "apiVersion: v1, kind: Pod"
	aWidget  = "apiVersion: a.example.com/v1, kind: Widget"
	aRole    = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"
	aBinding = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: shop}"
	aCRD     = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
)

func of(t *testing.T, kind, fields string) manifest.Object {
	t.Helper()
	if fields == "" {
		return nil
	}
	return object(t, "{"+kind+", "+fields+"}")
}

func rule(group, resources, verbs string, more ...string) string {
	return fmt.Sprintf("{apiGroups: ['%s'], resources: [%s], verbs: [%s], %s}", group, resources, verbs, strings.Join(more, ""))
}

func rules(list ...string) string { return "rules: [" + strings.Join(list, ", ") + "]" }

func TestEdits(t *testing.T) {
	a, b := rule("", "a", "get"), rule("", "b", "get")
	for _, c := range []struct{ kind, before, after, want string }{
		{aRole, rules(a, b), rules(rule("", "c", "get"), a, b), `rules[0]: (absent) -> {"apiGroups":[""],"resources":["c"],"verbs":["get"]}`},
		{aRole, rules(a, b), rules(b), `rules[0]: {"apiGroups":[""],"resources":["a"],"verbs":["get"]} -> (absent)`},
		{aRole, rules(a, b), rules(b, a), "rules: the order changed"},
		{aRole, rules(a, rule("x", "b", "get")), rules(rule("x", "b", "list, get")),
			`rules[0].verbs[0]: (absent) -> "list"` + "\n" + `rules[0]: {"apiGroups":[""],"resources":["a"],"verbs":["get"]} -> (absent)`},
		{aPod, "spec: {containers: [{name: a, image: x}]}", "spec: {containers: [{name: b}, {name: a, image: z}]}",
			`spec.containers[name=b]: (absent) -> {"name":"b"}` + "\n" + `spec.containers[name=a].image: "x" -> "z"`},
		{aPod, "spec: {overhead: {cpu: 0.5}, hostPID: false}", "spec: {overhead: {cpu: 500m}, volumes: []}, status: {phase: x}", ""},
		{aWidget, "l: [{name: a, v: 1}, {name: b, v: 1}]", "l: [{name: b, v: 2}]", "l[name=b].v: 1 -> 2\n" + `l[name=a]: {"name":"a","v":1} -> (absent)`},
		{aWidget, "l: [-v, a, -v, b]", "l: [-v, c, -v, a, -v, b]", `l[0]: (absent) -> "-v"` + "\n" + `l[1]: (absent) -> "c"`},
		{aWidget, "l: [a, b, c]", "l: [a, x, c]", `l[1]: "b" -> "x"`},
		{aWidget, "a: null, b: 1", "a: null, b: null, c: null", "b: 1 -> (absent)\nc: (absent) -> null"},
		{"apiVersion: v1, kind: ConfigMap", "data: {a: x}", "data: {a: null}", `data.a: "x" -> ""`},
		{aWidget, "description: a", "description: b", `description: "a" -> "b"`},
		{aCRD, "spec: {a: {description: a}, description: {description: a, type: a}}", "spec: {a: {}, description: {description: b, type: b}}",
			`spec.description.type: "a" -> "b"` + "\n2 descriptions changed"},
	} {
		if got := (Style{}).Edits(of(t, c.kind, c.before), of(t, c.kind, c.after)); got != c.want {
			t.Errorf("%s to %s:\n%s\nwant\n%s", c.before, c.after, got, c.want)
		}
	}
}

func TestWhatIsCut(t *testing.T) {
	pod := func(container string) manifest.Object {
		return of(t, "apiVersion: apps/v1, kind: Deployment", "spec: {template: {spec: {containers: [{name: a, "+container+"}]}}}")
	}
	before, after := pod("image: x, workingDir: a"), pod("env: [{name: A}, {name: B}], image: z, tty: true, workingDir: b")
	const at = "spec.template.spec.containers[name=a]."
	want := at + `image: "x" -> "z"` + "\n" + at + `workingDir: "a" -> "b"` + "\nand 3 more: " + at + "{env{[name=A], [name=B]}, tty}"
	if got := (Style{Lines: 3}).Edits(before, after); got != want {
		t.Error(got)
	}
}

func TestDangerIsNeverCut(t *testing.T) {
	crd := func(text string, served bool) manifest.Object {
		var properties []string
		for i := range 150 {
			properties = append(properties, fmt.Sprintf("p%d: {description: %[2]s, pattern: %[2]s}", i, text))
		}
		return of(t, aCRD, fmt.Sprintf("spec: {versions: [{name: v1, schema: {%s}, served: %t}]}", strings.Join(properties, ", "), served))
	}
	before, after := crd("a", true), crd("b", false)
	for limit, want := range map[int]int{0: 40, 1: 2, 2: 2, 5: 5, 500: 152} {
		lines := strings.Split(Style{Lines: limit}.Edits(before, after), "\n")
		if len(lines) != want || lines[0] != "spec.versions[name=v1].served: true -> false" || !strings.HasSuffix(lines[len(lines)-1], "150 descriptions changed") {
			t.Errorf("in %d lines: %q", limit, lines)
		}
	}
	if got := (Style{}).Summary(before, after); got != "spec.versions[name=v1].served, spec.versions[name=v1].schema (150 changes), 150 descriptions changed" {
		t.Error(got)
	}
	wide := of(t, aRole, rules(rule("", strings.Repeat("configmaps, ", 30)+"secrets", "get")))
	if got := (Style{Lines: 1}).Edits(of(t, aRole, "metadata: {labels: {a: b}}"), wide); !strings.Contains(strings.Split(got, "\n")[0], "secrets") {
		t.Error(got)
	}
}

func TestDangers(t *testing.T) {
	const v1, v2 = "{name: v1, served: true, storage: true}", "{name: v2, served: true}"
	const view = "roleRef: {kind: Role, name: view}, "
	selectors := func(list string) string { return "aggregationRule: {clusterRoleSelectors: [" + list + "]}" }
	for _, c := range []struct{ kind, before, after, want string }{
		{aCRD, "", "spec: {scope: Cluster, versions: [" + v1 + "]}", ""},
		{aCRD, "spec: {versions: [" + v1 + "]}", "spec: {versions: [" + v2 + ", " + v1 + "]}", ""},
		{aCRD, "spec: {versions: [" + v1 + ", " + v2 + "]}", "spec: {versions: [" + v1 + "]}", "version v2 is removed"},
		{aCRD, "spec: {versions: [" + v1 + "]}", "spec: {versions: [{name: v1}, {name: v2, storage: true}]}", "version v1 is no longer served|the storage version changes from v1 to v2"},
		{aCRD, "spec: {scope: Namespaced}", "spec: {scope: Cluster}", "the scope changes from Namespaced to Cluster"},

		{aRole, "", rules(rule("", "a, b", "list, get"), rule("apps", "c/scale", "patch")), "newly grants get, list on a, b; patch on c.apps/scale"},
		{aRole, rules(rule("", "a", "get")), rules(rule("", "a, b", "get, list")), "newly grants get, list on b; list on a"},
		{aRole, rules(rule("", "a, b", "get, list")), rules(rule("", "b", "list, get"), rule("", "a", "get")), ""},
		{aRole, rules(rule("*", "'*'", "get"), rule("", "'*/scale'", "'*'")), rules(rule("x", "a", "get"), rule("", "b/scale", "patch")), ""},
		{aRole, rules(rule("", "a", "get")), rules(rule("", "a", "'*'")), "newly grants * on a"},
		{aRole, rules(rule("", "a", "get")), rules(rule("", "a", "get", "resourceNames: [x]")), ""},
		{aRole, rules(rule("", "a", "get", "resourceNames: [x]")), rules(rule("", "a", "get", "resourceNames: [x, z]")), "newly grants get on a named z"},
		{aRole, rules(rule("", "a", "get", "resourceNames: [x]")), rules(rule("", "a", "get")), "newly grants get on a"},
		{aRole, "rules: [{nonResourceURLs: ['/a/*'], verbs: [get]}]", "rules: [{nonResourceURLs: [/a/b, /c], verbs: [get]}]", "newly grants get on /c"},
		{aRole, selectors("{matchLabels: {a: b}}"), selectors("{matchLabels: {a: b, c: d}}"), ""},
		{aRole, selectors("{matchLabels: {a: b, c: d}}"), selectors("{matchLabels: {a: b}}"), "newly takes in the rules of ClusterRoles labelled a=b"},
		{aRole, "rules: []", "metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}", "newly adds its rules to view"},

		{aBinding, "", view + "subjects: [{kind: Group, name: all}]", "newly gives Role view to Group all"},
		{aBinding, view + "subjects: [{kind: ServiceAccount, name: a}, {kind: User, name: b}]", view + "subjects: [{kind: ServiceAccount, name: a, namespace: shop}]", ""},
		{aBinding, view + "subjects: [{kind: ServiceAccount, name: a}]", view + "subjects: [{kind: ServiceAccount, name: a, namespace: x}]", "newly gives Role view to ServiceAccount x/a"},
		{aBinding, view, "roleRef: {kind: ClusterRole, name: admin}", "binds ClusterRole admin in place of Role view"},
		{aWidget, "", rules(rule("", "a", "get")), ""},
	} {
		before, after := of(t, c.kind, c.before), of(t, c.kind, c.after)
		if got := strings.Join(Style{}.Dangers(before, after), "|"); got != c.want {
			t.Errorf("%s to %s: %q, want %q", c.before, c.after, got, c.want)
		}
		if before != nil && (len(Style{}.review(before, after).dangerous) > 0) != (c.want != "") {
			t.Errorf("%s to %s: the edits disagree with %q", c.before, c.after, c.want)
		}
	}
}

func TestReviewsKeepSecrets(t *testing.T) {
	for _, c := range []struct{ kind, mask, before, after string }{
		{"apiVersion: v1, kind: Secret", "none", "data: {p: canary1}", "data: {p: canary2, q: canary3}"},
		{aWidget, "l.0.v", "l: [{name: a, v: canary1}]", "l: [{name: b}, {name: a, v: canary2}]"},
		{aWidget, "l", "l: [{name: canary1}]", "l: [{name: canary2}]"},
		{aWidget, "l.*.name", "l: [{name: canary1, v: 1}]", "l: [{name: canary1, v: 2}, {name: canary2}]"},
		{aRole, "rules.*.resourceNames", "rules: []", rules(rule("", "a", "get", "resourceNames: [canary]"))},
		{aBinding, "subjects", "subjects: []", "subjects: [{kind: User, name: canary}]"},
		{aCRD, "spec.versions", "spec: {versions: [{name: canary1, storage: true}]}", "spec: {versions: [{name: canary2, storage: true}]}"},
	} {
		pattern, _ := manifest.ParsePattern(c.mask)
		s, before, after := Style{Mask: manifest.Mask{pattern}}, of(t, c.kind, c.before), of(t, c.kind, c.after)
		if said := fmt.Sprint(s.Edits(before, after), s.Summary(before, after), s.Dangers(before, after)); strings.Contains(said, "canary") || !strings.Contains(said, manifest.Masked) {
			t.Errorf("%+v: %s", c, said)
		}
	}
	for _, show := range []string{ShowNone, ShowHash} {
		s, before, after := Style{Show: show}, of(t, aRole, "rules: []"), of(t, aRole, rules(rule("", "canary", "get")))
		if said := fmt.Sprint(s.Edits(before, after), s.Dangers(before, after)); strings.Contains(said, "canary") || !strings.Contains(said, "grant more") {
			t.Errorf("%s: %s", show, said)
		}
	}
}

// Whatever two lists hold, each element is accounted for once, and a difference is never missed.
func TestAlignmentLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := func() []any {
		items := []any{}
		for range random.IntN(6) {
			n := func() any { return int64(random.IntN(3)) }
			items = append(items, []any{n(), map[string]any{"a": n(), "b": n(), "c": n()}, map[string]any{"name": n()}}[random.IntN(3)])
		}
		return items
	}
	for range 3000 {
		before, after := list(), list()
		var from, to []int
		for _, p := range align(before, after, "").pairs {
			from, to = append(from, p.from), append(to, p.to)
		}
		once := func(positions []int, length int) bool {
			positions = slices.DeleteFunc(positions, func(i int) bool { return i == absent })
			return len(positions) == length && len(slices.Compact(slices.Sorted(slices.Values(positions)))) == length
		}
		edits := Style{}.Edits(manifest.Object{"l": before}, manifest.Object{"l": after})
		if !once(from, len(before)) || !once(to, len(after)) || (edits == "") != manifest.Equal(before, after) {
			t.Fatalf("%v to %v: %q", before, after, edits)
		}
	}
}

func largeRole(size int, verb string) manifest.Object {
	list := make([]any, size)
	for i := range list {
		list[i] = map[string]any{"apiGroups": []any{""}, "resources": []any{"a"}, "resourceNames": []any{fmt.Sprint("n", i)}, "verbs": []any{verb}}
	}
	return manifest.Object{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": list}
}

func BenchmarkReview(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		before, after := largeRole(size, "get"), largeRole(size, "list")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Style{}.Edits(before, after)
			}
		})
	}
}
