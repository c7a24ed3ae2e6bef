package kubectl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func waitOn(label, kind string, arguments ...string) string {
	apiVersion, ok := apiVersions[kind]
	if !ok {
		apiVersion = "v1"
	}
	return block("kubectl_wait", label, append(arguments, fmt.Sprintf("api_version = %q\nkind = %q\nnamespace = \"$NS\"", apiVersion, kind))...)
}

// Not parallel: while ingress-nginx is installed, its webhook refuses every Ingress.
func TestCoreWaitResource(t *testing.T) {
	e := newSerialEnv(t)
	const name = `name = "x"`
	config := func(trigger string) {
		e.config(waitOn("daemons", "DaemonSet", `label_selector = "release in (a, b)"`, "min_count = 2", `triggers = { revision = "`+trigger+`" }`),
			waitOn("job", "Job", name), waitOn("pod", "Pod", name), waitOn("claim", "PersistentVolumeClaim", name), waitOn("exists", "ConfigMap", name),
			waitOn("lb", "Service", name, `fields = { host = "status.loadBalancer.ingress[0].hostname" }`), waitOn("ingress", "Ingress", name), waitOn("custom", "Widget", name))
	}
	config("1")
	apply := e.start("apply")
	apply.watching(7)
	e.create(widgetCRD, labelled(workload("DaemonSet", "a", "app", ""), "release: a"), workload("DaemonSet", "unrelated", testcluster.ImageMissing, ""),
		job("x", "app", ""), configMap("x", ""), object("Pod", "x", "spec: {containers: [{name: c, image: app}]}"),
		object("PersistentVolumeClaim", "x", "spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		object("Service", "x", "spec: {type: LoadBalancer, ports: [{port: 80}]}"), object("Ingress", "x", "spec: {defaultBackend: {service: {name: x, port: {number: 80}}}}"))
	done := func(label string) bool {
		return strings.Contains(apply.text(), "kubectl_wait."+label+": Creation complete")
	}
	apply.until("the ready objects were seen", func() bool { return done("job") && done("pod") && done("exists") })
	for _, label := range []string{"daemons", "claim", "lb", "ingress", "custom"} {
		if done(label) {
			t.Fatalf("%s ended too soon", label)
		}
	}
	e.create(labelled(workload("DaemonSet", "b", "app", ""), "release: b"), widget("x", ""))
	e.setStatus("PersistentVolumeClaim/x", "{phase: Bound}")
	e.setStatus("Service/x", "{loadBalancer: {ingress: [{hostname: lb.example.com}]}}")
	e.setStatus("Ingress/x", "{loadBalancer: {ingress: [{ip: 127.0.0.9}]}}")
	apply.succeeds()
	e.equal(e.get("DaemonSet/b").Int("status", "numberAvailable"), "3")
	e.equal(e.state("lb")["results"], `{"host":"lb.example.com"}`)

	config("2")
	e.apply().plans("daemons replaced")
	e.requests()
	e.destroy()
	e.expectRequests(e.requests(), "", "", 0)
}

func TestWaitResourceFailures(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD, job("failing", testcluster.ImageFailing, ""), widget("w", ""), labelled(workload("DaemonSet", "a", testcluster.ImageMissing, ""), "release: a"))
	e.setStatus("Widget/w", "{phase: Broken, conditions: [{type: Ready, status: 'False', reason: Waiting}]}")
	e.config(waitOn("job", "Job", `name = "failing"`), waitOn("custom", "Widget", `name = "w"`, timeout("create", "4s")),
		waitOn("fail", "Widget", `name = "w"`, waitField("fail_on", "status.phase", "Broken")),
		waitOn("daemons", "DaemonSet", `label_selector = "release=a"`, timeout("create", "5s")))
	e.applyFails("Job $NS/failing: the Job failed", "condition Ready=False (Waiting)", `fail_on matched: status.phase is "Broken"`,
		"DaemonSet [release=a] in $NS: timed out after 5s", "a: 0 of 3 pods ready", "ErrImagePull")
	e.equal(len(e.stateFile().List("resources")), "0")

	e.config(waitOn("both", "Pod", `name = "a"`, `label_selector = "a=b"`), waitOn("selector", "Pod", `label_selector = "a=b&watch=1"`))
	e.start("validate").fails("only one of `label_selector,name`", "label_selector: ")
}
