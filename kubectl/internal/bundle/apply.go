package bundle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// Outcome is what an apply did, whether or not it then failed.
type Outcome struct {
	// Inventory tracks every object that exists, old and new.
	Inventory []Entry
	Written   []string
	Adopted   []string
}

// run is one apply of a bundle.
type run struct {
	Spec
	applier *apply.Applier

	mu      sync.Mutex
	entries map[string]Entry
	written map[string]manifest.Object // the replies that a wait starts from; else nil
	adopted []string
}

// Apply writes what has changed, stage by stage, then waits for the rollouts.
// Only when all of that has worked does it prune.
func Apply(ctx context.Context, applier *apply.Applier, s Spec) (Outcome, error) {
	r := &run{Spec: s, applier: applier, entries: map[string]Entry{}, written: map[string]manifest.Object{}}
	for _, entry := range s.Inventory {
		r.entries[entry.Key] = entry
	}
	err := r.all(ctx)
	slices.Sort(r.adopted)
	inventory := slices.SortedFunc(maps.Values(r.entries), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return Outcome{inventory, slices.Sorted(maps.Keys(r.written)), r.adopted}, err
}

func (r *run) all(ctx context.Context) error {
	for _, item := range r.Items {
		diagnostics.Hide(ctx, r.Options.Mask, item.Object)
		if !r.needsWrite(item) {
			r.applier.Hold(ctx, item.Entry.Ref, item.Entry.UID)
		}
	}
	for stage, items := range inStages(r.Items, itemRef) {
		changed := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !r.needsWrite(item) })
		var seen map[string]*apply.Seen
		if r.Options.ServerSide { // client-side, a stale read could lead to no write at all
			seen = survey(ctx, r.applier.Client, changed)
		}
		err := each(ctx, changed, writers, itemRef, func(item Item) error { return r.write(ctx, item, seen[item.Key]) })
		if err == nil && stage == stageDefinitions {
			err = r.await(ctx, items)
		}
		if err != nil {
			return err
		}
	}
	if r.WaitForRollout {
		if err := r.await(ctx, r.Items); err != nil {
			return err
		}
	}
	var remaining []Entry
	var err error
	if r.Prune {
		remaining, err = Delete(ctx, r.applier, r.left(), r.Options.Mask)
	}
	for _, entry := range r.left() {
		delete(r.entries, entry.Key)
	}
	for _, entry := range remaining {
		r.entries[entry.Key] = entry
	}
	return err
}

func (r *run) criteria() readiness.Criteria {
	return readiness.Criteria{Rules: readiness.Rollouts, Mask: r.Options.Mask}
}

func (r *run) write(ctx context.Context, item Item, seen *apply.Seen) error {
	request := r.request(item)
	request.Seen = seen
	result, err := r.applier.Apply(ctx, request)
	// An object that was never ours is not ours to delete.
	if r.ReplaceImmutable && apply.IsImmutable(err) && item.Entry != nil {
		result, err = r.replace(ctx, item)
	}
	if err != nil {
		return err
	}
	entry := Entry{Key: item.Key, Ref: result.Live.Ref(), UID: result.Live.UID(), Digest: item.Digest, Record: result.Record}
	entry.Unready = r.criteria().Applies(item.Object) && (r.WaitForRollout || stageOf(entry.Ref) == stageDefinitions)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[item.Key], r.written[item.Key] = entry, nil
	if entry.Unready {
		r.written[item.Key] = result.Live
	}
	if result.Adopted && item.Entry == nil {
		r.adopted = append(r.adopted, item.Key)
	}
	return nil
}

func (r *run) replace(ctx context.Context, item Item) (apply.Result, error) {
	// The rehearsal also checks that the new object would be accepted.
	request := r.request(item)
	if err := r.applier.Rehearse(ctx, request); err != nil && !apply.IsImmutable(err) {
		return apply.Result{}, err
	} else if err != nil {
		if _, err := r.applier.Delete(ctx, item.Entry.Ref, item.Entry.UID, apply.Background); err != nil {
			return apply.Result{}, err
		}
	}
	return r.applier.Apply(ctx, request)
}

// await waits for all of the items that have not been seen ready.
func (r *run) await(ctx context.Context, items []Item) error {
	unready := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !r.entries[item.Key].Unready })
	return each(ctx, unready, together, itemRef, func(item Item) (err error) {
		r.mu.Lock()
		entry, live := r.entries[item.Key], r.written[item.Key]
		r.mu.Unlock()
		if live == nil { // written by an earlier apply
			if _, live, err = r.applier.Client.Find(ctx, entry.Ref); live == nil {
				return cmp.Or(apply.Advise(err), errors.New("somebody deleted the object\nApply again to create it."))
			}
		}
		if _, err = wait.Ready(ctx, r.applier.Client, live, r.criteria()); err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		entry.Unready = false
		r.entries[item.Key] = entry
		return nil
	})
}
