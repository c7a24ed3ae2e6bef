// Package change decides what happens to an object, from what is on record, what
// is desired and what was observed. Every resource asks it. It does no I/O.
package change

import (
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Record is all that is remembered of one object.
type Record struct {
	// Key names the object in plans. Ref is where it really is.
	Key string       `json:"key,omitempty"`
	Ref manifest.Ref `json:"ref,omitzero"`
	// UID is "" from the moment a create is sent until a reply or a read settles it.
	UID string `json:"uid,omitempty"`
	// Version is the resourceVersion that our last write left, in an object that no
	// controller updates. A delete that names it need not read the object first.
	Version string `json:"version,omitempty"`
	// Digest is of the document that was applied, and Template of the part of a Job
	// that cannot change. Defines is the kind that a CRD defines.
	Digest   string `json:"digest,omitempty"`
	Template string `json:"template,omitempty"`
	Defines  string `json:"defines,omitempty"`
	// Applied is what the arguments in state ask for, if they name the object.
	Applied *Desired `json:"-"`
	Written

	// Masks are the patterns that hide its values. One outlasts its argument for as
	// long as the value does. Hidden lists the fields of an overlay whose write failed.
	Masks  []string        `json:"masks,omitempty"`
	Hidden []manifest.Path `json:"hidden,omitempty"`
	Wave   int             `json:"wave,omitempty"`
	Keep   bool            `json:"keep,omitempty"`

	// Origin says how an object came that we have not written yet.
	Origin string `json:"origin,omitempty"`
	// Pending is set if a write was sent, and no reply came.
	Pending bool `json:"pending,omitempty"`
	// Unready is set from a write until its wait has succeeded.
	Unready bool `json:"unready,omitempty"`
	// Borrowed is set if the object was there before an apply that has not succeeded yet.
	Borrowed bool `json:"borrowed,omitempty"`
	// Contested is set from an adoption until no other resource is seen to hold it.
	Contested bool `json:"contested,omitempty"`
	// Left is set if the object has left the text, and could not be pruned yet.
	Left bool `json:"left,omitempty"`
	// Found is what the last refresh observed.
	Found Observed `json:"found,omitzero"`

	// Undo gives back the fields of a patch. Seal is the key to what a patch that it
	// took over from has left for it on the object.
	Undo []Undo `json:"undo,omitempty"`
	Seal []byte `json:"seal,omitempty"`
}

// Values of Origin.
const (
	Imported = "import"
	// Moved is an object that another tool has applied from a text that we know.
	Moved = "moved"
	// Adopting is somebody else's object, whose first write may not have landed.
	Adopting = "adopting"
)

// Written is what one write of an object leaves for the next, and for the drift check.
type Written struct {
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

// Undo is what it takes to give one field back. A nil value is an absent field.
type Undo struct {
	Path    manifest.Path `json:"path"`
	Earlier any           `json:"earlier"`
	Written any           `json:"written"` // as the server stored it
	// Existed counts the steps of Path that were there before.
	Existed int `json:"existed"`
	// Owners are the entries of managedFields that had the field, cut down to it.
	Owners []manifest.Object `json:"owners,omitempty"`
}

// SetApplied pairs the record with what the arguments in state ask for, and takes
// from that what an earlier format did not store.
func (r *Record) SetApplied(applied *Desired) {
	r.Applied, r.Keep = applied, r.Keep || applied.Keep
	r.AddMasks(applied.Mask, applied.Object)
	if applied.Digest == r.Digest {
		r.Template, r.Defines = applied.template(), applied.defines()
	}
}

// TakeSettings stores the settings that must hold even if the next write fails.
func (r *Record) TakeSettings(d *Desired) {
	r.Wave, r.Keep, r.Left = d.Wave, d.Keep, false
	r.AddMasks(d.Mask, d.Object)
}

// TakeDocument stores that the desired document is the one that was applied.
func (r *Record) TakeDocument(d *Desired) {
	r.Digest, r.Template, r.Defines = d.Digest, d.template(), d.defines()
}

// AddMasks remembers the patterns that hide something in the object.
func (r *Record) AddMasks(mask manifest.Mask, object manifest.Object) {
	for _, pattern := range mask {
		if text := pattern.String(); !slices.Contains(r.Masks, text) && pattern.Find(object) != nil {
			r.Masks = append(slices.Clip(r.Masks), text)
		}
	}
}

// DropSpentMasks forgets the patterns whose every value a write has changed or removed.
func (r *Record) DropSpentMasks(before, after manifest.Object) {
	r.Masks = slices.DeleteFunc(slices.Clone(r.Masks), func(text string) bool {
		pattern, _ := manifest.ParsePattern(text)
		old := scalars(pattern, before)
		for value := range scalars(pattern, after) {
			if old[value] {
				return false
			}
		}
		return true
	})
}

// scalars returns every value at or below the places of a pattern.
func scalars(pattern manifest.Path, o manifest.Object) map[string]bool {
	found := map[string]bool{}
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, child := range value {
				visit(child)
			}
		case []any:
			for _, child := range value {
				visit(child)
			}
		default:
			found[manifest.Text(value)] = true
		}
	}
	for _, at := range pattern.Find(o) {
		value, _ := at.Get(o)
		visit(value)
	}
	return found
}

// Mask returns the patterns on record. A nil record has none.
func (r *Record) Mask() (mask manifest.Mask) {
	if r == nil {
		return nil
	}
	for _, text := range r.Masks {
		if pattern, err := manifest.ParsePattern(text); err == nil {
			mask = append(mask, pattern)
		}
	}
	return mask
}

// Checked reports whether the text in state is the one that was applied, so that
// a refresh can compare the object with it. After a failed update it may not be.
func (r *Record) Checked() bool { return r.Applied != nil && r.Applied.Digest == r.Digest }

// Contains reports whether deleting the record's object would delete the other.
func (r *Record) Contains(other manifest.Ref) bool {
	switch r.Ref.GroupKind() {
	case manifest.NamespaceKind:
		return other.Namespace == r.Ref.Name
	case manifest.CRDKind:
		_, group, _ := strings.Cut(r.Ref.Name, ".")
		return other.Kind == r.Defines && other.GroupKind().Group == group
	}
	return false
}
