package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Values of show_drift_values.
const (
	ShowFull = "full"
	ShowHash = "hash"
	ShowNone = "none"
)

const (
	maxLines = 40
	maxValue = 160
)

// Style says how much of a change may be shown.
type Style struct {
	Show string
	Mask manifest.Mask
	// Lines bounds the lines of Edits. 0 stands for 40.
	Lines int
}

// Report words drift, a line for each field. The changes lead from live to want.
func (s Style) Report(changes []Change, want, live manifest.Object, ours ...string) string {
	if len(changes) == 0 {
		return ""
	}
	mask := s.Mask.Following(want).Following(live)
	shownWant, shownLive := mask.Apply(want), mask.Apply(live)
	secrets := manifest.Secrets{}
	secrets.Add(mask, want)
	secrets.Add(mask, live)
	lines := make([]string, len(changes))
	for i, change := range changes[:min(len(changes), maxLines)] {
		wanted := secrets.Redact(s.value(change.Want, change.Path, shownWant))
		actual := secrets.Redact(s.value(change.Live, change.Path, shownLive))
		wanted, actual = focus(wanted, actual)
		path := change.Path.String()
		if change.Path.Element() != nil { // an element's key is a value
			path = secrets.Redact(path)
		}
		lines[i] = fmt.Sprintf("%s: want %s, live %s", path, wanted, actual)
		others := slices.DeleteFunc(Managers(live, change.Path), func(name string) bool { return slices.Contains(ours, name) })
		if len(others) > 0 {
			lines[i] += ", changed by " + strings.Join(others, ", ")
		}
	}
	// With a final newline Terraform prints it as a block, with no escapes.
	return manifest.Enumerate(lines, "\n", maxLines) + "\n"
}

// value renders one side of a change, taking it from the masked object.
func (s Style) value(value any, at manifest.Path, shown manifest.Object) string {
	visible, _ := at.Get(shown)
	if _, isOrder := value.(order); isOrder && visible != manifest.Masked {
		visible = value
	}
	return s.word(value, visible)
}

// word renders a value, given what may be seen of it.
func (s Style) word(value, visible any) string {
	switch {
	case value == nil:
		return "(absent)"
	case visible == manifest.Masked:
		return manifest.Masked
	case s.Show == ShowNone:
		return "(hidden)"
	case s.Show == ShowHash:
		return "sha256:" + manifest.Digest(visible)[:8]
	}
	return string(manifest.JSON(visible))
}

// focus shortens two long values to the part where they begin to differ.
func focus(a, b string) (string, string) {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if skip := common - maxValue/4; skip > 0 && max(len(a), len(b)) > maxValue {
		a, b = "..."+strings.ToValidUTF8(a[skip:], ""), "..."+strings.ToValidUTF8(b[skip:], "")
	}
	return manifest.Shorten(a, maxValue), manifest.Shorten(b, maxValue)
}
