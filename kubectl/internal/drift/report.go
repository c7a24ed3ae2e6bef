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
}

// Report words drift, a line for each field. The changes lead from live to want.
func (s Style) Report(changes []Change, want, live manifest.Object, ours ...string) string {
	report := s.lines(changes, want, live, func(change Change, wanted, actual string) string {
		line := fmt.Sprintf("want %s, live %s", wanted, actual)
		others := slices.DeleteFunc(Managers(live, change.Path), func(name string) bool { return slices.Contains(ours, name) })
		if len(others) > 0 {
			line += ", changed by " + strings.Join(others, ", ")
		}
		return line
	})
	if report != "" {
		report += "\n" // Terraform then prints it as a block, with no escapes
	}
	return report
}

// Edits words the difference between two versions of a manifest.
func (s Style) Edits(before, after manifest.Object) string {
	changes := Diff(after, before)
	if from, to := before["apiVersion"], after["apiVersion"]; from != to {
		changes = slices.Insert(changes, 0, Change{Path: manifest.Keys("apiVersion"), Want: to, Live: from})
	}
	return s.lines(changes, after, before, func(_ Change, to, from string) string { return from + " -> " + to })
}

func (s Style) lines(changes []Change, want, live manifest.Object, word func(Change, string, string) string) string {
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
		lines[i] = path + ": " + word(change, wanted, actual)
	}
	return manifest.Enumerate(lines, "\n", maxLines)
}

// value renders one side of a change, taking it from the masked object.
func (s Style) value(value any, at manifest.Path, shown manifest.Object) string {
	visible, _ := at.Get(shown)
	if _, isOrder := value.(order); isOrder && visible != manifest.Masked {
		visible = value
	}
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
