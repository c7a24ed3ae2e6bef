package readiness

import (
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func compile(t *testing.T, text string) []Check {
	t.Helper()
	check, err := NewExpression(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return []Check{check}
}

func TestExpressions(t *testing.T) {
	const (
		isReady    = `status.conditions.exists(c, c.type == "Ready" && c.status == "True")`
		staleReady = "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}"
		staleOther = "status: {conditions: [{type: Old, status: 'True', observedGeneration: 1}, {type: Ready, status: 'True', observedGeneration: 2}]}"
	)
	for _, c := range []struct {
		text, fields string
		state        State
		message      string
	}{
		{"status.ready >= spec.size", "spec: {size: 2}, status: {ready: 2}", Ready, ""},
		{"status.ready >= spec.size", "spec: {size: 2}, status: {ready: 1.5}", Pending, "status.ready is 1.5, spec.size is 2"},
		{"status.ready >= spec.size", "spec: {size: 2}", Pending, "status.ready is not set, spec.size is 2"},
		{"status.ready >= spec.size", "spec: {size: 2}, status: {ready: null}", Pending, "status.ready is not set"},
		{"status.up", "status: {up: true}", Ready, ""},
		{"status.up", "status: {up: null}", Pending, "not set"},
		{"status.l[1].a == 1", "status: {l: [{a: 1}]}", Pending, "status.l[1].a is not set"},
		{`data["tls.crt"] != ""`, "data: {}", Pending, `data["tls.crt"] is not set`},
		{"status.?ready.orValue(0) == 0", "status: {}", Ready, ""},
		{`type == "Opaque" && type(list) == string && kind == "Widget"`, "type: Opaque, list: a", Ready, ""},
		{`type != "Opaque"`, "a: 1", Pending, "type is not set"},
		{`!has(metadata.namespace) && string(base64.decode(data.a)).lowerAscii() == "a"`, "data: {a: QQ==}", Ready, ""},
		{"status.l.all(status, status > spec.least)", "spec: {least: 1}, status: {l: [1]}", Pending, "status.l is [1], spec.least is 1"},
		{isReady, "status: {conditions: [{type: Ready, status: 'False', lastProbeTime: x}]}", Pending, `status.conditions is [{"status":"False","type":"Ready"}]`},
		{"10 / status.count > 1", "status: {count: 0}", Pending, "division by zero"},

		{"status.phase", "status: {phase: Up}", Failed, "type string, not true or false"},
		{"status.count > 1", "status: {count: '2'}", Failed, `does not fit the types of its values: status.count is "2"`},
		{"l.all(a, l.all(b, l.all(c, l.all(d, a == d))))", "l: [" + strings.Repeat("1,", 100) + "]", Failed, "steps"},

		{"status.up", "status: {up: true, observedGeneration: 1}", Pending, "stale"},
		{"!has(status.error)", "status: {observedGeneration: 1}", Pending, "stale"},
		{"status.up || spec.paused", "spec: {paused: true}, status: {up: true, observedGeneration: 1}", Ready, ""},
		{isReady, staleReady, Pending, "stale"},
		{isReady, staleOther, Ready, ""},
		{`status.conditions.filter(c, c.type == "Ready").all(c, c.status == "True")`, staleReady, Pending, "stale"},
		{`status.conditions.exists(c, c.type == "Ready")`, staleReady, Pending, "stale"},
		{`status.parents.all(p, p.conditions.exists(c, c.status == "True"))`, "status: {parents: [{conditions: [{status: 'True', observedGeneration: 1}]}]}", Pending, "stale"},
	} {
		checks := compile(t, c.text)
		judge(t, Criteria{WaitFor: checks}, "Widget", c.fields, c.state, c.message)
		judge(t, Criteria{FailOn: checks}, "Widget", c.fields, map[State]State{Ready: Failed, Pending: Ready, Failed: Failed}[c.state], "")
	}
}

func TestMistakesInExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "invalid",
		"status.a = 1":                         "line 1, column 10",
		"status.a ==\n  nosuch(1)":             "line 2",
		`status.a.beginsWith("x")`:             "beginsWith",
		`size(status.a) == "1"`:                "no matching overload",
		"size(status.a)":                       "type int, not true or false",
		`status.a.matches("(")`:                "invalid matches argument",
		`duration("soon") > duration(spec.a)`:  "invalid duration",
		strings.Repeat("a || ", 3000) + "true": "exceeds limit",
	} {
		if _, err := NewExpression(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestExpressionsKeepSecrets(t *testing.T) {
	token, _ := manifest.ParsePattern("spec.users.*.token")
	secret := manifest.Object{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"p": "canary"}}
	custom := manifest.Object{"apiVersion": "a/v1", "kind": "Widget", "spec": map[string]any{"users": []any{map[string]any{"token": "canary"}}}}
	for text, o := range map[string]manifest.Object{
		`data.p == "canary2"`:                                secret,
		`data.exists(k, data[k] == "canary2")`:               secret,
		`timestamp(data.p.substring(1)) > timestamp(0)`:      secret,
		`spec.users[0].token == "canary2"`:                   custom,
		`spec.users.exists(u, u.token == "canary2")`:         custom,
		`spec.users.exists(u, spec[u.token.substring(1)]>1)`: custom,
	} {
		criteria := Criteria{WaitFor: compile(t, text), Mask: manifest.Mask{token}}
		said := criteria.Awaited(o.Ref()) + ": " + criteria.Judge(o).Message
		if strings.Contains(said, "anary") || !strings.Contains(said, manifest.Masked) {
			t.Errorf("%s: %s", text, said)
		}
	}
	if got := (Criteria{WaitFor: compile(t, "status.a ==\n  1")}).Awaited(custom.Ref()); got != "`status.a == 1` to hold" {
		t.Error(got)
	}
}

func TestJobs(t *testing.T) {
	jobs := Criteria{Jobs: true}
	judge(t, jobs, "Job", "status: {active: 1}", Pending, "1 pods active")
	judge(t, jobs, "Job", "spec: {suspend: true}", Pending, "suspended")
	judge(t, jobs, "Job", "status: {conditions: [{type: FailureTarget, status: 'True', reason: DeadlineExceeded}]}", Failed, "DeadlineExceeded")
	judge(t, jobs, "Job", "status: {conditions: [{type: Complete, status: 'True'}]}", Ready, "")
	judge(t, jobs, "Deployment", "spec: {replicas: 1}", Ready, "")
	judge(t, Criteria{Rules: AllRules}, "Pod", "status: {phase: Failed, containerStatuses: [{state: {terminated: {reason: OOMKilled, exitCode: 137}}}]}", Failed, "OOMKilled, exit code 137")
	judge(t, Criteria{Rules: AllRules}, "Pod", "status: {phase: Failed, reason: Evicted, message: no disk}", Failed, "Evicted (no disk)")
}
