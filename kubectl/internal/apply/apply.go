// Package apply observes objects in a cluster, and executes the changes that
// package change decides. Every resource type goes through it.
package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// Applier acts on one cluster for the length of one plan, or of one apply.
type Applier struct {
	Client *cluster.Client
	// awaitOthers returns when the other resources of the run have had their turn.
	awaitOthers func(context.Context)
	ledger      *ledger
}

// New returns an Applier that has written nothing yet.
func New(client *cluster.Client, awaitOthers func(context.Context)) *Applier {
	return &Applier{client, awaitOthers, newLedger()}
}

// Result is what a write did, whether or not it then failed.
type Result struct {
	// Record is the one to keep. It is nil if there was none, and nothing can have been written.
	Record *change.Record
	Live   manifest.Object
	// Adopted is set if the object was there before, and not from this run.
	Adopted bool
	// Vanished is set if the object on record had gone since the plan.
	Vanished bool
}

// Write executes a create, an adoption, an update or a replacement. It never
// returns a terminating object: it waits until that is gone, and creates another.
func (a *Applier) Write(ctx context.Context, c change.Change, lookups Lookups) (result Result, err error) {
	if c.Desired.Partial {
		result, err = a.patch(ctx, c.Case)
	} else {
		result, err = a.writeWhole(ctx, c, lookups)
	}
	if err == nil {
		result.Record.TakeDocument(c.Desired)
		result.Record.Unready = c.Desired.Awaits() != ""
	}
	if result.Record != nil {
		result.Record.TakeSettings(c.Desired)
		a.learnIdentity(ctx)
	}
	return result, err
}

// learnIdentity finds out which cluster has been written to, even after Ctrl-C.
func (a *Applier) learnIdentity(ctx context.Context) {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	_, _ = a.Client.Identity(ctx) // otherwise the next refresh learns it
}

func (a *Applier) writeWhole(ctx context.Context, c change.Change, lookups Lookups) (Result, error) {
	try := attempt{Applier: a, change: c, request: newRequest(ctx, c.Case), lookups: lookups}
	if c.Record != nil {
		try.Record = new(*c.Record)
	}
	if c.Op == change.Replace {
		if err := a.makeRoom(ctx, c); err != nil {
			return try.Result, err
		}
	}
	for {
		if err := a.Client.Retry(ctx, func() error { return try.run(ctx) }); err != nil {
			if try.Record != nil {
				try.Record.Hidden = slices.Concat(try.Record.Hidden, try.request.overlayPaths())
			}
			if err = a.explain(ctx, try.request, err); c.Observed.Recreated {
				err = problem.Detail(err, "Somebody deleted the object and created this one, which nothing here replaces: if it is not wanted, delete it with kubectl.")
			}
			return try.Result, err
		}
		if !try.Live.Terminating() {
			return try.Result, nil
		}
		if err := wait.Gone(ctx, a.Client, try.Live); err != nil {
			return try.Result, fmt.Errorf("an earlier object of this name is still terminating: %w", err)
		}
	}
}

// makeRoom deletes an object for its replacement, if an update still will not do
// and the server would accept the new one.
func (a *Applier) makeRoom(ctx context.Context, c change.Change) error {
	if err := a.dryRun(ctx, c.Case, true); !isImmutable(err) {
		return err
	}
	outcome, _, err := a.Delete(ctx, makingRoom(c), Deletion{Cascade: Background, Replacing: true})
	if err == nil && outcome.Op != change.Prune {
		return cannotReplace(outcome)
	}
	return err
}

// makingRoom is the delete that a replacement begins with.
func makingRoom(c change.Change) change.Change {
	return change.Decide(change.Case{Holder: change.Holder{ID: c.Holder.ID, Marks: c.Holder.Marks, Destroying: true}, Record: c.Record})
}

func cannotReplace(outcome change.Change) error {
	return problem.New("the object cannot be replaced, because "+outcome.Why(), "Undo the change, or delete the object with kubectl.")
}

