package bundle

import (
	"context"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Changes says, by key, what an update will do to each object that it touches.
func (s Spec) Changes() map[string]string {
	changes := map[string]string{}
	for _, item := range s.Items {
		if change := s.change(item); change != "" {
			changes[item.Key] = change
		}
	}
	for _, entry := range s.left() {
		changes[entry.Key] = "forget: it stays in the cluster"
		if s.Prune {
			changes[entry.Key] = "prune"
		}
	}
	return changes
}

func (s Spec) change(item Item) string {
	if item.Entry == nil {
		return "add"
	}
	var reasons []string
	if previous := s.Previous[item.Key]; !item.current() {
		edits := ""
		if previous.Digest == item.Entry.Digest {
			edits = drift.Style{Show: drift.ShowFull, Mask: s.Options.Mask}.Edits(previous.Object.Stored(), item.Object.Stored())
		}
		reasons = append(reasons, strings.TrimSpace("change\n"+edits))
	}
	if found := s.Drift[item.Key]; found != "" {
		reasons = append(reasons, "undo drift\n"+strings.TrimSpace(found))
	}
	switch {
	case reasons != nil:
		return strings.Join(reasons, "\n")
	case s.needsWrite(item) && s.Reapply:
		return "apply again, with the new settings"
	case s.needsWrite(item):
		return "apply again, since the last update failed"
	case item.Entry.Unready && s.WaitForRollout:
		return "wait for it to be ready"
	}
	return ""
}

// Added returns the objects that are new to the bundle.
func (s Spec) Added() []manifest.Ref {
	var added []manifest.Ref
	for _, item := range s.Items {
		if item.Entry == nil {
			added = append(added, item.Object.Ref())
		}
	}
	return added
}

// Pruned returns the objects that an update will delete.
func (s Spec) Pruned() []manifest.Ref {
	if !s.Prune {
		return nil
	}
	return Refs(s.left())
}

// Rehearse has the server check the objects that an update would write, and
// warns of each that will be replaced. Unless all is set, it looks for nothing else.
func Rehearse(ctx context.Context, applier *apply.Applier, s Spec, all bool) error {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(item Item) bool { return !s.needsWrite(item) || !all && item.Entry == nil })
	newSchemas := slices.ContainsFunc(items, func(item Item) bool { return stageOf(itemRef(item)) == stageDefinitions && item.Object["spec"] != nil })
	return each(ctx, items, writers, itemRef, func(item Item) error {
		err := applier.Rehearse(ctx, s.request(item))
		if s.ReplaceImmutable && apply.IsImmutable(err) {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			diagnostics.Warn(ctx, itemRef(item).String()+" will be replaced", "%s. The object will be deleted and created again.", cause)
			return nil
		}
		// A custom resource cannot be checked against a CRD that is about to change.
		if !all || newSchemas && stageOf(itemRef(item)) == stageCustom {
			return ctx.Err()
		}
		return err
	})
}
