package bundle

import (
	"context"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Delete executes removals in stages, and lets the finalizers of each stage finish.
// It returns what it did to each object that it has dealt with, by key.
func Delete(ctx context.Context, applier *apply.Applier, removals []change.Change, leaving []string) (map[string]change.Change, error) {
	done := map[string]change.Change{}
	var left []change.Change
	defer func() { apply.WarnOfLeft(ctx, left, "was") }()
	deletion := apply.Deletion{Cascade: apply.Background, Doomed: apply.Doomed(removals), Leaving: leaving}
	for _, stage := range deletionStages(removals) {
		results, terminating := make([]*change.Change, len(stage)), make([]manifest.Object, len(stage))
		err := each(ctx, stage, writers, func(i int, c change.Change) error {
			did, object, err := applier.Delete(ctx, c, deletion)
			if terminating[i] = object; err == nil {
				results[i] = &did
			}
			return err
		})
		if err == nil && slices.ContainsFunc(terminating, func(o manifest.Object) bool { return o != nil }) {
			err = each(ctx, stage, together, func(i int, _ change.Change) (err error) {
				if terminating[i] != nil {
					if err = applier.AwaitGone(ctx, terminating[i]); err == nil {
						terminating[i] = nil
					}
				}
				return err
			})
		}
		for i, did := range results {
			if did == nil || terminating[i] != nil {
				continue
			}
			if done[did.Key()] = *did; did.Op != change.Prune {
				delete(deletion.Doomed, did.Record.UID)
			}
			if did.Op != change.Prune && (did.Holder.Destroying || stage[i].Op == change.Prune) { // else the plan has said so
				left = append(left, *did)
			}
		}
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// Remaining returns the records of the removals that are not over.
func Remaining(removals []change.Change, done map[string]change.Change) (records []change.Record) {
	for _, c := range removals {
		switch did, dealt := done[c.Key()]; {
		case !dealt:
			records = append(records, *c.Record)
		case did.Op == change.Keep:
			record := *did.Record
			record.Left, record.Found = true, change.Observed{Contents: did.Observed.Contents, Shared: did.Observed.Shared}
			records = append(records, record)
		}
	}
	return records
}

func (r *run) prune(ctx context.Context, removals []change.Change) error {
	r.mu.Lock()
	removals = filter(removals, func(c change.Change) bool { _, onRecord := r.records[c.Key()]; return onRecord })
	r.mu.Unlock()
	done, err := Delete(ctx, r.applier, removals, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range done {
		delete(r.records, key)
	}
	for _, record := range Remaining(removals, done) {
		r.records[record.Key] = record
	}
	return err
}

// pruneBlockers prunes ahead of time the Services that have a port or an address
// which a new one needs, as after a rename. The new one could never succeed first.
func (r *run) pruneBlockers(ctx context.Context, c change.Change) error {
	r.pruning.Lock()
	defer r.pruning.Unlock()
	return r.prune(ctx, filter(r.changes, func(old change.Change) bool {
		return old.Op == change.Prune && r.applier.Blocks(ctx, old, c.Desired.Object)
	}))
}
