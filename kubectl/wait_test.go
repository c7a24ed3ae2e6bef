package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestCoreWaitFor(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	config := func(size string) {
		e.config(resource("w", widget("w", "size: "+size), `wait_for {
			condition {
				type   = "Ready"
				status = "True"
			}
			field {
				key        = "status.conditions[type=Ready].reason"
				value      = "^Do"
				value_type = "regex"
			}
			field {
				key   = "status.replicas.[0].ready"
				value = true
			}
			field {
				key   = "status.lastOperation.progress"
				value = 100
			}
		}`))
	}
	const conditions = "conditions: [{type: Other, status: 'False'}, {type: Ready, status: 'True', reason: Done}]"
	config("1")
	apply := e.start("apply")
	apply.watching(1)
	// Each block holds at some time, but not all at once.
	e.setStatus("Widget/w", "{"+conditions+", replicas: [{ready: true}], lastOperation: {progress: 50}}")
	e.setStatus("Widget/w", "{replicas: [{ready: false}], lastOperation: {progress: 100}}")
	apply.holds()
	e.setStatus("Widget/w", "{observedGeneration: 1, replicas: [{ready: true}]}")
	apply.succeeds()
	e.expectRequests(e.requests(), "", "", 0) // the one watch saw it all

	config("2")
	apply = e.start("apply")
	apply.watching(1)
	apply.holds() // the status is that of generation 1
	e.setStatus("Widget/w", "{observedGeneration: 2}")
	apply.succeeds()
}

