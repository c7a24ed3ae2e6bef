package wait

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// rollout is the state of a Deployment from some time on.
type rollout struct {
	from      time.Duration
	revision  string
	missed    string // when the deadline was missed, if it was
	available int64
}

// history serves one Deployment whose progress deadline is 100 s.
type history struct {
	fakeServer
	start  time.Time
	states []rollout
}

func (h *history) now() manifest.Object {
	var r rollout
	for _, state := range h.states {
		if time.Since(h.start) >= state.from {
			r = state
		}
	}
	status := map[string]any{"observedGeneration": int64(2), "replicas": int64(1), "updatedReplicas": int64(1), "availableReplicas": r.available}
	if r.missed != "" {
		status["conditions"] = []any{map[string]any{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded", "lastUpdateTime": r.missed}}
	}
	return manifest.Object{
		"apiVersion": "apps/v1", "kind": "Deployment", "status": status, "spec": map[string]any{"replicas": int64(1), "progressDeadlineSeconds": int64(100)},
		"metadata": map[string]any{"name": "d", "uid": "1", "generation": int64(2), "annotations": map[string]any{"deployment.kubernetes.io/revision": r.revision}},
	}
}

func (h *history) List(context.Context, cluster.Target, cluster.Query) (cluster.Page, error) {
	return cluster.Page{Items: []manifest.Object{h.now()}}, nil
}

func (h *history) Watch(ctx context.Context, _ cluster.Target, _ cluster.Query, handle func(manifest.Object, bool) bool) error {
	for _, state := range h.states {
		if in := time.Until(h.start.Add(state.from)); in > 0 {
			select {
			case <-time.After(in):
			case <-ctx.Done():
				return ctx.Err()
			}
			if handle(h.now(), false) {
				return nil
			}
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

func TestThePreviousRolloutsDeadline(t *testing.T) {
	const s = time.Second
	inherited := rollout{revision: "1", missed: "before"}
	for name, c := range map[string]struct {
		states []rollout
		ends   time.Duration
		fails  bool
	}{
		"a quick fix":                   {[]rollout{inherited, {2 * s, "2", "", 1}}, 2 * s, false},
		"a fix that is slow to show":    {[]rollout{inherited, {s, "2", "before", 0}, {80 * s, "2", "", 1}}, 80 * s, false},
		"no new rollout":                {[]rollout{inherited}, 10 * s, true},
		"a rollout that never moves":    {[]rollout{inherited, {s, "2", "before", 0}}, 100 * s, true},
		"a rollout that misses its own": {[]rollout{inherited, {s, "2", "", 0}, {3 * s, "2", "now", 0}}, 3 * s, true},
		"the first to miss it":          {[]rollout{{revision: "1"}, {3 * s, "1", "now", 0}}, 3 * s, true},
	} {
		for _, criteria := range []readiness.Criteria{
			{Rules: readiness.Rollouts},
			{Rules: readiness.AllRules, FailOn: []readiness.Check{readiness.Condition{Type: "Progressing", Status: "False"}}},
		} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := Within(t.Context(), 10*time.Minute)
				defer cancel()
				h := &history{start: time.Now(), states: c.states}
				var err error
				if criteria.Rules == readiness.Rollouts {
					_, err = Ready(ctx, h, h.now(), criteria)
				} else {
					_, err = Selected(ctx, h, Selection{Ref: h.now().Ref()}, criteria)
				}
				failed := err != nil && strings.Contains(err.Error(), "ProgressDeadlineExceeded")
				if late := time.Since(h.start) - c.ends; late < 0 || late > s || failed != c.fails || !failed && err != nil {
					t.Errorf("%s: after %v: %v", name, time.Since(h.start), err)
				}
			})
		}
	}
}
