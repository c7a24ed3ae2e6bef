package bundle

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
)

// adoptionTime bounds the look for existing objects, which a plan can do without.
const adoptionTime = 15 * time.Second

// PlanWrites decides again on each object to be written, with what the server says.
func PlanWrites(ctx context.Context, applier *apply.Applier, changes []change.Change, checks apply.Checks) error {
	checks.SchemaChanges = slices.ContainsFunc(changes, func(c change.Change) bool { return c.Writes() && classOf(c.Ref()) == definitions })
	return each(ctx, changes, writers, func(i int, c change.Change) (err error) {
		changes[i], err = applier.PlanWrite(ctx, c, checks)
		return err
	})
}

// PlanAdoptions finds the new objects that exist already, and returns by key what
// adopting each of them changes.
func PlanAdoptions(ctx context.Context, applier *apply.Applier, changes []change.Change, show string) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, adoptionTime)
	defer cancel()
	lookups := applier.LookUp(ctx, filter(changes, func(c change.Change) bool { return c.Op == change.Create }))
	var mu sync.Mutex
	diffs := map[string]string{}
	_ = each(ctx, changes, writers, func(i int, c change.Change) error { // the apply reports what cannot be read
		if c.Op != change.Create {
			return nil
		}
		c, diff, err := applier.PlanAdoption(ctx, c, lookups, show)
		mu.Lock()
		defer mu.Unlock()
		if c.Op == change.Adopt {
			changes[i], diffs[c.Key()] = c, diff
		}
		return err
	})
	return diffs
}

// Refreshed is what a refresh has found.
type Refreshed struct {
	Records []change.Record // those that remain
	Drift   map[string]string
	// Confirmed is set if some object is the one on record.
	Confirmed bool
}

// Refresh looks at every object on record.
func Refresh(ctx context.Context, applier *apply.Applier, changes []change.Change, in apply.Inspection) (Refreshed, error) {
	changes = filter(changes, func(c change.Change) bool { return c.Record != nil })
	lookups := applier.LookUp(ctx, changes)
	findings := make([]apply.Finding, len(changes))
	err := each(ctx, changes, writers, func(i int, c change.Change) (err error) {
		findings[i], err = applier.Refresh(ctx, c.Case, in, lookups)
		findings[i].Live = nil // not to hold every object at once
		return err
	})
	found := Refreshed{Drift: map[string]string{}}
	for i, c := range changes {
		if found.Confirmed = found.Confirmed || findings[i].Confirmed; findings[i].Lost && (c.Record.Left || c.Record.UID == "") {
			continue
		}
		if found.Records = append(found.Records, *c.Record); findings[i].Drift != "" && !c.Record.Left {
			found.Drift[c.Key()] = findings[i].Drift
		}
	}
	found.Records = applier.FindShared(ctx, found.Records)
	return found, err
}
