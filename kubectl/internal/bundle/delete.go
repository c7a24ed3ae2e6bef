package bundle

import (
	"context"
	"slices"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// Delete deletes objects in the reverse of the order of an apply, and lets the
// finalizers of each stage finish. It returns the entries that are not gone.
func Delete(ctx context.Context, applier *apply.Applier, entries []Entry, mask manifest.Mask) ([]Entry, error) {
	var mu sync.Mutex
	gone := map[string]bool{}
	terminating := map[string]manifest.Object{}
	note := func(entry Entry, object manifest.Object, err error) error {
		mu.Lock()
		defer mu.Unlock()
		diagnostics.Hide(ctx, mask, object)
		gone[entry.Key], terminating[entry.Key] = object == nil && err == nil, object
		return err
	}
	without := func(entries []Entry) []Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return gone[entry.Key] })
	}
	for _, stage := range slices.Backward(inStages(entries, entryRef)) {
		err := each(ctx, stage, writers, entryRef, func(entry Entry) error {
			object, err := applier.Delete(ctx, entry.Ref, entry.UID, apply.Background)
			return note(entry, object, err)
		})
		if err == nil {
			err = each(ctx, without(stage), together, entryRef, func(entry Entry) error {
				mu.Lock()
				object := terminating[entry.Key]
				mu.Unlock()
				return note(entry, nil, wait.Gone(ctx, applier.Client, object))
			})
		}
		if err != nil {
			return without(entries), err
		}
	}
	return nil, nil
}
