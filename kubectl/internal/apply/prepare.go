package apply

import (
	"context"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// write is a request worked out against one version of the live object. Apply,
// the drift check and the check at plan all start from it, and so agree.
type write struct {
	request
	target cluster.Target
	live   manifest.Object // nil if there is none

	want     manifest.Object // the manifest as the server stores it, as previous is here too
	sent     manifest.Object // want, with the overlay and with ignored fields protected
	overlaid []manifest.Path
	cleared  []manifest.Path // leftovers of the live object that have to go
	edited   []manifest.Path // ignored fields that the user changed
	pinned   bool            // sent holds values of this version of live

	serverSide bool
	mark       string // the holder annotation, if there is to be one
	version    string // that of live once managedFields have been rewritten
}

func prepare(ctx context.Context, r request, target cluster.Target, live manifest.Object) write {
	diagnostics.Hide(ctx, r.secrets(), live)
	w := write{request: r, target: target, live: live}
	w.want = r.object.Stored().WithMetadata("namespace", target.Namespace)
	if r.previous != nil {
		w.previous = r.previous.Stored().WithMetadata("namespace", target.Namespace)
	}
	w.serverSide = r.ServerSide || !fitsAnnotation(w.want, live)
	w.sent, w.mark = w.want, w.chooseMark()
	if live != nil {
		base := w.previous
		if base == nil {
			base = w.want // nothing counts as edited
		}
		protection := drift.Protect(w.want, base, live, r.Ignore, w.serverSide)
		w.sent, w.edited, w.pinned = protection.Object, protection.Edited, protection.Borrowed
	}
	w.settleBlanks()
	w.addOverlay()
	w.dropServiceAccountAlias()
	return w
}

var podSpecs = []manifest.Path{manifest.Keys("spec", "template", "spec"), manifest.Keys("spec", "jobTemplate", "spec", "template", "spec")}

// dropServiceAccountAlias makes the removal of a pod's serviceAccountName hold. The
// server copies that field to the deprecated serviceAccount, and back if it is empty.
func (w *write) dropServiceAccountAlias() {
	if w.live == nil || drift.GoType(w.target.Ref) == nil {
		return
	}
	isSet := func(at manifest.Path, o manifest.Object) bool {
		value, _ := at.Get(o)
		return value != nil && value != ""
	}
	for _, pod := range podSpecs {
		name, alias := pod.Key("serviceAccountName"), pod.Key("serviceAccount")
		if isSet(name, w.previous) && pod.Find(w.sent) != nil && !isSet(name, w.sent) && !isSet(alias, w.sent) {
			w.sent = withLeaves(w.sent, []drift.Leaf{{Path: alias, Value: ""}})
		}
	}
}

// fitsAnnotation reports whether client-side apply has room to record want.
func fitsAnnotation(want, live manifest.Object) bool {
	others := map[string]int{}
	for _, object := range []manifest.Object{live, want} {
		for name, value := range object.Map("metadata", "annotations") {
			others[name] = len(manifest.Text(value))
		}
	}
	others[manifest.HolderAnnotation] = 32 // at most
	others[manifest.LastApplied] = len(lastApplied(want))
	size := 0
	for name, length := range others {
		size += len(name) + length
	}
	return size <= apivalidation.TotalAnnotationSizeLimitB
}

// ignores reports whether a field is, or lies within, an ignored one.
func (w write) ignores(at manifest.Path, live manifest.Object) bool {
	for _, place := range at.Find(live) {
		for _, pattern := range w.Ignore {
			if live.IsSecret() {
				pattern = pattern.Stored()
			}
			if slices.ContainsFunc(pattern.Find(live), place.HasPrefix) {
				return true
			}
		}
	}
	return false
}

// suspects returns the fields that this write could change in live.
func (w write) suspects(live manifest.Object) []drift.Change {
	changes := drift.Compare(w.sent, live, w.serverSide)
	if w.serverSide {
		changes = append(changes, drift.Released(w.FieldManager, w.sent, live)...)
	} else if applied := annotated(live); applied != nil {
		changes = append(changes, drift.Dropped(applied, w.sent, live)...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(changes, func(found drift.Change) bool {
		repeated := seen[found.Path.String()]
		seen[found.Path.String()] = true
		return repeated || w.ignores(found.Path, live)
	})
}

// written describes the write, given the server's reply. Whatever still differs
// then is the server's doing, and is no drift as long as it stays so.
func (w write) written(reply manifest.Object) change.Written {
	record := change.Written{ServerSide: w.serverSide, Manager: w.last.Manager, Measured: true}
	for _, at := range w.overlaid {
		if _, kept := at.Get(reply); kept {
			record.Overlay = append(record.Overlay, at)
		}
	}
	if reply.Expires() {
		record.Created = reply.Str("metadata", "creationTimestamp")
	}
	if w.serverSide {
		record.Manager = w.FieldManager
	}
	record.Accepted = w.digests(w.suspects(reply))
	return record
}

func (w write) digests(changes []drift.Change) []string {
	var digests []string
	for _, found := range changes {
		if !slices.ContainsFunc(w.overlaid, found.Path.HasPrefix) { // not even a hash of these may be stored
			digests = append(digests, found.Digest())
		}
	}
	return digests
}
