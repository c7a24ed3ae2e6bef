package bundle

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// webhookDelay is for the API server to take up a new webhook, of which it gives no sign.
const webhookDelay = time.Second

// Outcome is what an apply did, whether or not it then failed.
type Outcome struct {
	// Records track every object that may exist, old and new.
	Records []change.Record
	// Adopted leaves out the objects that are to be kept.
	Written, Adopted []string
}

// run is one apply of a bundle.
type run struct {
	applier *apply.Applier
	changes []change.Change
	slots   chan struct{}
	lookups map[collection]func() apply.Lookups
	// stopWaiting ends the waits once something has failed.
	stopWaiting context.CancelFunc
	pruning     sync.Mutex

	mu       sync.Mutex
	records  map[string]change.Record
	failures []error
	vanished bool
	Outcome
}

type collection struct {
	manifest.Ref
	wave int
}

func collectionOf(c change.Change) collection {
	ref := c.Ref()
	ref.Name = ""
	return collection{ref, c.Desired.Wave}
}

// Apply executes the changes: it writes each object when what it needs is there, and
// waits for it. Only when all of that has worked does it prune.
func Apply(ctx context.Context, applier *apply.Applier, changes []change.Change, createNamespaces bool) (Outcome, error) {
	r := &run{applier: applier, changes: changes, slots: make(chan struct{}, writers), records: map[string]change.Record{}}
	for _, c := range changes {
		if c.Record != nil {
			record := *c.Record
			if c.Desired != nil {
				record.TakeSettings(c.Desired)
				record.Unready = c.Op == change.Wait || record.Unready && c.Desired.Awaits() != ""
			}
			r.records[c.Key()] = record
		}
	}
	err := r.all(ctx, createNamespaces)
	slices.Sort(r.Written)
	slices.Sort(r.Adopted)
	r.Records = slices.Collect(maps.Values(r.records))
	return r.Outcome, err
}

func (r *run) all(ctx context.Context, createNamespaces bool) error {
	desired := filter(r.changes, func(c change.Change) bool { return c.Desired != nil })
	unwritten := filter(desired, func(c change.Change) bool { return !c.Writes() })
	for _, c := range unwritten {
		diagnostics.Hide(ctx, c.Mask(), c.Desired.Object)
		r.applier.Hold(ctx, c.Record.Ref, c.Record.UID)
	}
	if !slices.ContainsFunc(r.changes, func(c change.Change) bool { return c.Op != change.None }) {
		return nil
	}
	// What is not written would otherwise be missed, if it has gone with its Namespace or CRD.
	err := r.verify(ctx, filter(unwritten, func(container change.Change) bool {
		return container.Ref().IsContainer() && slices.ContainsFunc(desired, func(c change.Change) bool { return container.Record.Contains(c.Ref()) })
	}))
	if err == nil && createNamespaces {
		err = r.createNamespaces(ctx, desired)
	}
	if err == nil {
		err = r.writeAll(ctx, desired)
	}
	if err == nil && r.vanished {
		err = r.verify(ctx, unwritten)
	}
	if err != nil {
		return err
	}
	return r.prune(ctx, filter(r.changes, isRemoval))
}

func (r *run) verify(ctx context.Context, changes []change.Change) error {
	lookups := r.applier.LookUp(ctx, changes)
	return each(ctx, changes, writers, func(_ int, c change.Change) error { return r.applier.Verify(ctx, c, lookups) })
}

// createNamespaces makes those that objects are written to, and that the text lacks.
func (r *run) createNamespaces(ctx context.Context, desired []change.Change) error {
	settled := map[string]bool{"": true}
	for _, c := range desired {
		if c.Ref().GroupKind() == manifest.NamespaceKind {
			settled[c.Ref().Name] = true
		}
	}
	for _, c := range desired {
		if name := c.Ref().Namespace; c.Writes() && !settled[name] {
			created, err := r.applier.EnsureNamespace(ctx, name)
			if err != nil {
				return err
			}
			settled[name], r.vanished = true, r.vanished || created
		}
	}
	return nil
}

func (r *run) writeAll(ctx context.Context, desired []change.Change) error {
	members := map[collection][]change.Change{}
	for _, c := range desired {
		if c.Writes() && c.Desired.ServerSide { // client-side, a stale read could lead to no write at all
			members[collectionOf(c)] = append(members[collectionOf(c)], c)
		}
	}
	r.lookups = map[collection]func() apply.Lookups{}
	for name, changes := range members {
		r.lookups[name] = sync.OnceValue(func() apply.Lookups { return r.applier.LookUp(ctx, changes) })
	}
	var waits context.Context
	waits, r.stopWaiting = context.WithCancel(ctx)
	defer r.stopWaiting()
	var all sync.WaitGroup
	for _, n := range newGraph(desired).nodes {
		all.Go(func() {
			var live manifest.Object
			ok := await(n.needs)
			if ok && n.Writes() {
				live, ok = r.write(ctx, n.Change)
			}
			pass(n.written, ok)
			pass(n.ready, ok && r.await(ctx, waits, n, live))
		})
	}
	all.Wait()
	return summarize(ctx, r.failures)
}

func (r *run) fail(c change.Change, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures = append(r.failures, problem.About(c.Ref(), err))
	r.stopWaiting()
}

func (r *run) write(ctx context.Context, c change.Change) (live manifest.Object, ok bool) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	r.mu.Lock()
	hopeless := len(r.failures) >= maxFailures || len(r.failures) > 0 && ctx.Err() != nil
	r.mu.Unlock()
	if hopeless {
		return nil, false
	}
	var lookups apply.Lookups
	if lookUp := r.lookups[collectionOf(c)]; lookUp != nil {
		lookups = lookUp()
	}
	result, err := r.applier.Write(ctx, c, lookups)
	if apply.IsAllocated(err) {
		if err = r.pruneBlockers(ctx, c); err == nil {
			result, err = r.applier.Write(ctx, c, nil)
		}
	}
	if err != nil {
		r.fail(c, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if result.Record != nil {
		r.records[c.Key()] = *result.Record
	}
	if r.vanished = r.vanished || result.Vanished; err == nil {
		r.Written = append(r.Written, c.Key())
	}
	if result.Adopted && c.Record == nil && !c.Desired.Keep {
		r.Adopted = append(r.Adopted, c.Key())
	}
	return result.Live, err == nil
}

// await reports whether an object has become ready. live is the reply to its write, or nil.
func (r *run) await(ctx, waits context.Context, n *node, live manifest.Object) bool {
	r.mu.Lock()
	record := r.records[n.Key()]
	r.mu.Unlock()
	c, own := n.Case, record.Unready
	if c.Record = &record; n.Writes() && c.Desired.Criteria.Rules == readiness.NoRules && slices.ContainsFunc(n.ready, func(at *gate) bool { return at.wanted }) {
		c.Desired = new(*c.Desired) // another object needs it, whatever wait_for_rollout says
		c.Desired.Criteria.Rules = readiness.Rollouts
	}
	if own || c.Desired != n.Desired {
		if _, err := r.applier.Await(waits, c, live); err != nil {
			if waits.Err() == nil || ctx.Err() != nil {
				r.fail(n.Change, err)
			}
			return false
		}
		r.mu.Lock()
		r.records[n.Key()] = record
		r.mu.Unlock()
	}
	ready := await(n.readyAfter)
	if ready && n.settles && (n.Writes() || n.readyAfter != nil && slices.ContainsFunc(n.readyAfter, func(at *gate) bool { return at.providers[0].Writes() })) {
		select {
		case <-time.After(webhookDelay):
		case <-waits.Done():
		}
	}
	return ready
}
