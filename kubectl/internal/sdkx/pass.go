package sdkx

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// This file works out what Terraform is doing, which it does not say.

// Pass is the occasion of a plan call.
type Pass int

const (
	// AfterRefresh is the plan that the user sees, of a resource that has just been read.
	AfterRefresh Pass = iota
	// WithoutRefresh is the plan that Terraform makes again during apply, which must
	// agree with the first and is told nothing of it. It is also a plan with
	// -refresh=false, and the plan of a resource in `terraform destroy`.
	WithoutRefresh
	// Creating is either plan of a resource that is new, or tainted.
	Creating
	// Replacing is the second call for a replacement: a create, while the old object
	// exists. Terraform drops its warnings.
	Replacing
)

func (t *traffic) passOf(prior Values, private []byte) Pass {
	if prior.IsNull() && privateFields(private)[privateField] != nil {
		return Replacing
	} else if prior.IsNull() {
		return Creating
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if id := prior.Attr("id"); usable(id) && t.unplanned[id.AsString()] > 0 {
		t.unplanned[id.AsString()]--
		t.pending--
		return AfterRefresh
	}
	return WithoutRefresh
}

// invocation is how the CLI was started. That alone tells some plans from any other.
type invocation struct {
	command string
	flags   []string // as name=value or name, without dashes
}

// cli is zero but on Linux, where a parent's arguments can be read.
var cli = sync.OnceValue(func() invocation {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	return parseInvocation(strings.Split(string(text), "\x00")[1:])
})

func parseInvocation(arguments []string) (i invocation) {
	for _, argument := range arguments {
		switch last := len(i.flags) - 1; {
		case strings.HasPrefix(argument, "-"):
			i.flags = append(i.flags, strings.TrimSuffix(strings.TrimLeft(argument, "-"), "=true"))
		case i.command == "":
			i.command = argument
		case last >= 0 && i.flags[last] == "replace":
			i.flags[last] += "=" + argument
		}
	}
	return i
}

func (i invocation) destroys() bool {
	return i.command == "destroy" || slices.Contains(i.flags, "destroy")
}

// replaces reports whether the CLI was told to replace a resource of a type. The first
// call for that resource shows no sign of it, and the second's warnings are dropped.
func (i invocation) replaces(typeName string) bool {
	return slices.ContainsFunc(i.flags, func(flag string) bool {
		return strings.HasPrefix(flag, "replace=") && strings.Contains(flag, typeName+".")
	})
}

// RunsDestroy reports whether the CLI was started to destroy. It then makes an
// ordinary plan first, in which an error blocks the destroy.
func RunsDestroy() bool { return cli().destroys() }

// IsFirst reports whether a plan is for certain not the one that Terraform makes
// again during apply. Only then may it leave unknown what that one will not.
func (p Pass) IsFirst() bool { return p == AfterRefresh || cli().command == "plan" }

// MayBeFirst reports whether a plan of an existing resource is not known to be that one.
func (p Pass) MayBeFirst() bool {
	return p.IsFirst() || cli().command == "" || slices.Contains(cli().flags, "refresh=false")
}

// How long it must be quiet for the other resources to have had their turn: to be
// read, to be planned, and to be planned if one has been read and not yet planned.
const (
	quietForReads   = 300 * time.Millisecond
	quietForPlans   = 600 * time.Millisecond
	quietIfPending  = 3 * time.Second
	longestForTurns = time.Minute
)

// traffic follows the reads and plans of one process.
type traffic struct {
	mu     sync.Mutex
	active int
	last   time.Time // when the last one ended, or the first began
	// unplanned counts, by ID, the resources that have been read and not planned.
	unplanned map[string]int
	pending   int
}

func newTraffic() *traffic { return &traffic{unplanned: map[string]int{}} }

// turn is one read or plan.
type turn struct {
	*traffic
	reading, waited bool
}

type turnKey struct{}

func (t *traffic) enter(ctx context.Context, reading bool) (_ context.Context, leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.active++; t.last.IsZero() {
		t.last = time.Now()
	}
	own := &turn{traffic: t, reading: reading}
	return context.WithValue(ctx, turnKey{}, own), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !own.waited {
			t.active--
		}
		if !own.waited || reading { // or each plan that waits would restart the next one's wait
			t.last = time.Now()
		}
	}
}

func (t *traffic) noteRefreshed(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unplanned[id]++
	t.pending++
}

// AwaitOthers returns when Terraform has read or planned all the resources that it
// can without this one, so that the outcome does not hang on which came first. Only
// the first use in a call waits.
func AwaitOthers(ctx context.Context) {
	own, ok := ctx.Value(turnKey{}).(*turn)
	if !ok || own.waited {
		return
	}
	own.mu.Lock()
	own.waited = true
	own.active--
	own.mu.Unlock()
	for began := time.Now(); !own.quiet() && ctx.Err() == nil && time.Since(began) < longestForTurns; {
		time.Sleep(20 * time.Millisecond)
	}
}

func (t *turn) quiet() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	needed := quietForPlans
	if t.reading {
		needed = quietForReads
	} else if t.pending > 0 {
		needed = quietIfPending
	}
	return t.active == 0 && time.Since(t.last) >= needed
}
