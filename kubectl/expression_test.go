package kubectl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func waitExpression(block, text string) string {
	return fmt.Sprintf("%s {\nexpression = %q\n}", block, text)
}

// waiters returns one of everything that can wait, each for a Widget of its own.
// The first three create theirs.
func (e *env) waiters(size string, checks ...string) []string {
	waits := strings.Join(checks, "\n")
	rule := "rule {\nmatch = \"Widget.*/**\"\n" + waits + "\n}"
	e.writeChart("1.0.0", widget("chart", "size: "+size))
	lookUp := func(name string) string {
		return fmt.Sprintf("api_version = \"$NS.example.com/v1\"\nkind = \"Widget\"\nnamespace = \"$NS\"\nname = terraform_data.names.output.%s\n%s", name, waits)
	}
	return []string{
		resource("manifest", widget("manifest", "size: "+size), waits),
		bundleWith(rule, widget("bundle", "size: "+size)),
		localChart(rule),
		patch("patch", widget("patch", "size: "+size), waits),
		waitOn("wait", "Widget", `name = "wait"`, waits, `triggers = { size = "`+size+`" }`),
		// With a known name these two would wait at plan, before the others begin.
		unknown("names", `{ data = "data", ephemeral = "ephemeral", size = `+size+` }`),
		data("kubectl_manifest", "data", lookUp("data")),
		"ephemeral \"kubectl_manifest\" \"ephemeral\" {\n" + lookUp("ephemeral") + "\n}",
	}
}

var waiterNames = []string{"manifest", "bundle", "chart", "patch", "wait", "data", "ephemeral"}

func TestExpressionsInEveryWait(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	for _, name := range waiterNames[3:] {
		e.create(widget(name, "size: 2"))
	}
	setStatus := func(status string) {
		for _, name := range waiterNames {
			e.setStatus("Widget/"+name, status)
		}
	}
	checks := []string{waitExpression("wait_for", "status.ready >= spec.size"), waitExpression("fail_on", "status.errors > 0")}
	e.config(e.waiters("2", checks...)...)
	apply := e.start("apply")
	apply.watching(len(waiterNames))
	setStatus("{ready: 1}")
	setStatus("{observedGeneration: 0, ready: 2, errors: 1}") // stale, so it counts for neither
	apply.holds()
	output{e, apply.text()}.lacks("manifest: Creation complete", "bundle: Creation complete", "app: Creation complete", "patch: Creation complete", "wait: Creation complete", "Read complete", "Opening complete")
	setStatus("{observedGeneration: 9, errors: 0}")
	apply.succeeds()

	setStatus("{errors: 2}")
	e.config(e.waiters("3", checks...)...)
	failed := e.applyFails()
	for _, name := range waiterNames {
		failed.has("Widget $NS/" + name + ": fail_on matched: status.errors is 2")
	}
}

func TestMistakesInExpressionsFailThePlan(t *testing.T) {
	e := newEnv(t)
	for _, c := range [][3]string{{"wait_for", "status.ready = 1", "invalid at line 1, column 14"}, {"fail_on", "size(status.errors)", "not true or false"}} {
		e.config(e.waiters("1", waitExpression(c[0], c[1]))...)
		said := squeeze(e.start("validate").fails().text)
		if got := strings.Count(said, c[2]); got != len(waiterNames) {
			t.Errorf("%d errors for %s:\n%s", got, c[1], said)
		}
	}
	// A text that is unknown at plan is checked before anything is written.
	e.config(unknown("text", `"data.a ="`), resource("m", configMap("m", ""), "wait_for {\nexpression = terraform_data.text.output\n}"))
	e.applyFails("the expression is invalid")
	e.absent("ConfigMap/m")
}

func TestATimeoutShowsWhatAnExpressionRead(t *testing.T) {
	e := newEnv(t)
	e.create(object("Secret", "s", "stringData: {p: "+canary+"}"))
	e.config(waitOn("secret", "Secret", `name = "s"`, waitExpression("wait_for", `type == "Opaque" && data.p == "QQ=="`), timeout("create", "4s")),
		block("kubectl_manifest", "m", "yaml_body = "+fmt.Sprintf("sensitive(%q)", configMap("m", "token: "+canary+", phase: one")), `sensitive_fields = ["data.token"]`,
			waitExpression("wait_for", `data.token != "" && data.phase == "two" && data.later == "x"`), timeout("create", "4s")))
	e.applyFails(`Secret $NS/s: timed out after 4s waiting for the expression on type, data.p to hold`, `type is "Opaque", data.p is "(sensitive value)"`,
		`data.token is "(sensitive value)", data.phase is "one", data.later is not set`).lacks(canary)
}

func TestWaitForJobs(t *testing.T) {
	e := newEnv(t)
	e.config(bundle(job("unwatched", testcluster.ImageFailing, "")))
	e.apply()

	e.config(bundleWith("wait_for_jobs = true", job("held", "app", "suspend: true"), job("brief", "app", "ttlSecondsAfterFinished: 0")))
	apply := e.start("apply")
	apply.until("the Job was created", func() bool { return e.get("Job/held") != nil })
	apply.holds()
	e.patch("Job/held", "spec: {suspend: false}")
	apply.succeeds()
	e.equal(e.get("Job/held").Int("status", "succeeded"), "1")

	e.config(bundleWith("wait_for_jobs = true", job("failing", testcluster.ImageFailing, "")))
	for range 2 { // a failed Job does not pass at the second try
		e.applyFails("Job $NS/failing: the Job failed", "BackoffLimitExceeded", "pod failing-", "Error, exit code 1").lacks("timed out")
	}
}
