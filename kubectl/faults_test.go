package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestWebhookThatIsNotUpYetIsAwaited(t *testing.T) {
	e := newEnv(t)
	var refused atomic.Int32
	var up atomic.Bool
	e.webhook(func() (string, bool) {
		if !up.Load() {
			refused.Add(1)
		}
		return "[]", up.Load()
	})
	body := labelled(workload("Deployment", "d", "app", "replicas: 0"), "mutate: $NS")
	e.config(provider("apply_retry_count = 0"), resource("d", body))
	e.applyFails("failed calling webhook", "Check that the webhook's pods are ready")
	e.equal(refused.Swap(0), "1")

	e.config(resource("d", body))
	apply := e.start("apply")
	apply.until("it was refused three times", func() bool { return refused.Load() >= 3 })
	up.Store(true)
	apply.succeeds().lacks("Warning")
	e.exist("Deployment/d")
}

func TestUnderFaults(t *testing.T) {
	e := newEnv(t)
	var injected atomic.Int64
	e.intercept(testcluster.Faults(1, 0.2, &injected))
	var bundled []string
	for i := range 20 {
		bundled = append(bundled, object("Secret", fmt.Sprint("b", i), "stringData: {a: x}"))
	}
	agree := func(want int) {
		t.Helper()
		inState := map[string]string{}
		for _, instance := range e.instances("many") {
			inState[instance.Str("attributes", "name")] = instance.Str("attributes", "uid")
		}
		live := e.list("ConfigMap")
		for _, object := range live {
			e.equal(inState[object.GetName()], string(object.GetUID()))
		}
		e.equal([]int{len(inState), len(live), len(e.list("Secret")) * 5, len(e.state("bundle").Map("objects")) * 5}, fmt.Sprintf("[%[1]d,%[1]d,%[1]d,%[1]d]", want))
	}
	e.config(strings.Replace(manyConfigMaps(100, "x"), "count =", "adopt_existing = false\nwait = true\ncount =", 1), bundle(bundled...))
	e.apply().lacks("Warning")
	agree(100)
	e.planIsEmpty()
	e.destroy().lacks("Warning")
	agree(0)
	if injected.Load() < 50 {
		t.Errorf("only %d faults were injected", injected.Load())
	}
}

// killProvider ends the provider that a run of the CLI started.
func (r *run) killProvider() {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", r.command.Process.Pid))
	killed := 0
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed++
			}
		}
	}
	if killed == 0 {
		r.e.Fatal("the CLI has no provider process")
	}
}

func TestApplyConvergesAfterAKill(t *testing.T) {
	e := newEnv(t)
	var written atomic.Int32
	e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && written.Add(1) > 10 { // these land, but the provider never hears of it
			next.ServeHTTP(discard{w}, r)
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	e.config(manyConfigMaps(30, "x"))
	apply := e.start("apply")
	apply.until("20 objects existed", func() bool { return len(e.list("ConfigMap")) >= 20 })
	apply.killProvider()
	if err := <-apply.done; err == nil {
		t.Fatal("the apply survived")
	}
	e.connect(shared.URL)
	e.apply()
	e.equal([]int{len(e.instances("many")), len(e.list("ConfigMap"))}, "[30,30]")
	e.planIsEmpty()
}

type discard struct{ http.ResponseWriter }

func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }
