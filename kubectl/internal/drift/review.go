package drift

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// review is the difference between two versions of a manifest, sorted by how
// much a reader needs it.
type review struct {
	Style
	secrets             manifest.Secrets
	dangerous, ordinary []edit
	descriptions        int
}

func (s Style) review(before, after manifest.Object) review {
	r := review{Style: s, secrets: s.secrets(before, after)}
	edits, isDangerous := editsOf(before, after, s.Mask), dangerousEdits(before, after)
	for _, e := range edits {
		if e.isDescription() {
			r.descriptions++
		}
	}
	// Outside a schema, the odd description is content like any other.
	const few = 3
	if r.descriptions <= few && after.Ref().GroupKind() != manifest.CRDKind {
		r.descriptions = 0
	}
	for _, e := range edits {
		switch {
		case r.descriptions > 0 && e.isDescription():
		case isDangerous(e):
			r.dangerous = append(r.dangerous, e)
		default:
			r.ordinary = append(r.ordinary, e)
		}
	}
	return r
}

func (s Style) secrets(objects ...manifest.Object) manifest.Secrets {
	secrets := manifest.Secrets{}
	for _, o := range objects {
		secrets.Add(s.Mask, o)
	}
	return secrets
}

// Edits words the difference between two versions of a manifest, a line for each
// field. The edits behind Dangers come first. Only they can exceed Lines.
func (s Style) Edits(before, after manifest.Object) string {
	r := s.review(before, after)
	room := cmp.Or(s.Lines, maxLines) - len(r.dangerous)
	shown := len(r.ordinary)
	if shown+min(r.descriptions, 1) > room {
		shown = max(room-1, 0) // the last line tells of the rest
	}
	var lines, rest []string
	for _, e := range r.dangerous {
		// What goes away may be a whole schema, and its path says enough.
		lines = append(lines, r.line(e, e.to.value == nil))
	}
	kept, cut := mostTelling(r.ordinary, shown)
	for _, e := range kept {
		lines = append(lines, r.line(e, true))
	}
	if len(cut) > 0 {
		lead := fmt.Sprintf("and %d more: ", len(cut))
		if len(lines) == 0 {
			lead = ""
		}
		rest = append(rest, lead+r.names(cut))
	}
	if rest = append(rest, r.descriptionCount()...); len(rest) > 0 {
		lines = append(lines, strings.Join(rest, "; "))
	}
	return strings.Join(lines, "\n")
}

// mostTelling picks n edits, and keeps their order: images, then what is changed
// or goes away, and only then what is new.
func mostTelling(edits []edit, n int) (kept, cut []edit) {
	rank := func(e edit) int {
		switch name, _ := e.at.LastKey(); {
		case name == "image":
			return 0
		case e.from.value != nil && !e.reordered:
			return 1
		}
		return 2
	}
	var quota [3]int
	for _, e := range edits {
		quota[rank(e)]++
	}
	for i := range quota {
		quota[i] = min(quota[i], n)
		n -= quota[i]
	}
	for _, e := range edits {
		if quota[rank(e)]--; quota[rank(e)] >= 0 {
			kept = append(kept, e)
		} else {
			cut = append(cut, e)
		}
	}
	return kept, cut
}

// Summary names, on one line, the fields in which two versions of a manifest
// differ. Those behind Dangers come first.
func (s Style) Summary(before, after manifest.Object) string {
	r := s.review(before, after)
	var parts []string
	for _, edits := range [][]edit{r.dangerous, r.ordinary} {
		if len(edits) > 0 {
			parts = append(parts, r.names(edits))
		}
	}
	return strings.Join(append(parts, r.descriptionCount()...), ", ")
}

func (r review) descriptionCount() []string {
	switch r.descriptions {
	case 0:
		return nil
	case 1:
		return []string{"1 description changed"}
	}
	return []string{fmt.Sprintf("%d descriptions changed", r.descriptions)}
}

func (r review) line(e edit, shorten bool) string {
	if e.reordered {
		return r.path(e.at) + ": the order changed"
	}
	from, to := r.secrets.Redact(r.word(e.from.value, e.from.shown)), r.secrets.Redact(r.word(e.to.value, e.to.shown))
	if shorten {
		from, to = focus(from, to)
	}
	return r.path(e.at) + ": " + from + " -> " + to
}

func (r review) path(at manifest.Path) string {
	if at.Element() != nil { // an element's key is a value
		return r.secrets.Redact(at.String())
	}
	return at.String()
}
