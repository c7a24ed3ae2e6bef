package change

import (
	"cmp"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Op is what is done to an object.
type Op int

// The operations. Those from Prune on are for an object that is no longer desired.
const (
	None Op = iota
	Create
	Adopt
	Update
	Replace
	Wait
	Prune  // delete it or, for a patch, undo it
	Keep   // leave it in the cluster and on record, to prune it later
	Forget // leave it in the cluster
)

// Reason says why. Its text is for the plan.
type Reason string

// The reasons for a write.
const (
	Edited      Reason = "change"
	Drifted     Reason = "undo drift"
	NewSettings Reason = "apply again, with the new settings"
	LastFailed  Reason = "apply again, since the last update failed"
	Returned    Reason = "apply again, since it is back in the text"
	NewOverlay  Reason = "send the overlay"

	Renamed     Reason = "it is another object"
	NewVersion  Reason = "its apiVersion changes"
	ForcedNew   Reason = "force_new is set"
	NewTemplate Reason = "a Job's template cannot change"
	Immutable   Reason = "the server refuses the change as immutable"
)

// ManifestID is the holder ID of every kubectl_manifest, whose state has no place
// for one that the delete of a tainted resource would get.
const ManifestID = "manifest"

// Holder is the resource whose object it is.
type Holder struct {
	ID string
	// Marks is set if it marks all its objects, and not only those that it takes from another.
	Marks bool
	// What becomes of an object that is no longer desired: it is only forgotten;
	// it goes although it holds others; the whole resource goes.
	Forgets, PrunesContents, Destroying bool
}

// Case is all that a decision rests on. Record is nil for an object that is new
// to the resource, and Desired for one that it no longer wants.
type Case struct {
	Holder   Holder
	Record   *Record
	Desired  *Desired
	Observed Observed
}

// Change is a decision. The plan prints it, and the apply executes it.
type Change struct {
	Case
	Op     Op
	Reason Reason
}

// Decide says what happens to an object.
func Decide(c Case) Change {
	op, reason := c.decide()
	return Change{c, op, reason}
}

func (c Case) decide() (Op, Reason) {
	switch {
	case c.Desired == nil:
		return c.removal()
	case c.Record == nil && c.Observed.Exists:
		return Adopt, ""
	case c.Record == nil:
		return Create, ""
	}
	if reason := c.replacement(); reason != "" {
		return Replace, reason
	}
	if reason := c.update(); reason != "" {
		return Update, reason
	}
	if awaits := c.Desired.Awaits(); awaits != "" && (c.Record.Unready || c.Record.Applied != nil && awaits != c.Record.Applied.Awaits()) {
		return Wait, ""
	}
	return None, ""
}

func (c Case) replacement() Reason {
	r, d := c.Record, c.Desired
	switch {
	case r.Ref.Key() != r.Place(d.Object.Ref()).Key():
		return Renamed
	case r.Origin != "" && !d.ReplaceJob || !c.IsEdited():
		return ""
	case d.ReplaceOnVersion && r.Ref.APIVersion != d.Object.Ref().APIVersion:
		return NewVersion
	case d.ReplaceOnEdit:
		return ForcedNew
	case d.ReplaceJob && c.mayDelete() && r.Template != "" && r.Template != d.template():
		return NewTemplate
	case c.MayReplace() && c.Observed.Immutable != nil:
		return Immutable
	}
	return ""
}

func (c Case) update() Reason {
	r, d := c.Record, c.Desired
	switch {
	case c.IsEdited():
		return Edited
	case c.Observed.Drift != "":
		return Drifted
	case r.Left:
		return Returned
	case c.SendsOverlay():
		return NewOverlay
	case d.Object.Expires() && !d.Partial && !r.Pending:
		return "" // only a change of its own runs a Job again
	case r.Pending || !r.Checked():
		return LastFailed
	// What another tool has applied stays untouched until there is something to write.
	case !d.Partial && (!d.sameMode(r.Applied.Settings) && r.Origin == "" || !d.sameIgnored(r.Applied.Settings)):
		return NewSettings
	}
	return ""
}

// IsEdited reports whether the document differs from the one that was applied.
func (c Case) IsEdited() bool { return c.Record == nil || c.Record.Digest != c.Desired.Digest }

func (c Case) mayDelete() bool {
	return !c.Desired.Keep && !c.Record.Borrowed && !c.Observed.Marked && !c.Observed.Shared && !c.Observed.Recreated
}

// MayReplace reports whether a refusal as immutable would lead to a replacement.
// Only an edit does: an unchanged configuration never replaces anything.
func (c Case) MayReplace() bool {
	return c.Record != nil && c.Record.Origin == "" && c.Desired.ReplaceImmutable && c.IsEdited() && c.mayDelete()
}

// SendsOverlay reports whether the overlay's values replace the live ones. An
// ephemeral value differs from run to run, so they do only when the user says so.
func (c Case) SendsOverlay() bool {
	r, d := c.Record, c.Desired
	switch {
	case r == nil || r.Applied != nil && r.Applied.OverlayVersion != d.OverlayVersion:
		return true
	case d.OverlayUnread:
		return false
	}
	return (d.Overlay != nil || d.OverlayUnknown) != (r.Overlay != nil)
}

// Place returns a reference of the record's kind with the namespace that it has in the cluster.
func (r *Record) Place(ref manifest.Ref) manifest.Ref {
	if ref.Namespace = cmp.Or(ref.Namespace, manifest.DefaultNamespace); r.Ref.Namespace == "" {
		ref.Namespace = ""
	}
	return ref
}

// Key names the object in a plan.
func (c Case) Key() string {
	if c.Record != nil {
		return c.Record.Key
	}
	return c.Desired.Key
}

// Ref is the object as it is desired or, if it is not, as it is on record.
func (c Case) Ref() manifest.Ref {
	if c.Desired != nil {
		return c.Desired.Object.Ref()
	}
	return c.Record.Ref
}

// Mask hides what the arguments hide, and what they did while the value was the same.
func (c Case) Mask() manifest.Mask {
	mask := c.Record.Mask()
	if c.Record != nil {
		mask = append(mask, c.Record.Hidden...)
		if c.Record.Applied != nil {
			mask = append(mask, c.Record.Applied.Mask...)
		}
	}
	if c.Desired != nil {
		mask = append(mask, c.Desired.Mask...)
	}
	return mask
}

// Writes reports whether the change sends the object.
func (c Change) Writes() bool { return c.Op >= Create && c.Op <= Replace }
