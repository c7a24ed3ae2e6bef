package drift

import (
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func object(t *testing.T, text string) manifest.Object {
	t.Helper()
	stream, err := manifest.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return stream.Documents[0].Object
}

func TestCompare(t *testing.T) {
	const pod, custom = "apiVersion: v1, kind: Pod", "apiVersion: a.example.com/v1, kind: Widget"
	const keyedByID = `metadata: {managedFields: [{fieldsV1: {"f:spec": {"f:l": {'k:{"id":1}': {"f:id": {}}}}}}]}`
	for _, c := range []struct{ kind, want, live, paths string }{
		{pod, "spec: {overhead: {cpu: 0.5, memory: 2048Mi}}", "spec: {overhead: {cpu: 500m, memory: 2Gi}}", ""},
		{pod, "metadata: {labels: {a: 2048Mi}}", "metadata: {labels: {a: 2Gi}}", "metadata.labels.a"},
		{pod, "spec: {hostPID: false, volumes: [], hostname: '', affinity: null}", "spec: {dnsPolicy: x}", ""},
		{pod, "spec: {enableServiceLinks: false}", "spec: {}", "spec.enableServiceLinks"},
		{pod, "spec: {containers: [{name: a, image: x}]}", "spec: {containers: [{name: b}, {name: a, image: x, tty: true}]}", ""},
		{pod, "spec: {containers: [{name: a, args: [x]}]}", "spec: {containers: [{name: a, args: [x, z]}]}", "spec.containers[name=a].args[1]"},
		{pod, "spec: {initContainers: [{name: a}, {name: b}]}", "spec: {initContainers: [{name: b}, {name: a}]}", "spec.initContainers"},
		{pod, "status: {phase: Running}", "status: {phase: Failed}", ""},
		{custom, "metadata: {finalizers: [a]}", "metadata: {finalizers: [b, a]}", ""},
		{custom, "spec: {enabled: false}", "spec: {}", "spec.enabled"},
		{custom, "spec: {l: [{id: 1}]}", "spec: {l: [{id: 1, x: 1}, {id: 2}]}", "spec.l[0].x spec.l[1]"},
		{custom, "spec: {l: [{id: 1}]}", "spec: {l: [{id: 2}, {id: 1, x: 1}]}, " + keyedByID, ""},
	} {
		var paths []string
		for _, change := range Compare(object(t, "{"+c.kind+", "+c.want+"}"), object(t, "{"+c.kind+", "+c.live+"}"), true) {
			paths = append(paths, change.Path.String())
		}
		if got := strings.Join(paths, " "); got != c.paths {
			t.Errorf("%s against %s differs in %q, want %q", c.want, c.live, got, c.paths)
		}
	}
}

func TestProtect(t *testing.T) {
	for _, c := range []struct{ ignore, previous, want, live, sent string }{
		{"a", "a: 1", "a: 1", "a: 5", "a: 5"},
		{"a", "{a: null, b: 1}", "{a: null, b: 1}", "a: 5", "b: 1"},
		{"a", "a: 1", "a: 2", "a: 5", "a: 2"},
		{"a", "a: 1", "b: 1", "a: 5", "{a: 5, b: 1}"},
		{"a", "a: 1", "b: 1", "a: 1", "b: 1"},
		{"a", "{a: 1, b: 1}", "{a: 1, b: 1}", "b: 1", "b: 1"},
		{"m", "m: {a: 1, b: 1}", "m: {a: 1, b: 2}", "m: {a: 5, b: 5, c: 5}", "m: {a: 5, b: 2}"},
		{"l.0.v", "l: [{name: a, v: 1}]", "l: [{name: a, v: 1}]", "l: [{name: z, v: 9}, {name: a, v: 5}]", "l: [{name: a, v: 5}]"},
		{"l.*.v", "l: [{name: a, v: 1}]", "l: [{name: a, v: 1}]", "l: []", "l: [{name: a, v: 1}]"},
		{"l[name=z]", "l: [{name: a}]", "l: [{name: a}]", "l: [{name: a}, {name: z}]", "l: [{name: a}, {name: z}]"},
	} {
		pattern, _ := manifest.ParsePattern(c.ignore)
		got := Protect(object(t, c.want), object(t, c.previous), object(t, c.live), []manifest.Path{pattern}, true).Object
		if !manifest.Equal(got, object(t, c.sent)) {
			t.Errorf("%+v sent %s", c, manifest.JSON(got))
		}
	}
}

func TestReportFocusesOnTheDifference(t *testing.T) {
	long := strings.Repeat("x", 5000)
	want, live := object(t, "a: "+long+"one"+long), object(t, "a: "+long+"two"+long)
	report := Style{Show: ShowFull}.Report(Diff(want, live), want, live)
	if len(report) > 400 || !strings.Contains(report, "xonex") || !strings.Contains(report, "xtwox") {
		t.Error(report)
	}
}
