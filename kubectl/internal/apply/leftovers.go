package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// This file finds what a live object has that makes the server refuse a sound manifest.

// How the server says that one field rules out another, and that it rules out all its siblings.
var (
	excludedWording = regexp.MustCompile(`may not be (specified|used|set) (when|for|if)|may only be (used|set|specified)|only allowed for|must be empty`)
	oneOfWording    = regexp.MustCompile(`may not specify more than 1 \w+ type`)
)

// leftovers returns the fields of a refusal whose every cause rules out a field
// that only the live object has, as type Recreate does a Deployment's default
// rollingUpdate. It refuses to clear one that somebody else has set.
func (w write) leftovers(err error) (fields []manifest.Path, refusal error) {
	for _, cause := range cluster.Status(err).Details.Causes {
		found, certain := w.ruledOut(cause)
		if found == nil {
			return nil, nil
		}
		for _, at := range found {
			advice := ""
			if owners := slices.DeleteFunc(drift.Managers(w.live, at), w.mayTakeFrom); len(owners) > 0 && !w.ForceConflicts && w.serverSide {
				advice = fmt.Sprintf("The field is not the manifest's: %q has set it. Remove it with kubectl edit, or set force_conflicts = true.", owners[0])
			} else if !certain {
				advice = "The field is not the manifest's. Remove it with kubectl edit."
			}
			if advice != "" {
				refusal = &problem.Problem{
					Summary: at.String() + " is set on the live object, and the manifest no longer allows it", Cause: cluster.Final(errors.New(cause.Message)), Advice: advice,
				}
			}
			fields = append(fields, at.Find(w.live)[0])
		}
	}
	return fields, refusal
}

// ruledOut returns the fields of the live object that a cause is about. They are
// not certain if only a position in a list tells which they are.
func (w write) ruledOut(cause metav1.StatusCause) (fields []manifest.Path, certain bool) {
	at, _ := manifest.ParsePath(cause.Field)
	onlyLive := func(at manifest.Path) bool {
		wanted, _ := at.Get(w.sent)
		return wanted == nil && at.Find(w.live) != nil
	}
	switch {
	case at == nil:
	case excludedWording.MatchString(cause.Message) && onlyLive(at):
		return []manifest.Path{at}, at.Element() == nil
	case oneOfWording.MatchString(cause.Message): // a volume's source, or a probe's handler
		holder := at[:len(at)-1].Anchor(w.sent)
		value, _ := holder.Get(w.live)
		choices, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(choices)) {
			if _, isChoice := choices[name].(map[string]any); isChoice && onlyLive(holder.Key(name)) {
				fields = append(fields, holder.Key(name))
			}
		}
	}
	return fields, true
}

// emptied returns the maps and lists that a refusal calls null although they were
// sent empty. Server-side apply makes a null of one whose last entry it prunes,
// which a custom resource's schema then refuses.
func (w write) emptied(err error) (fields []drift.Leaf) {
	for _, cause := range cluster.Status(err).Details.Causes {
		at, _ := manifest.ParsePath(cause.Field)
		sent, _ := at.Get(w.sent)
		live, _ := at.Anchor(w.sent).Get(w.live)
		if !w.serverSide || at == nil || sent == nil || !manifest.IsVoid(sent) || manifest.IsVoid(live) || !strings.Contains(cause.Message, `"null"`) {
			return nil
		}
		fields = append(fields, drift.Leaf{Path: at.Anchor(w.sent), Value: sent})
	}
	return fields
}

// empty removes the entries of the fields, so that the apply has none to prune.
func (a *Applier) empty(ctx context.Context, w *write, fields []drift.Leaf) error {
	// The version is on one side only, so that the patch names it.
	emptied := w.live.Copy().WithMetadata("resourceVersion", cmp.Or(w.version, w.live.ResourceVersion()))
	var places []manifest.Path
	for _, field := range fields {
		put(emptied, field.Path, field.Value)
		places = append(places, field.Path)
	}
	// If the entries were all that anybody owned, the server would give the object to "before-first-apply".
	entry := drift.Owning(places, w.live, w.target.APIVersion)
	entry["manager"], entry["operation"] = ClientSideManager, "Update"
	emptied.Map("metadata")["managedFields"] = append([]any{map[string]any(entry)}, w.live.List("metadata", "managedFields")...)
	patch, err := jsonpatch.CreateMergePatch(manifest.JSON(w.live.WithMetadata("resourceVersion", "")), manifest.JSON(emptied))
	if err != nil {
		return err
	}
	live, err := a.Client.Patch(ctx, w.target, types.MergePatchType, patch, cluster.Write{Manager: ClientSideManager})
	if err == nil {
		w.live, w.version = live, live.ResourceVersion()
	}
	return err
}
