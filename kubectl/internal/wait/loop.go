// Package wait holds the one loop behind every wait, and words its outcome.
package wait

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// Source is the part of cluster.Client that a wait uses.
type Source interface {
	Locate(context.Context, manifest.Ref) (cluster.Target, error)
	Get(context.Context, cluster.Target) (manifest.Object, error)
	List(context.Context, cluster.Target, cluster.Query) (cluster.Page, error)
	Watch(context.Context, cluster.Target, cluster.Query, func(manifest.Object, bool) bool) error
}

const (
	// watchWindow is how long one watch is trusted: a proxy can leave it silent.
	watchWindow = 30 * time.Second
	// healthyWatch is how long a watch must last for its end to be no failure.
	healthyWatch = 5 * time.Second
	// deniedGrace outlasts the 403s of an API server that is still loading its roles.
	deniedGrace = 20 * time.Second
)

// The states of a retry.StateChangeConf round.
const (
	statePending = "pending" // try again after a growing interval
	stateRenew   = "renew"   // a healthy watch ended: start over with no interval
	stateSettled = "settled"
)

// goal is what one wait is about.
type goal struct {
	ref      manifest.Ref // with no name if selector is set
	selector string
	awaited  string // completes "waiting for ..."
	mask     manifest.Mask
	// judge gets the matching objects, sorted by name.
	judge func([]manifest.Object) readiness.Verdict
	// patience, if set, is what judge asks, and says when to judge again unprompted.
	patience *patience
	// seed is the reply to a write. Starting from it saves a read.
	seed manifest.Object
}

// sighting is the last thing that a wait saw.
type sighting struct {
	objects []manifest.Object
	verdict readiness.Verdict
	trouble error // why there has been no sighting since
}

type loop struct {
	goal
	source Source

	// Used by one refresh at a time.
	objects     map[string]manifest.Object
	round       int
	nextWatch   int // the round in which to try a forbidden watch again
	deniedSince time.Time

	mu   sync.Mutex // refresh may still run after a cancelled wait has returned
	last sighting
}

// until waits, as long as ctx lasts, for the goal's verdict to be Ready.
func until(ctx context.Context, source Source, g goal) ([]manifest.Object, error) {
	l := &loop{goal: g, source: source, last: sighting{verdict: readiness.Waiting("nothing")}}
	settled := g.seed != nil && l.see(ctx, g.seed)
	var err error
	for !settled && err == nil {
		// With PollInterval unset, the intervals grow from 0.2 s to 10 s. ctx, not
		// Timeout, ends the wait: after Timeout the SDK would linger for 30 s.
		var state any
		state, err = (&retry.StateChangeConf{
			Pending: []string{statePending},
			Target:  []string{stateRenew, stateSettled},
			Timeout: 1000 * time.Hour,
			Refresh: func() (any, string, error) {
				state, err := l.refresh(ctx)
				return state, state, err
			},
		}).WaitForStateContext(ctx)
		settled = err == nil && state == stateSettled
	}
	l.mu.Lock()
	last := l.last
	l.mu.Unlock()
	if last.verdict.State == readiness.Ready {
		return last.objects, nil
	}
	return last.objects, explain(ctx, source, g, last, err)
}

// refresh reads the objects, then follows their changes while the watch is good.
func (l *loop) refresh(ctx context.Context) (string, error) {
	l.round++
	target, err := l.source.Locate(ctx, l.ref)
	if errors.Is(err, cluster.ErrKindAbsent) {
		l.objects = nil
		settled := l.see(ctx)
		l.setTrouble(err)
		return stateIf(settled), nil
	} else if err != nil {
		return l.failed(ctx, err)
	}
	mayWatch := l.round >= l.nextWatch
	query := cluster.Query{Labels: l.selector}
	if l.seed != nil && l.round == 1 {
		query.ResourceVersion = l.seed.ResourceVersion()
	} else {
		page, err := l.read(ctx, target, query, mayWatch)
		if err != nil {
			return l.failed(ctx, err)
		}
		l.deniedSince, l.objects, query.ResourceVersion = time.Time{}, nil, page.ResourceVersion
		if l.see(ctx, page.Items...) {
			return stateSettled, nil
		}
	}
	if !mayWatch {
		return statePending, nil
	}
	return l.follow(ctx, target, query), nil
}

// read prefers a list, because a watch can start where that left off.
func (l *loop) read(ctx context.Context, target cluster.Target, query cluster.Query, mayWatch bool) (cluster.Page, error) {
	if mayWatch || target.Name == "" {
		page, err := l.source.List(ctx, target, query)
		if target.Name == "" || !isUnavailableVerb(err) {
			return page, err
		}
	}
	object, err := l.source.Get(ctx, target)
	if object == nil {
		return cluster.Page{}, err
	}
	return cluster.Page{Items: []manifest.Object{object}}, err
}

func isUnavailableVerb(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}

func (l *loop) follow(ctx context.Context, target cluster.Target, query cluster.Query) string {
	window, cancel := context.WithTimeout(ctx, watchWindow)
	defer cancel()
	// No event tells that a failure which is held back is due.
	alarm := time.AfterFunc(watchWindow, cancel)
	defer alarm.Stop()
	setAlarm := func() {
		if left, ok := l.patience.left(); ok {
			alarm.Reset(left)
		}
	}
	setAlarm()
	began, settled := time.Now(), false
	err := l.source.Watch(window, target, query, func(object manifest.Object, deleted bool) bool {
		if deleted {
			delete(l.objects, object.Ref().Name)
			settled = l.see(ctx)
		} else {
			settled = l.see(ctx, object)
		}
		setAlarm()
		return settled
	})
	switch {
	case isUnavailableVerb(err):
		// Poll, and ask again ever more rarely: a restarting server forbids everything.
		l.nextWatch = 4 * l.round
	case !settled && ctx.Err() == nil && time.Since(began) >= healthyWatch:
		return stateRenew
	}
	return stateIf(settled)
}

func stateIf(settled bool) string {
	if settled {
		return stateSettled
	}
	return statePending
}

// see takes in new versions of objects, and reports whether the wait is over.
func (l *loop) see(ctx context.Context, changed ...manifest.Object) bool {
	if l.objects == nil {
		l.objects = map[string]manifest.Object{}
	}
	for _, object := range changed {
		l.objects[object.Ref().Name] = object
	}
	diagnostics.Hide(ctx, l.mask, changed...)
	var now sighting
	for _, name := range slices.Sorted(maps.Keys(l.objects)) {
		now.objects = append(now.objects, l.objects[name])
	}
	now.verdict = l.judge(now.objects)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.verdict != l.last.verdict && now.verdict.State == readiness.Pending {
		diagnostics.Log(ctx, "%s: waiting for %s: %s", l.subject(), l.awaited, now.verdict.Message)
	}
	l.last = now
	return now.verdict.State != readiness.Pending
}

// failed decides whether a failed read ends the wait.
func (l *loop) failed(ctx context.Context, err error) (string, error) {
	if ctx.Err() != nil {
		return statePending, err
	}
	l.setTrouble(err)
	if !cluster.IsDenied(err) {
		l.deniedSince = time.Time{}
	} else if l.deniedSince.IsZero() {
		l.deniedSince = time.Now()
	}
	if cluster.IsPassing(err) || cluster.IsDenied(err) && time.Since(l.deniedSince) < deniedGrace {
		return statePending, nil
	}
	return statePending, err
}

func (l *loop) setTrouble(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last.trouble = err
}
