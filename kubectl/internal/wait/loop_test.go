package wait

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// These tests run on synctest's fake clock. The acceptance tests have the real server.

// fakeServer holds one object, which becomes ready at a set time.
type fakeServer struct {
	readyAt time.Time
	silent  bool
	// refuse returns the status code with which to fail a verb, or 0.
	refuse func(verb string) int32

	mu       sync.Mutex
	requests int
}

func (s *fakeServer) object() manifest.Object {
	return manifest.Object{"apiVersion": "v1", "kind": "Widget", "metadata": map[string]any{"name": "w", "uid": "1"}, "ready": !time.Now().Before(s.readyAt)}
}

func (s *fakeServer) admit(verb string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.refuse == nil || s.refuse(verb) == 0 {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: s.refuse(verb), Message: "refused"}}
}

func (s *fakeServer) Locate(_ context.Context, ref manifest.Ref) (cluster.Target, error) {
	return cluster.Target{Ref: ref}, nil
}

func (s *fakeServer) Get(context.Context, cluster.Target) (manifest.Object, error) {
	return s.object(), s.admit("get")
}

func (s *fakeServer) List(context.Context, cluster.Target, cluster.Query) (cluster.Page, error) {
	return cluster.Page{Items: []manifest.Object{s.object()}}, s.admit("list")
}

func (s *fakeServer) Watch(ctx context.Context, _ cluster.Target, _ cluster.Query, handle func(manifest.Object, bool) bool) error {
	if err := s.admit("watch"); err != nil {
		return err
	}
	select {
	case <-time.After(time.Until(s.readyAt)):
		if !s.silent && handle(s.object(), false) {
			return nil
		}
		<-ctx.Done()
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (s *fakeServer) wait(ctx context.Context) error {
	ctx, cancel := Within(ctx, 10*time.Minute)
	defer cancel()
	_, err := Ready(ctx, s, s.object(), readiness.Criteria{WaitFor: []readiness.Check{readiness.Field{Path: manifest.Keys("ready"), Value: "true"}}})
	return err
}

func TestHowSoonAChangeIsNoticed(t *testing.T) {
	during := func(code int32, from, to time.Duration) func(time.Duration, string) int32 {
		return func(now time.Duration, _ string) int32 { return map[bool]int32{true: code}[now >= from && now < to] }
	}
	for name, c := range map[string]struct {
		silent bool
		refuse func(time.Duration, string) int32
		within time.Duration
	}{
		"healthy":                       {},
		"after an outage":               {refuse: during(http.StatusServiceUnavailable, time.Minute, 4*time.Minute)},
		"after the 403s of a restart":   {refuse: during(http.StatusForbidden, time.Minute, 65*time.Second)},
		"after expired credentials":     {refuse: during(http.StatusUnauthorized, time.Minute, 61*time.Second)},
		"when every watch stays silent": {silent: true, within: watchWindow},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				server := &fakeServer{readyAt: start.Add(7*time.Minute + 1234*time.Millisecond), silent: c.silent}
				if c.refuse != nil {
					server.refuse = func(verb string) int32 { return c.refuse(time.Since(start), verb) }
				}
				if err := server.wait(t.Context()); err != nil || time.Since(server.readyAt) > c.within || server.requests > 50 {
					t.Errorf("%v late, %d requests, %v", time.Since(server.readyAt), server.requests, err)
				}
			})
		})
	}
}

func TestTenMinutesWithoutWatchAreCheap(t *testing.T) {
	for _, forbidden := range []string{"watch", "list watch"} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			server := &fakeServer{readyAt: start.Add(time.Hour), refuse: func(verb string) int32 {
				return map[bool]int32{true: http.StatusForbidden}[strings.Contains(forbidden, verb)]
			}}
			err := server.wait(t.Context())
			if err == nil || !strings.HasPrefix(err.Error(), "timed out after 10m0s") || time.Since(start) != 10*time.Minute {
				t.Errorf("after %v: %v", time.Since(start), err)
			}
			const others = 5 // discovery, the write, and the diagnosis
			if server.requests+others >= 80 || server.requests < 60 {
				t.Errorf("%d requests with %s forbidden", server.requests, forbidden)
			}
		})
	}
}

func TestCancelAndLastingDenialEndAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(100*time.Second, cancel)
		err := (&fakeServer{readyAt: start.Add(time.Hour)}).wait(ctx)
		if err == nil || !strings.HasPrefix(err.Error(), "interrupted") || time.Since(start) != 100*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}

		start = time.Now()
		err = (&fakeServer{readyAt: start.Add(time.Hour), refuse: func(string) int32 { return http.StatusForbidden }}).wait(t.Context())
		if _, ok := errors.AsType[*apierrors.StatusError](err); !ok || time.Since(start) > time.Minute {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
