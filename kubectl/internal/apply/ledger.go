package apply

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/utils/keymutex"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// ledger is what the resources of one process know of one another. Terraform plans
// and applies them in any order; the ledger makes every order end alike. Between
// processes, the marks on the objects do the same.
type ledger struct {
	objects keymutex.KeyMutex

	mu      sync.Mutex
	written map[string]manifest.Ref // by UID
	changed map[string]bool         // written or deleted, by key
	// refreshed counts the resources that have read an object, by key.
	refreshed map[string]int
	// conflictable holds the refreshed objects of which other managers own a part.
	conflictable map[string]manifest.Object
	claims       map[string]*claim
	definitions  []manifest.Object // the CRDs that the plans so far write
	leaving      map[string]bool   // the holders whose destroy is planned
	unfinished   map[string]*Unfinished
	patched      map[string][]patchedFields // by UID
}

// claim is what the plans so far mean to do with one object.
type claim struct {
	// listedBy names the resources that have it on record.
	listedBy []string
	// One of them goes on holding it; another resource takes it; one deletes it.
	held, taken, deleted bool
	// refusable is set if the plan that deletes it may still be refused, and bySet if
	// a bundle or a chart is among the resources.
	refusable, bySet bool
}

func newLedger() *ledger {
	return &ledger{
		objects: keymutex.NewHashed(1024), written: map[string]manifest.Ref{}, changed: map[string]bool{},
		refreshed: map[string]int{}, conflictable: map[string]manifest.Object{}, claims: map[string]*claim{},
		leaving: map[string]bool{}, unfinished: map[string]*Unfinished{}, patched: map[string][]patchedFields{},
	}
}

// lock keeps other writes and deletes off an object until unlock is called.
func (l *ledger) lock(target cluster.Target) (unlock func()) {
	l.objects.LockKey(target.Key())
	return func() {
		l.with(func() { l.changed[target.Key()] = true })
		_ = l.objects.UnlockKey(target.Key()) // it never fails
	}
}

func (l *ledger) with(use func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	use()
}

func (l *ledger) touched(target cluster.Target) (changed bool) {
	l.with(func() { changed = l.changed[target.Key()] })
	return changed
}

// claim lets edit, if it is set, change the claim on an object, and returns that.
func (l *ledger) claim(ref manifest.Ref, edit func(*claim)) (now claim) {
	key := ref.Key()
	l.with(func() {
		if l.claims[key] == nil {
			l.claims[key] = &claim{}
		}
		if edit != nil {
			edit(l.claims[key])
		}
		now = *l.claims[key]
	})
	return now
}

// Hold protects an object from deletion for the rest of the run. It reports
// whether the caller is the first to do so, and warns if not.
func (a *Applier) Hold(ctx context.Context, ref manifest.Ref, uid string) (first bool) {
	if uid == "" { // moved from another tool, and not yet refreshed
		return true
	}
	a.ledger.with(func() {
		_, held := a.ledger.written[uid]
		a.ledger.written[uid], first = ref, !held
	})
	if !first {
		warnShared(ctx, ref)
	}
	return first
}

// LetGo ends that protection, for an object that is on no record.
func (a *Applier) LetGo(uid string) { a.ledger.with(func() { delete(a.ledger.written, uid) }) }

func warnShared(ctx context.Context, ref manifest.Ref) {
	diagnostics.Warn(ctx, "One object is held by two resources",
		"%s is also held by another resource, and they overwrite each other. Remove it from one of them, or use kubectl_patch for a few fields.", ref)
}

// writtenWith names an object of this run that deleting the record's would delete:
// that object itself, or one of its contents.
func (l *ledger) writtenWith(record *change.Record) (name string) {
	l.with(func() {
		if _, ok := l.written[record.UID]; ok {
			name = record.Ref.String()
		} else if record.UID == "" || record.Ref.IsContainer() {
			for _, written := range l.written {
				if record.UID == "" && written.Key() == record.Ref.Key() || record.Contains(written) {
					name = written.String()
				}
			}
		}
	})
	return name
}

// Unfinished is what a create that failed has left. Terraform taints its resource,
// and tries again by a delete and a create that shares no state with it.
type Unfinished struct {
	Holder  string
	Records []change.Record
	Drift   map[string]string
	// Keys are the objects of the create that follows, if they are known.
	Keys []string
}

// fits reports whether a create is the one that carries on, and not another that
// only has some of the same objects.
func (u *Unfinished) fits(desired []*change.Desired, shared int) bool {
	if u.Keys == nil {
		return 2*shared > len(desired) || 2*shared > len(u.Records)
	}
	return len(u.Keys) == len(desired) && !slices.ContainsFunc(desired, func(d *change.Desired) bool {
		_, found := slices.BinarySearch(u.Keys, d.Key)
		return !found
	})
}

// Leave notes an unfinished create, for the one that carries on with it.
func (a *Applier) Leave(u Unfinished) {
	a.ledger.with(func() {
		for _, record := range u.Records {
			a.ledger.unfinished[record.Key] = &u
		}
	})
}

// Resume returns the unfinished create that the desired objects carry on, or nil.
// With take, no other create gets it.
func (a *Applier) Resume(desired []*change.Desired, take bool) (found *Unfinished) {
	a.ledger.with(func() {
		shared := map[*Unfinished]int{}
		for _, d := range desired {
			if u := a.ledger.unfinished[d.Key]; u != nil {
				shared[u]++
			}
		}
		for u, count := range shared {
			if count > shared[found] && u.fits(desired, count) {
				found = u
			}
		}
		maps.DeleteFunc(a.ledger.unfinished, func(_ string, u *Unfinished) bool { return take && u == found })
	})
	return found
}
