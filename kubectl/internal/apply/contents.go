package apply

import (
	"context"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

var (
	// byControlPlane are the kinds whose objects hold nothing of a user's.
	byControlPlane = manifest.Kinds("Event Event.events.k8s.io Endpoints EndpointSlice.discovery.k8s.io Lease.coordination.k8s.io")
	// inEveryNamespace are the objects that the control plane puts there.
	inEveryNamespace = map[[2]string]bool{{"ServiceAccount", "default"}: true, {"ConfigMap", "kube-root-ca.crt"}: true}
)

// contents counts what would go with a holder's Namespace or CRD, and not go anyway.
func (a *Applier) contents(ctx context.Context, own change.Holder, container manifest.Object, d Deletion) (found change.Contents) {
	found.Kinds, found.Held, found.Own = map[string]int{}, map[string]int{}, map[string]int{}
	// An owner in the same namespace is counted itself. Any other may stay.
	goesAlong := func(owner manifest.Object) bool {
		if d.Doomed[owner.Str("uid")] || container.Ref().GroupKind() != manifest.NamespaceKind {
			return d.Doomed[owner.Str("uid")]
		}
		ref := manifest.Ref{APIVersion: owner.Str("apiVersion"), Kind: owner.Str("kind")}
		if ref.ValidateKind() != nil {
			return false
		}
		target, err := a.Client.Resolve(ctx, ref)
		return target.Namespace != "" || cluster.IsMissing(err) // its CRD has gone before it
	}
	err := a.Client.Contents(ctx, container, func(o manifest.Object) {
		ref, holder := o.Ref(), o.Holder()
		switch {
		case o.Terminating() || d.Doomed[o.UID()] || slices.Contains(d.Leaving, holder) && !o.AsksToBeKept():
			return
		case own.Marks && holder == own.ID:
			found.Own[ref.Kind]++
		case holder != "" && holder != change.ManifestID:
			found.Held[ref.Kind]++
		case byControlPlane[ref.GroupKind()] || inEveryNamespace[[2]string{ref.Kind, ref.Name}] || a.ledger.claim(ref, nil).deleted,
			slices.ContainsFunc(o.Maps("metadata", "ownerReferences"), goesAlong):
			return
		}
		found.Kinds[ref.Kind]++
	})
	if err != nil {
		found.Unknown = diagnostics.Shorten(ctx, err.Error(), 200)
	}
	return found
}

// Doomed returns the UIDs that the changes delete.
func Doomed(changes []change.Change) map[string]bool {
	uids := map[string]bool{}
	for _, c := range changes {
		if c.Op == change.Prune {
			uids[c.Record.UID] = true
		}
	}
	return uids
}

// countContents decides on a Namespace or CRD as its delete would now, and warns of
// what would go with it. What cannot be read is left to that delete.
func (a *Applier) countContents(ctx context.Context, c change.Change, d Deletion) change.Change {
	var live manifest.Object
	target, err := a.Client.Locate(ctx, c.Record.Ref)
	if err == nil {
		live, err = a.Client.Get(ctx, target)
	}
	if err != nil || live == nil || live.Terminating() {
		return c
	}
	c.Record = new(*c.Record)
	c.Case = observe(c.Case, live)
	c.Observed.Marked = c.Observed.Marked && !slices.Contains(d.Leaving, live.Holder())
	if c = change.Decide(c.Case); c.Op != change.Prune || !target.IsContainer() {
		return c
	}
	c.Observed.Contents = a.contents(ctx, c.Holder, live, d)
	return change.Decide(c.Case)
}

func warnOfContents(ctx context.Context, verb string, c change.Change) {
	if c.Op == change.Prune && !c.Observed.Contents.Empty() {
		diagnostics.Warn(ctx, verb+" "+c.Ref().String()+" takes other objects with it",
			"It holds %s. To keep them, keep it: with apply_only, or in a bundle with a rule that sets keep.", c.Observed.Contents)
	}
}
