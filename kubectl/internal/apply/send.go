package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// send makes the write, or asks the server what it would do. Some refusals are not
// the manifest's fault, and are worked round.
func (a *Applier) send(ctx context.Context, w *write, dryRun bool) (manifest.Object, error) {
	if err := checkSecret(w.sent); err != nil {
		return nil, err
	}
	if drift.MayOverflow(map[string]any(w.sent)) {
		if err := malformed(w.sent); err != nil {
			return nil, err
		}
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
	if emptied := w.emptied(err); emptied != nil {
		if dryRun {
			return nil, errNeedsClearing
		}
		if err = a.empty(ctx, w, emptied); err == nil {
			reply, err = once()
		}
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

// errNeedsClearing ends a dry run that would pass after a write that prepares for it.
var errNeedsClearing = errors.New("a field of the live object has to be cleared first")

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
