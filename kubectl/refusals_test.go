package kubectl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// inBothModes runs a test with each value of server_side_apply. config puts each
// object in a kubectl_manifest, and a twin named "bundled-..." in one bundle.
func inBothModes(t *testing.T, test func(e *env, serverSide bool, config func(arguments string, objects ...string))) {
	t.Parallel()
	for _, serverSide := range []bool{false, true} {
		t.Run(fmt.Sprint("server_side_apply=", serverSide), func(t *testing.T) {
			e := newEnv(t)
			test(e, serverSide, func(arguments string, objects ...string) {
				arguments += fmt.Sprint("\nserver_side_apply = ", serverSide)
				var blocks, twins []string
				for i, text := range objects {
					blocks, twins = append(blocks, resource(fmt.Sprint("m", i), text, arguments)), append(twins, strings.Replace(text, "metadata: {name: ", "metadata: {name: bundled-", 1))
				}
				e.config(append(blocks, bundleWith(arguments, twins...))...)
			})
		})
	}
}

func TestAnInvalidValueIsSentOnceAndNamed(t *testing.T) {
	idle := func(name, container string) string { return workload("Deployment", name, container, "replicas: 0") }
	cases := []struct{ name, text, field string }{
		{"secret", object("Secret", "secret", "data: {p: not-base64}"), "data.p"},
		{"binary", object("ConfigMap", "binary", "binaryData: {p: not-base64}"), "binaryData.p"},
		{"number", configMap("number", "p: 1"), "data"},
		{"quantity", idle("quantity", "app, resources: {limits: {memory: 1GB}}"), "limits.memory"},
		{"text", workload("Deployment", "text", "app", "replicas: '1'"), "spec.replicas"},
		{"fraction", workload("Deployment", "fraction", "app", "replicas: 1.5"), "spec.replicas"},
		{"overflow", workload("Deployment", "overflow", "app", "replicas: 4294967296"), "spec.replicas"}, // cut to 32 bits, it is 0
		{"port", idle("port", "app, livenessProbe: {tcpSocket: {port: true}}"), "tcpSocket.port"},
		{"list", idle("list", "app, args: a"), "args"},
		{"keyless", idle("keyless", "app, env: [{value: a}]"), "env"},
		{"time", strings.Replace(idle("time", "app"), "{metadata: {", "{metadata: {creationTimestamp: yesterday, ", 1), "creationTimestamp"},
		{"choice", object("Service", "choice", "spec: {type: Internal, ports: [{port: 80}]}"), "spec.type"},
		{"custom", widget("custom", "count: many"), "spec.count"},
	}
	inBothModes(t, func(e *env, serverSide bool, _ func(string, ...string)) {
		e.create(typedWidgetCRD)
		// A bundle stops at the first failure that others depend on, so each value has its own.
		var blocks []string
		for _, c := range cases {
			blocks = append(blocks, block("kubectl_bundle", c.name, "yaml_body = "+heredoc(c.text), fmt.Sprint("server_side_apply = ", serverSide)))
		}
		e.config(blocks...)
		errors, sent := strings.Split(squeeze(e.applyFails().text), "Error: "), e.requests()
		for _, c := range cases {
			if !slices.ContainsFunc(errors, func(said string) bool {
				_, cause, found := strings.Cut(said, e.ns+"/"+c.name+":")
				cause, _, _ = strings.Cut(cause, " with kubectl_")
				return found && strings.Contains(cause, c.field)
			}) {
				e.Errorf("no error about %s names %s: %q", c.name, c.field, errors[1:])
			}
		}
		if got := sent.count(writes, ""); got > len(cases) || len(errors) != len(cases)+1 {
			e.Errorf("%d writes and %d errors for %d objects: %v", got, len(errors)-1, len(cases), sent)
		}
	})
}

func TestAChangeWithNoEffectSaysSo(t *testing.T) {
	inBothModes(t, func(e *env, _ bool, config func(string, ...string)) {
		objects := func(address, port string) []string {
			return []string{object("Service", "headless", "spec: {ports: [{port: 80}], "+address+"}"), object("Service", "usual", "spec: {ports: [{port: 80, "+port+"}]}")}
		}
		config("", objects("clusterIP: None", "protocol: TCP, targetPort: 80")...)
		e.apply()
		config("", objects("", "")...)
		e.apply().has("A change to Service $NS/headless did not take effect", "A change to Service $NS/bundled-headless did not take effect", "spec.clusterIP").lacks("usual did not")
		e.planIsEmpty()
	})
}

func TestALiveFieldThatRulesOutAnEdit(t *testing.T) {
	inBothModes(t, func(e *env, serverSide bool, config func(string, ...string)) {
		names := []string{"StatefulSet/s", "StatefulSet/bundled-s"}
		config("", workload("StatefulSet", "s", "app", "replicas: 0"))
		e.apply()
		for _, name := range names {
			e.patch(name, "spec: {updateStrategy: {rollingUpdate: {partition: 3}}}")
		}
		edited := workload("StatefulSet", "s", "app", "replicas: 0, updateStrategy: {type: OnDelete}")
		if config("", edited); serverSide { // client-side apply overwrites others
			e.applyFails("$NS/s: spec.updateStrategy.rollingUpdate is set on the live object", "$NS/bundled-s: spec.updateStrategy", `"somebody" has set it`).lacks("Correct the manifest")
			config("force_conflicts = true", edited)
		}
		e.apply()
		for _, name := range names {
			e.equal(e.get(name).Field("spec", "updateStrategy"), `{"type":"OnDelete"}`)
		}
		e.planIsEmpty()
	})
}

func TestAnAggregatedRoleKeepsItsRules(t *testing.T) {
	inBothModes(t, func(e *env, _ bool, config func(string, ...string)) {
		role := func(label string) string {
			return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS, labels: {a: ` + label + `}}, rules: [],
				aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}}`
		}
		names := []string{"ClusterRole/$NS", "ClusterRole/bundled-$NS"}
		config("", role("one"))
		e.apply()
		for _, name := range names {
			e.eventually("the rules are filled in", func() bool { return e.get(name).List("rules") != nil })
		}
		e.planIsEmpty()
		config("", role("two"))
		e.apply()
		for _, name := range names {
			e.equal(len(e.get(name).List("rules")) > 0, "true")
		}
		e.planIsEmpty()
	})
}

func TestAnEmptyWaitForWarns(t *testing.T) {
	e := newEnv(t)
	for name, text := range map[string]string{
		"wait_for": resource("m", configMap("m", ""), "wait_for {}"),
		"fail_on":  bundleWith("rule {\nmatch = \"**\"\nfail_on {}\n}", configMap("m", "")),
	} {
		e.config(text)
		e.terraform("validate").has("An empty " + name + " checks nothing")
	}
	e.config(patch("p", configMap("m", "a: b"), `wait_for { expression = "" }`), waitOn("w", "ConfigMap", `name = "m"`, "fail_on {}"))
	e.terraform("validate").has("An empty wait_for checks nothing", "An empty fail_on checks nothing")
	// In a data source, an empty block waits for the object to exist.
	e.config(data("kubectl_manifest", "d", `api_version = "v1"`, `kind = "ConfigMap"`, `name = "m"`, "wait_for {}"),
		unknown("text", `"true"`), resource("m", configMap("m", ""), "wait_for { expression = terraform_data.text.output }"))
	e.terraform("validate").lacks("checks nothing")
}