func TestFailedWaitsArePlannedAgain(t *testing.T) {
	e := newEnv(t)
	e.create(widgetCRD)
	e.Env = append(e.Env, "TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+filepath.Join(e.Dir, "log"))
	config := func(size string, more ...string) {
		e.config(resource("w", widget("w", "size: "+size), append(more, waitField("wait_for", "status.phase", "Up"), waitCondition("fail_on", "Stalled"))...))
	}
	config("1")
	apply := e.start("apply")
	apply.watching(1)
	e.setStatus("Widget/w", "{phase: Starting}")
	e.setStatus("Widget/w", "{phase: Starting, heartbeat: 1}")
	e.setStatus("Widget/w", "{conditions: [{type: Stalled, status: 'True', reason: NoQuota, message: ask for more}]}")
	apply.fails("Widget $NS/w: fail_on matched: condition Stalled=True (NoQuota: ask for more)")
	e.equal(e.instances("w")[0]["status"], "tainted")
	e.equal(strings.Count(e.read(filepath.Join(e.Dir, "log")), `status.phase is "Starting"`), "1")

	e.terraform("untaint", "kubectl_manifest.w")
	e.setStatus("Widget/w", "{observedGeneration: 1, phase: Up}")
	config("2", timeout("update", "4s"))
	e.applyFails(`timed out after 4s waiting for status.phase to be "Up"`, `Last seen: status.phase is "Up", but the status is stale (observedGeneration 1, generation 2)`).lacks("fail_on matched")
	e.setStatus("Widget/w", "{observedGeneration: 2, conditions: null}")
	e.apply().plans("w updated").has("the last apply ended before the object was ready")
	e.planIsEmpty()
}

func TestCoreRollouts(t *testing.T) {
	e := newEnv(t)
	config := func(image, paused string) {
		e.config(
			resource("deployment", workload("Deployment", "d", image, "replicas: 2")), resource("daemons", workload("DaemonSet", "ds", image, "")),
			resource("stateful", workload("StatefulSet", "s", image, "replicas: 2")), resource("zero", workload("Deployment", "zero", image, "replicas: 0")),
			resource("paused", workload("Deployment", "paused", image, "paused: "+paused)),
			resource("partition", workload("StatefulSet", "partition", image, "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}")),
			resource("ondelete", workload("StatefulSet", "ondelete", image, "updateStrategy: {type: OnDelete}")),
			resource("ondelete_daemons", workload("DaemonSet", "ondelete-ds", image, "updateStrategy: {type: OnDelete}")))
	}
	for _, step := range [][2]string{{"one", "false"}, {"two", "true"}} {
		config(step[0], step[1])
		e.apply()
		d, ds, s := e.get("Deployment/d").Map("status"), e.get("DaemonSet/ds").Map("status"), e.get("StatefulSet/s").Map("status")
		e.equal([]any{d["replicas"], d["updatedReplicas"], d["availableReplicas"], ds["updatedNumberScheduled"], ds["numberAvailable"], s["updatedReplicas"], s["readyReplicas"]}, "[2,2,2,3,3,2,2]")
	}
}

const deadAPIService = `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.$NS.example.com},
  spec: {group: $NS.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {name: none, namespace: $NS}}}`

// Not parallel: an unavailable APIService holds up the deletion of every namespace.
func TestFailedRolloutsSayWhy(t *testing.T) {
	e := newSerialEnv(t)
	e.config(
		resource("daemons", workload("DaemonSet", "ds", testcluster.ImageMissing, ""), timeout("create", "4s")),
		resource("deadline", workload("Deployment", "d", testcluster.ImageMissing, "progressDeadlineSeconds: 1")),
		resource("account", strings.Replace(workload("Deployment", "account", "app", ""), "containers:", "serviceAccountName: none, containers:", 1), timeout("create", "4s")),
		resource("unwatched", workload("Deployment", "unwatched", testcluster.ImageMissing, ""), "wait_for_rollout = false"),
		resource("api", deadAPIService, timeout("create", "4s")))
	defer e.remove("APIService/v1.$NS.example.com")
	e.applyFails("DaemonSet $NS/ds: timed out after 4s waiting for its rollout", "0 of 3 pods ready; pod ds-", ": ErrImagePull", "Warning event on Pod ds-", "Failed to pull image",
		"Deployment $NS/d: the rollout passed its progress deadline", `serviceaccount "none" not found`,
		"waiting for condition Available=True", "ServiceNotFound").lacks("$NS/unwatched:")
}

func waitingConfigMap() string {
	return resource("m", configMap("m", ""), waitField("wait_for", `metadata.labels["example.com/go"]`, "now"))
}

func (e *env) endWait() { e.patch("ConfigMap/m", "metadata: {labels: {example.com/go: now}}") }

func TestWaitEndsWhenObjectIsDeleted(t *testing.T) {
	e := newEnv(t)
	e.config(waitingConfigMap())
	apply := e.start("apply")
	apply.watching(1)
	e.remove("ConfigMap/m")
	apply.fails("ConfigMap $NS/m: somebody deleted the object")
}

func TestInterruptedWaitKeepsTheObject(t *testing.T) {
	e := newEnv(t)
	e.config(waitingConfigMap())
	apply := e.start("apply")
	apply.watching(1)
	e.must(apply.command.Process.Signal(os.Interrupt))
	apply.fails("interrupted while waiting for metadata.labels")
	e.equal(e.state("m")["uid"], e.get("ConfigMap/m").UID())
}

func TestWaitWithoutPermissionToWatch(t *testing.T) {
	e := newEnv(t)
	e.limitTo(`[{apiGroups: [""], resources: [configmaps], verbs: [get, create]}]`)
	e.config(waitingConfigMap())
	apply := e.start("apply")
	apply.watching(1)
	apply.holds()
	e.endWait()
	apply.succeeds()
}

func TestWaitOutlastsBrokenWatches(t *testing.T) {
	e := newEnv(t)
	var watches atomic.Int32
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !testcluster.IsWatch(r) {
			next.ServeHTTP(w, r)
			return
		}
		switch watches.Add(1) {
		case 1:
			fmt.Fprint(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`)
		case 2:
			testcluster.Refuse(http.StatusGone, "")(w, r, next)
		case 3:
			testcluster.Reset(w, r, next)
		default:
			testcluster.LoseReply(w, r, next) // silent
		}
	})
	e.config(waitingConfigMap())
	apply := e.start("apply")
	apply.until("the silent watch", func() bool { return watches.Load() >= 4 })
	e.endWait()
	apply.succeeds()
}

func TestWaitOutlastsARestart(t *testing.T) {
	e := newEnv(t)
	server, err := shared.StartAPIServer(t.Context())
	e.must(err)
	defer server.Kill()
	e.connect(server.URL)
	e.config(waitingConfigMap())
	apply := e.start("apply")
	apply.until("it watched", func() bool {
		sent, err := server.TakeRequests(e.user)
		return err == nil && requests(sent).count("watch", "") > 0
	})
	server.Kill()
	e.endWait()
	apply.holds()
	e.must(server.Restart(t.Context()))
	apply.succeeds()
}
