package apply

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

func (a *Applier) serverSide(ctx context.Context, w *write, dryRun bool) (manifest.Object, error) {
	version := cmp.Or(w.version, w.live.ResourceVersion())
	if w.live != nil && !dryRun {
		current := *w
		current.live = w.live.WithMetadata("resourceVersion", version)
		taken, err := a.takeOver(ctx, current)
		if err != nil {
			return nil, err
		}
		version, w.version = taken.ResourceVersion(), taken.ResourceVersion()
	}
	body := w.marked(w.sent)
	if w.pinned && !dryRun {
		body = body.WithMetadata("resourceVersion", version)
	}
	// An object that is only too large for client-side apply overwrites, as that would.
	// Unknown fields are refused anyway; validation would only parse the body again, for repeated keys.
	options := cluster.Write{Manager: w.FieldManager, Validation: metav1.FieldValidationIgnore, DryRun: dryRun, Force: w.ForceConflicts || !w.ServerSide}
	reply, err := a.Client.Patch(ctx, w.target, types.ApplyPatchType, manifest.JSON(body), options)
	if found := conflicts(err); found != nil {
		if found = slices.DeleteFunc(found, w.yields); len(found) > 0 {
			return nil, explainConflicts(found)
		}
		options.Force = true
		return a.Client.Patch(ctx, w.target, types.ApplyPatchType, manifest.JSON(body), options)
	}
	return reply, err
}

// marked returns an object with the holder's mark, if the write sets one.
func (w write) marked(o manifest.Object) manifest.Object {
	if w.mark == "" {
		return o
	}
	o = annotate(o, "")
	holderPath.Set(o, w.mark)
	return o
}

type conflict struct{ manager, field string }

func (c conflict) String() string {
	return fmt.Sprintf("%s is managed by %q", strings.TrimPrefix(c.field, "."), c.manager)
}

var conflictWith = regexp.MustCompile(`"([^"]*)"`)

func conflicts(err error) []conflict {
	var found []conflict
	for _, cause := range cluster.Status(err).Details.Causes {
		if name := conflictWith.FindStringSubmatch(cause.Message); name != nil && cause.Type == metav1.CauseTypeFieldManagerConflict {
			found = append(found, conflict{name[1], cause.Field})
		}
	}
	return found
}

// conflictsIn foresees the conflicts of a server-side apply that makes the changes.
func (w write) conflictsIn(changes []drift.Change) (found []conflict) {
	for _, changed := range changes {
		if !w.ServerSide || changed.Want == nil && !drift.InAtomic(w.live, changed.Path) {
			continue // to leave a field out is no conflict
		}
		for _, manager := range drift.Owners(w.live, changed.Path) {
			if c := (conflict{manager, changed.Path.String()}); !w.yields(c) {
				found = append(found, c)
			}
		}
	}
	return found
}

// yields reports whether a conflict is ours to win: it is with a manager that we
// take over from, or over an ignored field that the user edited, where another
// manager is expected.
func (w write) yields(c conflict) bool {
	if w.mayTakeFrom(c.manager) || strings.HasSuffix(c.field, manifest.HolderAnnotation) {
		return true
	}
	field, _ := manifest.ParsePattern(c.field)
	places := field.Find(w.live)
	return len(field) > 0 && len(places) > 0 && slices.ContainsFunc(w.edited, func(edited manifest.Path) bool {
		return slices.ContainsFunc(edited.Find(w.live), places[0].HasPrefix)
	})
}

func explainConflicts(found []conflict) error {
	var fields, managers []string
	for _, c := range found {
		if fields = append(fields, c.String()); !slices.Contains(managers, c.manager) {
			managers = append(managers, c.manager)
		}
	}
	return problem.New("field conflict: "+manifest.Enumerate(fields, ", ", 10),
		fmt.Sprintf("To take the fields from that manager, set take_over_from = %s; to take them from any, force_conflicts = true. "+
			"Or leave them to it: list them in ignore_fields, or remove them from the manifest.", manifest.JSON(managers)))
}
