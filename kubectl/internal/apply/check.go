package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Values of drift_engine.
const (
	EngineAuto   = "auto"
	EngineClient = "client"
	EngineServer = "server"
)

// Inspection asks whether a live object has drifted.
type Inspection struct {
	Request
	Target cluster.Target
	Live   manifest.Object
	Engine string
	Show   string
	// Untouched is set if another provider's fingerprint of the object still holds.
	Untouched bool
}

// Drift reports what applying the request again would change, or "". It sends a
// dry run only when the live object gives cause, and returns the record to keep.
func (a *Applier) Drift(ctx context.Context, in Inspection) (string, Record, error) {
	switch {
	case in.Live.Terminating():
		return "the object is terminating, and will be created again once it is gone", in.Record, nil
	case in.UID != "" && in.UID != in.Live.UID():
		return "the object was deleted and created again by somebody else", in.Record, nil
	case in.Target.APIVersion != in.Object.Ref().APIVersion:
		return "", in.Record, nil // fields of two versions cannot be compared
	}
	diagnostics.Hide(ctx, in.Secrets(), in.Object)
	in.Previous = in.Object
	w := prepare(ctx, in.Request, in.Target, in.Live)
	suspects := w.suspects(in.Live)
	changes := slices.DeleteFunc(slices.Clone(suspects), func(c drift.Change) bool { return slices.Contains(in.Record.Accepted, c.Digest()) })
	shown, proven := w.sent, false
	if in.Engine == EngineServer || in.Engine != EngineClient && len(changes) > 0 {
		result, err := a.dryRun(ctx, w)
		switch proven = err == nil; {
		case proven:
			changes, shown = w.confirmed(result, suspects), result
		case ctx.Err() != nil:
			return "", in.Record, err
		case in.Engine == EngineServer:
			diagnostics.Warn(ctx, "Drift was checked without a dry run", "%s: the dry run failed, so the object was compared locally: %v", in.Target, a.explain(ctx, in.Request, err))
		}
	}
	if !proven && !in.Record.Measured {
		// With nothing to tell a default from an edit, report only the plain cases.
		changes = slices.DeleteFunc(changes, func(c drift.Change) bool {
			return c.Weak || in.Untouched && c.Want != nil && !in.Live.IsSecret()
		})
	}
	_, lost := w.lastOverlay()
	for _, at := range lost {
		changes, shown = append(changes, drift.Change{Path: at, Want: manifest.Masked}), withLeaves(shown, []drift.Leaf{{Path: at, Value: manifest.Masked}})
	}
	if len(changes) == 0 && (proven || len(suspects) == 0) {
		in.Record.Accepted, in.Record.Measured = w.digests(suspects), true
	}
	style := drift.Style{Show: in.Show, Mask: in.Secrets()}
	return style.Report(changes, shown, in.Live, ClientSideManager, legacyManager, in.Record.Manager), in.Record, nil
}

// dryRun returns what the write would make of the object if it met no conflict.
func (a *Applier) dryRun(ctx context.Context, w write) (result manifest.Object, err error) {
	w.ForceConflicts = true
	err = a.Client.Retry(ctx, func() error {
		if result, err = a.send(ctx, w, true); isWebhookDown(err) || apierrors.IsNotFound(err) {
			return cluster.Final(err)
		}
		return err
	})
	return result, err
}

func isWebhookDown(err error) bool {
	return strings.Contains(cluster.Status(err).Message, "failed calling webhook")
}

// confirmed returns what a dry run changed, less what the manifest gave no cause
// for: a webhook that stamps every update would otherwise be drift for ever.
func (w write) confirmed(result manifest.Object, suspects []drift.Change) []drift.Change {
	var places []manifest.Path
	for _, suspect := range suspects {
		places = append(places, suspect.Path)
		places = append(places, suspect.Path.Find(w.live)...)
		places = append(places, suspect.Path.Find(result)...)
	}
	return slices.DeleteFunc(drift.Diff(result, w.live), func(change drift.Change) bool {
		return !slices.ContainsFunc(slices.Concat([]manifest.Path{change.Path}, change.Path.Find(w.live), change.Path.Find(result)), func(at manifest.Path) bool {
			return slices.ContainsFunc(places, at.Overlaps)
		})
	})
}

// Expired reports whether an object that is gone, or going, is so by its own
// doing. One that went with its namespace or cluster has to run again.
func (a *Applier) Expired(ctx context.Context, r Request, live manifest.Object) (bool, error) {
	if !r.Object.Expires() || r.Record.Created == "" || live != nil && !live.Terminating() {
		return false, nil
	}
	name := cmp.Or(r.Object.Ref().Namespace, manifest.DefaultNamespace)
	_, namespace, err := a.Client.Find(ctx, manifest.Ref{APIVersion: "v1", Kind: manifest.NamespaceKind.Kind, Name: name})
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	// Timestamps are UTC, so they sort as text.
	return namespace != nil && !namespace.Terminating() && namespace.Str("metadata", "creationTimestamp") <= r.Record.Created, err
}
