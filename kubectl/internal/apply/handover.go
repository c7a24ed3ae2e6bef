package apply

import (
	"cmp"
	"context"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Handovers finds, in one plan, the objects that one resource deletes and another
// creates. The ledger makes sure that they exist afterwards, but not that they are
// the same ones. Terraform plans the two resources in any order, so the second warns.
type Handovers struct {
	mu               sync.Mutex
	deleted, created map[string]bool // by key
}

// NewHandovers returns the account of a plan that has no changes yet.
func NewHandovers() *Handovers {
	return &Handovers{deleted: map[string]bool{}, created: map[string]bool{}}
}

// Deletes notes objects that a resource gives up, each where it is in the cluster.
func (h *Handovers) Deletes(ctx context.Context, refs ...manifest.Ref) {
	h.note(ctx, refs, h.deleted, h.created)
}

// Creates notes objects that are new to a resource, each as it is written.
func (h *Handovers) Creates(ctx context.Context, refs ...manifest.Ref) {
	// A plan may not know whether a kind has namespaces, so it allows for both.
	var places []manifest.Ref
	for _, ref := range refs {
		namespaced, clusterScoped := ref, ref
		namespaced.Namespace, clusterScoped.Namespace = cmp.Or(ref.Namespace, manifest.DefaultNamespace), ""
		places = append(places, namespaced, clusterScoped)
	}
	h.note(ctx, places, h.created, h.deleted)
}

func (h *Handovers) note(ctx context.Context, refs []manifest.Ref, side, otherSide map[string]bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var both []string
	for _, ref := range refs {
		key := ref.Key()
		if otherSide[key] && !side[key] {
			both = append(both, ref.String())
		}
		side[key] = true
	}
	if both != nil {
		diagnostics.Warn(ctx, "Deleted by one resource and created by another",
			"%s: if Terraform runs the delete first, the object is made anew, and what it held is lost: a namespace's contents, a CRD's objects, a claim's volume. "+
				"To keep it, rename the resource with a moved block, or drop the old one with a removed block (destroy = false).", manifest.Enumerate(both, ", ", 10))
	}
}
