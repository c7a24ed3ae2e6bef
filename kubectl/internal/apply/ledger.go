package apply

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/keymutex"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// ledger knows which objects this run's resources hold. When an object moves
// between two resources, Terraform runs the delete of one and the create of the
// other in any order; the ledger makes both orders end with the object there.
type ledger struct {
	objects keymutex.KeyMutex

	mu        sync.Mutex
	written   map[string]manifest.Ref // by UID
	refreshed map[string]bool
}

func newLedger() *ledger {
	return &ledger{objects: keymutex.NewHashed(1024), written: map[string]manifest.Ref{}, refreshed: map[string]bool{}}
}

// lock keeps other writes and deletes off an object until unlock is called.
func (l *ledger) lock(target cluster.Target) (unlock func()) {
	l.objects.LockKey(target.Key())
	return func() { _ = l.objects.UnlockKey(target.Key()) } // it never fails
}

// Hold protects an object from deletion for the rest of the run. It reports
// whether the caller is the first to do so, and warns if not.
func (a *Applier) Hold(ctx context.Context, ref manifest.Ref, uid string) bool {
	if uid == "" { // moved from a kubernetes_manifest, and not yet refreshed
		return true
	}
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()
	_, held := a.ledger.written[uid]
	if a.ledger.written[uid] = ref; held {
		warnShared(ctx, ref)
	}
	return !held
}

// Refreshed notes that a resource holds an object, and warns if another does too.
func (a *Applier) Refreshed(ctx context.Context, ref manifest.Ref, uid string) {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()
	if a.ledger.refreshed[uid] {
		warnShared(ctx, ref)
	}
	a.ledger.refreshed[uid] = true
}

func warnShared(ctx context.Context, ref manifest.Ref) {
	diagnostics.Warn(ctx, "One object is held by two resources",
		"%s is also held by another resource. They overwrite each other, and destroying either deletes the object. Drop one with a removed block (destroy = false), or use kubectl_patch for a few fields.", ref)
}

// protects returns the written object that deleting this one would delete: the
// object itself, one in the namespace, or one of the kind that a CRD defines.
func (l *ledger) protects(target cluster.Target, uid string, defines schema.GroupKind) (manifest.Ref, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	written, ok := l.written[uid]
	kind := target.GroupKind()
	if ok || uid != "" && kind != manifest.NamespaceKind && kind != manifest.CRDKind {
		return written, ok
	}
	for _, written := range l.written {
		if uid == "" && written.Key() == target.Key() ||
			kind == manifest.NamespaceKind && written.Namespace == target.Name ||
			kind == manifest.CRDKind && written.GroupKind() == defines {
			return written, true
		}
	}
	return manifest.Ref{}, false
}

// holdsGroup reports whether an object of an API group has been written.
func (l *ledger) holdsGroup(group string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, written := range l.written {
		if written.GroupKind().Group == group {
			return true
		}
	}
	return false
}

// WasRefreshed reports whether a resource has refreshed the object in this run.
func (a *Applier) WasRefreshed(uid string) bool {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()
	return a.ledger.refreshed[uid]
}
