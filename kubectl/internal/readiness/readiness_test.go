package readiness

import (
	"regexp"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func judge(t *testing.T, criteria Criteria, kind, fields string, state State, message string) {
	t.Helper()
	apiVersion := map[string]string{"Job": "batch/v1", "APIService": "apiregistration.k8s.io/v1", "Deployment": "apps/v1", "DaemonSet": "apps/v1", "StatefulSet": "apps/v1"}[kind]
	stream, err := manifest.Parse("test", "{apiVersion: '"+apiVersion+"', kind: "+kind+", metadata: {generation: 2}, "+fields+"}")
	if err != nil {
		t.Fatal(err)
	}
	if got := criteria.Judge(stream.Documents[0].Object); got.State != state || !strings.Contains(got.Message, message) {
		t.Errorf("%s {%s}: got %+v, want %v %q", kind, fields, got, state, message)
	}
}

func TestRules(t *testing.T) {
	const deadline = "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]"
	for _, c := range []struct {
		kind, spec, status string
		state              State
		message            string
	}{
		{"Deployment", "replicas: 0", "observedGeneration: 2", Ready, ""},
		{"Deployment", "replicas: 0", "", Pending, "stale"},
		{"Deployment", "replicas: 1", "observedGeneration: 1, " + deadline, Pending, "stale"},
		{"Deployment", "replicas: 1", "observedGeneration: 2, " + deadline, Failed, "progress deadline"},
		{"Deployment", "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2", Pending, "1 old pods remain"},
		{"Deployment", "replicas: 2", "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1", Pending, "1 of 2 pods ready"},
		{"Deployment", "replicas: 2, paused: true", "observedGeneration: 2", Ready, ""},
		{"DaemonSet", "", "desiredNumberScheduled: 0", Pending, "stale"},
		{"DaemonSet", "", "observedGeneration: 2, desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 2", Pending, "2 updated"},
		{"DaemonSet", "updateStrategy: {type: OnDelete}", "observedGeneration: 2, desiredNumberScheduled: 3, numberAvailable: 3", Ready, ""},
		{"StatefulSet", "replicas: 3", "observedGeneration: 2, readyReplicas: 3, updatedReplicas: 1", Pending, "1 of 3 pods updated"},
		{"StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}", "observedGeneration: 2, readyReplicas: 3, updatedReplicas: 1", Ready, ""},
		{"APIService", "", "conditions: [{type: Available, status: 'False', reason: NoEndpoints}]", Pending, "NoEndpoints"},
		{"APIService", "", "conditions: [{type: Available, status: 'True'}]", Ready, ""},
		{"Job", "", "active: 1", Pending, "1 pods active"},
		{"Job", "", "conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]", Failed, "BackoffLimitExceeded"},
		{"Pod", "", "phase: Failed, reason: Evicted", Failed, "the Pod failed"},
		{"Pod", "", "phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]", Pending, "Unschedulable"},
		{"Pod", "", "phase: Succeeded", Ready, ""},
		{"Service", "type: ClusterIP", "", Ready, ""},
		{"Service", "type: LoadBalancer", "loadBalancer: {ingress: [{}]}", Pending, "no address"},
		{"Widget", "", "", Ready, ""},
		{"Widget", "", "observedGeneration: -1", Pending, "stale"},
		{"Widget", "", "conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", Pending, "stale"},
	} {
		judge(t, Criteria{Rules: AllRules}, c.kind, "spec: {"+c.spec+"}, status: {"+c.status+"}", c.state, c.message)
	}
	judge(t, Criteria{Rules: Rollouts}, "Job", "status: {active: 1}", Ready, "")
}

func TestChecks(t *testing.T) {
	field := func(key, value string) Field {
		path, _ := manifest.ParsePath(key)
		return Field{Path: path, Value: value}
	}
	pattern := field("status.v", "")
	pattern.Pattern = regexp.MustCompile(`^1\d$`)
	for _, c := range []struct {
		check  Check
		fields string
		holds  bool
	}{
		{field("status.v", "2000000000"), "status: {v: 2000000000}", true},
		{field("status.v", "2e+09"), "status: {v: 2000000000}", true},
		{field("status.v", "1.0"), "status: {v: '1'}", false},
		{field("status.v", "false"), "status: {v: false}", true},
		{field("status.v", ""), "status: {}", false},
		{pattern, "status: {v: 12}", true},
		{field("status.v", "a"), "status: {v: a, observedGeneration: 1}", false},
		{field("status.v", "a"), "status: {v: a, observedGeneration: '1'}", false},
		{field("status.v", "a"), "status: {v: a, observedGeneration: 5f7c9d}", true},
		{field("spec.v", "a"), "spec: {v: a}, status: {observedGeneration: 1}", true},
		{field("status.conditions[type=A].reason", "R"), "status: {conditions: [{type: A, reason: R, observedGeneration: 1}]}", false},
		{Condition{"A", "true"}, "status: {conditions: [{type: B, observedGeneration: 1}, {type: A, status: 'True'}]}", true},
		{Condition{"A", "True"}, "status: {conditions: [{type: B, status: 'True'}, {type: A, status: 'False'}]}", false},
	} {
		judge(t, Criteria{WaitFor: []Check{c.check}}, "Widget", c.fields, map[bool]State{true: Ready, false: Pending}[c.holds], "")
		judge(t, Criteria{FailOn: []Check{c.check}}, "Widget", c.fields, map[bool]State{true: Failed, false: Ready}[c.holds], "")
	}
}
