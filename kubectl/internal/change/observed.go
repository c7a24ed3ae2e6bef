package change

import (
	"fmt"
	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Observed is what is known of an object from the cluster, and from the other
// resources of the run. Its zero value is an object that is as we left it.
type Observed struct {
	// Drift says what applying the same text again would change.
	Drift string `json:"drift,omitempty"`
	// Conflicts names the managers of drifted fields, which the apply would not take back.
	Conflicts []string `json:"conflicts,omitempty"`
	// Immutable names the fields for which the server refuses the update.
	Immutable []string `json:"immutable,omitempty"`
	// Exists is set if there is an object where none is on record.
	Exists bool `json:"-"`
	// Gone is set if the object on record is absent or terminating, and Recreated if
	// the one there is another.
	Gone      bool `json:"gone,omitempty"`
	Recreated bool `json:"recreated,omitempty"`

	// Marked is set if the object has another resource's mark. Shared is set if it
	// has not, but another resource holds it too. Claimed is set if another one is
	// about to take it.
	Marked  bool `json:"marked,omitempty"`
	Shared  bool `json:"shared,omitempty"`
	Claimed bool `json:"claimed,omitempty"`
	// KeepAsked is set if the live object has Helm's annotation against deletion.
	KeepAsked bool `json:"-"`
	// WrittenInRun names what another resource has applied in this run, and that
	// would go with the object: itself, or one of its contents.
	WrittenInRun string `json:"-"`

	// Needed is set for a Namespace or CRD of objects that this resource keeps.
	Needed   bool     `json:"-"`
	Contents Contents `json:"contents,omitzero"`
}

// Contents are the objects that would go with a Namespace or CRD, and that the
// apply does not delete anyway.
type Contents struct {
	// Kinds counts them, Held those that another bundle or chart has marked, and Own
	// those that this one has, and has been told to keep.
	Kinds map[string]int `json:"kinds,omitempty"`
	Held  map[string]int `json:"held,omitempty"`
	Own   map[string]int `json:"own,omitempty"`
	// Unknown says why the count is incomplete.
	Unknown string `json:"unknown,omitempty"`
}

// Empty reports whether there is proof that nothing would go along.
func (c Contents) Empty() bool { return len(c.Kinds) == 0 && c.Unknown == "" }

// String completes "it holds ...".
func (c Contents) String() string {
	switch {
	case c.Unknown == "":
		return tally(c.Kinds)
	case len(c.Kinds) == 0:
		return "an unknown number of objects (" + c.Unknown + ")"
	}
	return tally(c.Kinds) + " and an unknown number of others (" + c.Unknown + ")"
}

func tally(kinds map[string]int) string {
	var parts []string
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		parts, total = append(parts, fmt.Sprint(kinds[kind], " ", kind)), total+kinds[kind]
	}
	return fmt.Sprintf("%s (%s)", Count(total, "object"), manifest.Enumerate(parts, ", ", 12))
}

// Count words a number of things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
