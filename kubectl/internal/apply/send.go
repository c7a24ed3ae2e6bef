package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// send makes the write, or asks the server what it would do. Two refusals are not
// the manifest's fault, and are worked round.
func (a *Applier) send(ctx context.Context, w *write, dryRun bool) (manifest.Object, error) {
	if err := checkSecret(w.sent); err != nil {
		return nil, err
	}
	once := func() (manifest.Object, error) {
		if w.serverSide {
			return a.serverSide(ctx, w, dryRun)
		}
		return a.clientSide(ctx, *w, dryRun)
	}
	reply, err := once()
	if w.dropRefusedNulls(err) {
		reply, err = once()
	}
	leftovers, refusal := w.leftovers(err)
	switch {
	case refusal != nil:
		return nil, refusal
	case leftovers == nil:
		return reply, err
	case dryRun && w.serverSide:
		return nil, errNeedsClearing
	}
	w.cleared = leftovers
	return once()
}

// errNeedsClearing ends a dry run that would pass after a write to managedFields.
var errNeedsClearing = errors.New("a default of the live object has to be cleared first")

// excludedWording is how the server says that one field rules out another.
var excludedWording = regexp.MustCompile(`may not be (specified|used|set) (when|for|if)|may only be (used|set|specified)|only allowed for|must be empty`)

// leftovers returns the fields of a refusal whose every cause rules out a field
// that only the live object has, as type Recreate does a Deployment's default
// rollingUpdate. It refuses to clear one that somebody else has set.
func (w write) leftovers(err error) (fields []manifest.Path, refusal error) {
	for _, cause := range cluster.Status(err).Details.Causes {
		at, _ := manifest.ParsePath(cause.Field)
		if wanted, _ := at.Get(w.sent); at == nil || wanted != nil || at.Find(w.live) == nil || !excludedWording.MatchString(cause.Message) {
			return nil, nil
		}
		owners := slices.DeleteFunc(drift.Managers(w.live, at), w.mayTakeFrom)
		if len(owners) > 0 && !w.ForceConflicts && w.serverSide || at.Element() != nil {
			refusal = &problem.Problem{
				Summary: cause.Field + " is set on the live object, and the manifest no longer allows it", Cause: cluster.Final(errors.New(cause.Message)),
				Advice: "The field is not the manifest's. Remove it with kubectl edit.",
			}
			if len(owners) > 0 {
				refusal = problem.Advise(refusal, fmt.Sprintf("The field is not the manifest's: %q has set it. Remove it with kubectl edit, or set force_conflicts = true.", owners[0]))
			}
		}
		fields = append(fields, at.Find(w.live)[0])
	}
	return fields, refusal
}

// warnOfNoEffect says so if an edit of the manifest has left its field as it was.
func (a *Applier) warnOfNoEffect(ctx context.Context, w write, reply manifest.Object) {
	if w.previous == nil || w.live == nil {
		return
	}
	fresh := sync.OnceValue(func() manifest.Object { // what the server would make of the manifest alone
		probe := prepare(ctx, w.request, w.target, nil).sent.WithMetadata("name", "").WithMetadata("generateName", "probe-")
		created, _ := a.Client.Create(diagnostics.Start(ctx), w.target, probe, cluster.Write{Manager: ClientSideManager, DryRun: true})
		return created
	})
	var fields []string
	for _, edit := range drift.Diff(w.want, w.previous) {
		now, _ := edit.Path.Get(reply)
		if wanted, _ := edit.Path.Get(w.want); manifest.IsVoid(now) || !manifest.Equal(now, edit.Live) || manifest.Equal(now, wanted) || w.ignores(edit.Path, reply) {
			continue
		}
		owners := slices.DeleteFunc(drift.Managers(reply, edit.Path), w.mayTakeFrom)
		if edit.Want == nil && len(owners) > 0 {
			fields = append(fields, fmt.Sprintf("%s, which %q manages too", edit.Path, owners[0]))
		} else if usual, _ := edit.Path.Get(fresh()); fresh() != nil && !manifest.Equal(usual, now) || fresh() == nil && edit.Want != nil {
			fields = append(fields, edit.Path.String())
		}
	}
	if fields != nil {
		diagnostics.Warn(ctx, "A change to "+w.target.String()+" did not take effect",
			"The server accepted the update, but kept the earlier value of %s. If no other manager has the field, only a new object can lose that value: replace the resource, or delete the object and apply.",
			manifest.Enumerate(fields, "; ", 8))
	}
}
