package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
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

// drift reports what applying the same text again would change, or "". It sends a
// dry run only when the live object gives cause.
func (a *Applier) drift(ctx context.Context, c change.Case, target cluster.Target, live manifest.Object, in Inspection, elsewhere bool) (string, error) {
	record, headline := c.Record, ""
	switch {
	case live.Terminating():
		return "the object is terminating, and will be created again once it is gone", nil
	case record.Found.Recreated && elsewhere:
		headline = "this cluster has another object of this name\n"
	case record.Found.Recreated:
		headline = "the object was deleted and created again by somebody else\n"
	}
	if target.APIVersion != c.Desired.Object.Ref().APIVersion {
		return headline, nil // fields of two versions cannot be compared
	}
	w := prepare(ctx, newRequest(ctx, c), target, live)
	if w.ServerSide && slices.ContainsFunc(drift.Managers(live, nil), func(manager string) bool { return !w.mayTakeFrom(manager) }) {
		a.ledger.with(func() { a.ledger.conflictable[record.Ref.Key()] = live })
	}
	suspects := w.suspects(live)
	changes := slices.DeleteFunc(slices.Clone(suspects), func(c drift.Change) bool { return slices.Contains(record.Accepted, c.Digest()) })
	shown, proven := w.sent, false
	if in.Engine == EngineServer || in.Engine != EngineClient && len(changes) > 0 {
		result, err := a.preview(ctx, w)
		switch proven = err == nil; {
		case proven:
			changes, shown = w.confirmed(result, suspects), result
		case ctx.Err() != nil:
			return "", err
		case in.Engine == EngineServer:
			diagnostics.Warn(ctx, "Drift was checked without a dry run", "%s: the dry run failed, so the object was compared locally: %v", target, a.explain(ctx, w.request, err))
		}
	}
	if !proven && !record.Measured {
		// With nothing to tell a default from an edit, report only the plain cases.
		untouched := in.Untouched != nil && in.Untouched(live)
		changes = slices.DeleteFunc(changes, func(c drift.Change) bool { return c.Weak || untouched && c.Want != nil && !live.IsSecret() })
	}
	for _, found := range w.conflictsIn(changes) {
		if !slices.Contains(record.Found.Conflicts, found.manager) {
			record.Found.Conflicts = append(record.Found.Conflicts, found.manager)
		}
	}
	_, lost := w.lastOverlay()
	for _, at := range lost {
		changes, shown = append(changes, drift.Change{Path: at, Want: manifest.Masked}), withLeaves(shown, []drift.Leaf{{Path: at, Value: manifest.Masked}})
	}
	if len(changes) == 0 && (proven || len(suspects) == 0) && headline == "" {
		record.Accepted, record.Measured = w.digests(suspects), true
	}
	style := drift.Style{Show: in.Show, Mask: w.secrets()}
	return headline + style.Report(changes, shown, live, ClientSideManager, legacyManager, record.Manager), nil
}

// preview returns what the write would make of the object if it met no conflict.
func (a *Applier) preview(ctx context.Context, w write) (result manifest.Object, err error) {
	w.ForceConflicts = true
	err = a.Client.Retry(ctx, func() error {
		if result, err = a.send(ctx, &w, true); cluster.IsWebhookDown(err) || apierrors.IsNotFound(err) {
			return cluster.Final(err)
		}
		return err
	})
	return result, err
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
	return slices.DeleteFunc(drift.Diff(result, w.live), func(found drift.Change) bool {
		return !slices.ContainsFunc(slices.Concat([]manifest.Path{found.Path}, found.Path.Find(w.live), found.Path.Find(result)), func(at manifest.Path) bool {
			return slices.ContainsFunc(places, at.Overlaps)
		})
	})
}