// ErrVanished is about an object that was deleted between the plan and the apply,
// perhaps along with others that the plan took to be there.
var ErrVanished = problem.New("the object has been deleted since the plan", "Apply again, to create it and whatever went with it.")

// attempt is what one try of a write remembers for the next.
type attempt struct {
	*Applier
	Result
	change  change.Change
	request request
	lookups Lookups
	// mayHaveCreated is set once a create has gone out with no clear refusal.
	mayHaveCreated bool
}

func (a *attempt) run(ctx context.Context) error {
	c, r := a.change, a.request
	target, err := a.Client.Resolve(ctx, r.object.Ref())
	if err != nil {
		return err
	}
	defer a.ledger.lock(target)()
	live, err := a.read(ctx, target, c.Key(), a.lookups)
	if a.lookups = nil; err != nil {
		return err
	}
	other := live.UID() != r.uid
	if r.uid != "" && (other || live.Terminating()) && c.Op == change.Update && !c.Observed.Gone && !c.Observed.Recreated && !r.object.Expires() {
		if a.Vanished = true; target.IsContainer() {
			return ErrVanished
		}
	}
	if a.Live = live; live.Terminating() {
		return nil
	}
	foreign := live != nil && other && !a.mayHaveCreated && (c.Record == nil || r.uid != "" || !c.Record.Pending)
	if foreign && c.Record == nil && r.RefuseExisting {
		return problem.New("the object already exists, and adopt_existing is false", "Import it, delete it, or set adopt_existing = true.")
	}
	w := prepare(ctx, r, target, live)
	reply, err := a.send(ctx, &w, false)
	if live == nil && !apierrors.IsAlreadyExists(err) && !cluster.IsMissing(err) {
		a.mayHaveCreated = true
	}
	if err != nil && (cluster.MayHaveLanded(err) || ctx.Err() != nil) {
		record := a.note(target, live, foreign)
		if record.Pending = true; foreign {
			record.Origin = cmp.Or(record.Origin, change.Adopting)
		}
	}
	if a.Live = reply; err != nil || reply.Terminating() {
		return err
	}
	diagnostics.Hide(ctx, r.secrets(), reply)
	a.Adopted = a.Hold(ctx, target.Ref, reply.UID()) && foreign
	record := a.note(target, reply, foreign)
	record.Written, record.Version = w.written(reply), ""
	if holder := reply.Holder(); reply["status"] == nil && !reply.AsksToBeKept() && (holder == "" || holder == c.Holder.ID) {
		record.Version = reply.ResourceVersion()
	}
	record.Contested = record.Contested || w.adopting() && w.mark != ""
	record.Origin, record.Pending, record.Hidden, record.Found = "", false, nil, change.Observed{Shared: c.Observed.Shared}
	record.DropSpentMasks(live, reply)
	a.warnOfNoEffect(ctx, w, reply)
	return nil
}

// note puts an object on record. It has no UID if its create may have landed.
func (a *attempt) note(target cluster.Target, live manifest.Object, foreign bool) *change.Record {
	if a.Record == nil {
		a.Record = &change.Record{Key: a.change.Key(), Borrowed: foreign}
	}
	a.Record.Ref, a.Record.UID = target.Ref, live.UID()
	return a.Record
}

// Await waits until an object meets its criteria, and notes that on its record.
// live is the reply to its write, or nil. It returns the last version that it saw.
func (a *Applier) Await(ctx context.Context, c change.Case, live manifest.Object) (_ manifest.Object, err error) {
	c.Record.Unready = c.Desired.Awaits() != ""
	if live == nil {
		if _, live, err = a.Client.Find(ctx, c.Record.Ref); err != nil {
			return nil, Advise(err)
		} else if live == nil && !c.Desired.Object.Expires() {
			return nil, ErrVanished
		}
	}
	if live != nil {
		criteria := c.Desired.Criteria
		criteria.Mask = newRequest(ctx, c).secrets()
		live, err = wait.Ready(ctx, a.Client, live, criteria)
	}
	c.Record.Unready = err != nil
	return live, err
}
