package change

import (
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// Desired is one object as a resource's arguments ask for it.
type Desired struct {
	Key    string
	Object manifest.Object
	Digest string
	Settings

	// Overlay is merged over Object, when it is new or its version has changed.
	// OverlayUnread is set where the configuration's value is not at hand, and
	// OverlayUnknown where it is not known yet.
	Overlay                       manifest.Object
	OverlayVersion                int
	OverlayUnread, OverlayUnknown bool
}

// Settings say how an object is written, awaited and given up.
type Settings struct {
	ServerSide     bool
	FieldManager   string // for server-side apply, and for a patch
	ForceConflicts bool
	TakeOverFrom   []string
	FromHelm       bool   // take over from Helm too, under any of its names
	Validation     string // Ignore, Warn or Strict
	Ignore         []manifest.Path
	Mask           manifest.Mask
	// Partial is set for a patch: some fields of somebody else's object.
	Partial bool

	Criteria readiness.Criteria
	// Checks identifies the wait_for and fail_on of Criteria, which cannot be compared.
	Checks string
	Wave   int

	// RefuseExisting makes it an error to find an object that is not on record.
	RefuseExisting bool
	// Keep forbids every deletion, but the one that ReplaceOnEdit asks for.
	Keep bool
	// When the object is replaced: if the server refuses an edit as immutable, at
	// any edit, at a new apiVersion, and if it is a Job with a new template.
	ReplaceImmutable, ReplaceOnEdit, ReplaceOnVersion, ReplaceJob bool
}

// NewDesired identifies an object's content, whatever its form and placement.
func NewDesired(object manifest.Object, settings Settings) *Desired {
	content := object.Stored()
	if settings.Partial {
		content = object // to a patch, null and "" differ in a Secret too
	}
	// Without the namespace, which turns out to be void for some custom kinds.
	return &Desired{Key: object.Key(), Object: object, Digest: manifest.Digest(content.WithMetadata("namespace", "")), Settings: settings}
}

func (d *Desired) template() string {
	if d.Object.Ref().GroupKind() != manifest.JobKind {
		return ""
	}
	spec := d.Object.Map("spec")
	return manifest.Digest([]any{spec["template"], spec["selector"], spec["completionMode"], spec["podFailurePolicy"]})
}

func (d *Desired) defines() string {
	if d.Object.Ref().GroupKind() != manifest.CRDKind {
		return ""
	}
	return d.Object.Str("spec", "names", "kind")
}

// Awaits says what the object is awaited for, or is "" if for nothing.
func (d *Desired) Awaits() string {
	if d == nil || !d.Criteria.Applies(d.Object) {
		return ""
	}
	return d.Criteria.Awaited(d.Object.Ref()) + d.Checks
}

func (s Settings) sameMode(other Settings) bool {
	return s.ServerSide == other.ServerSide && s.FieldManager == other.FieldManager
}

func (s Settings) sameIgnored(other Settings) bool {
	return slices.EqualFunc(s.Ignore, other.Ignore, func(a, b manifest.Path) bool { return a.String() == b.String() })
}
