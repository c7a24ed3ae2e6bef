package drift

import (
	"cmp"
	"fmt"
	"slices"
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
	for _, e := range r.ordinary[:shown] {
		lines = append(lines, r.line(e, true))
	}
	if cut := r.ordinary[shown:]; len(cut) > 0 {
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

// Summary names, on one line, the fields in which two versions of a manifest
// differ. Those behind Dangers come first, and none of them is left out.
func (s Style) Summary(before, after manifest.Object) string {
	r := s.review(before, after)
	var parts []string
	for _, e := range r.dangerous {
		parts = append(parts, r.path(e.at))
	}
	if len(r.ordinary) > 0 {
		parts = append(parts, r.names(r.ordinary))
	}
	return strings.Join(slices.Concat(slices.Compact(parts), r.descriptionCount()), ", ")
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

// names lists the fields of edits in a few words. Where there are too many, it
// names what holds them, with a count.
func (r review) names(edits []edit) string {
	const most, deepest = 6, 8
	groups := groupBelow(edits, 0)
	// Open the groups level by level, while all still fit.
	for depth := 1; depth < deepest; depth++ {
		var next [][]edit
		count := len(groups)
		for _, group := range groups {
			if opened := groupBelow(group, depth); count+len(opened)-1 <= most {
				next, count = append(next, opened...), count+len(opened)-1
			} else {
				next = append(next, group)
			}
		}
		groups = next
	}
	names := make([]string, len(groups))
	for i, group := range groups[:min(len(groups), most)] {
		if names[i] = r.path(commonPath(group)); len(group) > 1 {
			names[i] += fmt.Sprintf(" (%d changes)", len(group))
		}
	}
	return manifest.Enumerate(names, ", ", most)
}

// groupBelow splits edits where their paths differ within depth+1 steps.
func groupBelow(edits []edit, depth int) (groups [][]edit) {
	start := 0
	for i, e := range edits {
		first := edits[start].at
		if !e.at.HasPrefix(first[:min(len(first), depth+1)]) {
			groups, start = append(groups, edits[start:i]), i
		}
	}
	return append(groups, edits[start:])
}

func commonPath(edits []edit) manifest.Path {
	common := edits[0].at
	for _, e := range edits {
		for !e.at.HasPrefix(common) {
			common = common[:len(common)-1]
		}
	}
	return common
}
