// Package apply writes objects to a cluster, checks them for drift, and deletes
// them. Every resource type goes through it.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// Applier acts on one cluster for the length of one Terraform run.
type Applier struct {
	Client *cluster.Client
	ledger *ledger
}

// New returns an Applier that has written nothing yet.
func New(client *cluster.Client) *Applier { return &Applier{client, newLedger()} }

// Options say how objects are applied.
type Options struct {
	ServerSide     bool
	FieldManager   string // for server-side apply
	ForceConflicts bool
	Validation     string // Ignore, Warn or Strict
	Ignore         []manifest.Path
	Mask           manifest.Mask
}

// Record is what one apply of an object leaves, in state, for the next.
type Record struct {
	// ServerSide is set if the last write was a server-side apply.
	ServerSide bool `json:"serverSide,omitempty"`
	// Manager made the last server-side apply, however long ago that was.
	Manager string `json:"manager,omitempty"`
	// Accepted holds digests of the differences between manifest and object that
	// applying does not remove. Measured is unset in other providers' state.
	Accepted []string `json:"accepted,omitempty"`
	Measured bool     `json:"measured,omitempty"`
	// Created is the creationTimestamp of an object that expires.
	Created string `json:"created,omitempty"`
	// Overlay lists the fields that a write-only overlay has set.
	Overlay []manifest.Path `json:"overlay,omitempty"`
}

// Request asks for one object.
type Request struct {
	Options
	Object manifest.Object
	// Previous is the manifest of the last apply, and Record what that left. UID is
	// the object that the resource holds. All are zero for a new resource.
	Previous manifest.Object
	Record   Record
	UID      string
	// Overlay is merged over Object. Unless NewOverlay is set, the fields of the
	// last one keep their live values.
	Overlay    manifest.Object
	NewOverlay bool
	// RefuseExisting makes it an error to find an object other than UID.
	RefuseExisting bool
	// Seen, if set, saves the first read.
	Seen *Seen
}

// Seen is the outcome of a recent read. Object is nil if there was none.
type Seen struct{ Object manifest.Object }

// Result is an object that has been applied.
type Result struct {
	Live   manifest.Object
	Record Record
	// Adopted is set if the object was there before, and not from this run.
	Adopted bool
}

// Secrets returns the mask for the request's object, the overlay's fields included.
func (r Request) Secrets() manifest.Mask {
	// A masked key would keep every other path from finding its list element.
	return slices.Concat(r.Mask, slices.DeleteFunc(slices.Concat(r.Record.Overlay, r.OverlayPaths()), manifest.Path.IsElementKey))
}

// Apply makes the cluster hold the object. It never returns a terminating one:
// it waits until that is gone, and creates another.
func (a *Applier) Apply(ctx context.Context, r Request) (Result, error) {
	diagnostics.Hide(ctx, r.Secrets(), r.Object, r.Previous, r.Overlay)
	progress := attempt{Applier: a, Request: r}
	for {
		var result Result
		err := a.Client.Retry(ctx, func() (err error) {
			result, err = progress.run(ctx)
			return err
		})
		if err != nil {
			return result, a.explain(ctx, r, err)
		}
		if !result.Live.Terminating() {
			return result, nil
		}
		if err := wait.Gone(ctx, a.Client, result.Live); err != nil {
			return Result{}, fmt.Errorf("an earlier object of this name is still terminating: %w", err)
		}
	}
}

// attempt is what one try of an apply remembers for the next.
type attempt struct {
	*Applier
	Request
	// mayHaveCreated is set once a create has gone out with no clear refusal.
	mayHaveCreated bool
}

func (a *attempt) run(ctx context.Context) (Result, error) {
	target, err := a.Client.Resolve(ctx, a.Object.Ref())
	if err != nil {
		return Result{}, err
	}
	defer a.ledger.lock(target)()
	live, err := a.read(ctx, target)
	if err != nil || live.Terminating() {
		return Result{Live: live}, err
	}
	foreign := live != nil && live.UID() != a.UID && !a.mayHaveCreated
	if foreign && a.RefuseExisting {
		return Result{}, errors.New("the object already exists, and adopt_existing is false\nImport it, delete it, or set adopt_existing = true.")
	}
	w := prepare(ctx, a.Request, target, live)
	reply, err := a.send(ctx, w, false)
	if live == nil && !apierrors.IsAlreadyExists(err) && !cluster.IsMissing(err) {
		a.mayHaveCreated = true
	}
	if err != nil || reply.Terminating() {
		return Result{Live: reply}, err
	}
	diagnostics.Hide(ctx, a.Secrets(), reply)
	first := a.Hold(ctx, target.Ref, reply.UID())
	return Result{Live: reply, Record: w.record(reply), Adopted: foreign && first}, nil
}

func (a *attempt) read(ctx context.Context, target cluster.Target) (manifest.Object, error) {
	if seen := a.Seen; seen != nil {
		a.Seen = nil
		return seen.Object, nil
	}
	return a.Client.Get(ctx, target)
}

// send makes the write, or asks the server what it would do.
func (a *Applier) send(ctx context.Context, w write, dryRun bool) (manifest.Object, error) {
	if w.serverSide {
		return a.serverSide(ctx, w, dryRun)
	}
	return a.clientSide(ctx, w, dryRun)
}
