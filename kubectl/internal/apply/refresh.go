package apply

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Inspection says how a refresh looks at objects.
type Inspection struct {
	Engine, Show string
	// Untouched, if set, reports whether another provider's fingerprint of the object still holds.
	Untouched func(live manifest.Object) bool
	// OtherCluster reports whether the objects were applied to another cluster than
	// this. It is asked only if one is not here, since a UID is proof enough.
	OtherCluster func(context.Context) (bool, error)
	// Unfinished is set if the resource's create failed.
	Unfinished bool
}

// Finding is what a refresh saw of one object.
type Finding struct {
	Live manifest.Object // nil if it is proven absent
	// Drift says what applying the same text again would change, or is "".
	Drift string
	// Confirmed is set if the object is the one on record.
	Confirmed bool
	// Lost is set if the resource no longer has the object: it was deleted, and not by
	// its own TTL; or it has left the text, and is another's now.
	Lost bool
}

// Refresh looks at the object of a record, and updates that. c.Desired is what the
// arguments in state ask for.
func (a *Applier) Refresh(ctx context.Context, c change.Case, in Inspection, lookups Lookups) (Finding, error) {
	record := c.Record
	target, live, err := a.find(ctx, record, lookups)
	if err != nil {
		return Finding{}, err
	}
	found := Finding{Live: live, Confirmed: live != nil && live.UID() == record.UID}
	elsewhere := false
	if !found.Confirmed {
		if elsewhere, err = in.OtherCluster(ctx); err != nil {
			return found, err
		}
	}
	if expired, err := a.expired(ctx, c, live); err != nil || expired && !elsewhere {
		return found, Advise(err)
	}
	switch {
	case live == nil && elsewhere, elsewhere && record.UID == "":
		record.Found = change.Observed{Gone: true}
		return Finding{Drift: "the object is not in this cluster"}, nil
	case live == nil:
		record.Found = change.Observed{Gone: true}
		return Finding{Drift: "the object was deleted", Lost: true}, nil
	case c.Desired != nil && c.Desired.Partial:
		found.Drift = patchDrift(c, live, in.Show)
		return found, nil
	}
	record.UID = cmp.Or(record.UID, live.UID())
	seen := observe(change.Case{Holder: c.Holder, Record: record}, live).Observed
	record.Found = change.Observed{Marked: seen.Marked, Recreated: seen.Recreated, Gone: live.Terminating()}
	if record.Left {
		if found.Lost = !elsewhere && (seen.Marked || seen.Recreated || live.Terminating()); !found.Lost && target.IsContainer() && !c.Observed.Needed {
			record.Found.Contents = a.contents(ctx, c.Holder, live, Deletion{})
		}
		return found, nil
	}
	if !in.Unfinished {
		a.noteRefreshed(ctx, record)
	}
	if record.Checked() {
		found.Drift, err = a.drift(ctx, c, target, live, in, elsewhere)
	}
	return found, err
}

func (a *Applier) noteRefreshed(ctx context.Context, record *change.Record) {
	key, holders := record.Ref.Key(), 0
	a.ledger.with(func() {
		a.ledger.refreshed[key]++
		holders = a.ledger.refreshed[key]
	})
	if holders > 1 {
		warnShared(ctx, record.Ref)
	}
}

// FindShared notes which adopted objects another resource has refreshed too. A
// plan that drops one cannot find that out for its apply, which calls no resource
// that is unchanged. It returns the records less those that were left for that
// other resource, and that it proves to hold still.
func (a *Applier) FindShared(ctx context.Context, records []change.Record) []change.Record {
	for i, record := range records {
		if !record.Contested || record.Found.Marked || record.Found.Gone {
			continue
		}
		a.awaitOthers(ctx)
		others := 0
		if a.ledger.with(func() { others = a.ledger.refreshed[record.Ref.Key()] }); !record.Left {
			others--
		}
		records[i].Contested, records[i].Found.Shared = others > 0, others > 0
	}
	return slices.DeleteFunc(records, func(record change.Record) bool { return record.Left && record.Found.Shared })
}

// expired reports whether an object that is gone, or going, is so by its own
// doing. One that went with its namespace or cluster has to run again.
func (a *Applier) expired(ctx context.Context, c change.Case, live manifest.Object) (bool, error) {
	if c.Record.Created == "" || c.Record.Unready || live != nil && !live.Terminating() {
		return false, nil
	}
	_, namespace, err := a.Client.Find(ctx, manifest.Ref{APIVersion: "v1", Kind: manifest.NamespaceKind.Kind, Name: c.Record.Ref.Namespace})
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	// Timestamps are UTC, so they sort as text.
	return namespace != nil && !namespace.Terminating() && namespace.Str("metadata", "creationTimestamp") <= c.Record.Created, err
}
