package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// danger is a change that a reviewer must not miss.
type danger struct {
	// field is where the change is. Every edit there belongs to it.
	field manifest.Path
	// text is the sentence. It quotes the values at quoted, or else at field.
	text   string
	quoted []manifest.Path
	// discreet is the sentence with no values.
	discreet string
}

// Dangers returns a sentence for each change that can break a CRD's clients or
// that widens RBAC. before is nil for a new object.
func (s Style) Dangers(before, after manifest.Object) []string {
	dangers := dangersOf(before, after)
	if dangers == nil {
		return nil
	}
	secrets, shownAfter, shownBefore := s.secrets(before, after), s.Mask.Apply(after), before
	if before != nil {
		shownBefore = s.Mask.Apply(before)
	}
	masked := func(at manifest.Path) bool { return isMasked(at, shownBefore) || isMasked(at, shownAfter) }
	var sentences []string
	for _, d := range dangers {
		if d.quoted == nil {
			d.quoted = []manifest.Path{d.field}
		}
		if s.Show == ShowNone || s.Show == ShowHash || slices.ContainsFunc(d.quoted, masked) {
			d.text = d.discreet
		}
		sentences = append(sentences, secrets.Redact(d.text))
	}
	return sentences
}

func isMasked(at manifest.Path, shown manifest.Object) bool {
	value, _ := at.Get(shown)
	return strings.Contains(manifest.Text(value), manifest.Masked)
}

func dangersOf(before, after manifest.Object) []danger {
	switch kind := after.Ref().GroupKind(); {
	case kind == manifest.CRDKind && before != nil:
		return crdDangers(before, after)
	case kind.Group != "rbac.authorization.k8s.io":
		return nil
	case kind.Kind == "Role" || kind.Kind == "ClusterRole":
		return slices.Concat(newGrants(before, after), newAggregation(before, after))
	default:
		return newBindings(before, after)
	}
}

// dangerousEdits returns the test for whether an edit is part of a danger.
func dangerousEdits(before, after manifest.Object) func(edit) bool {
	fields := map[string]bool{}
	for _, d := range dangersOf(before, after) {
		fields[d.field.String()] = true
	}
	isCRD := after.Ref().GroupKind() == manifest.CRDKind
	return func(e edit) bool {
		// To take a rule, a verb or a subject away is safe. To take a limit away is not.
		limits := func() bool {
			return e.at.HasPrefix(manifest.Keys("aggregationRule")) || strings.Contains(e.at.String(), ".resourceNames")
		}
		if len(fields) == 0 || e.reordered || !isCRD && e.to.value == nil && !limits() {
			return false
		}
		for depth := range e.at {
			if fields[e.at[:depth+1].String()] {
				return true
			}
		}
		return false
	}
}

func crdDangers(before, after manifest.Object) (dangers []danger) {
	version := func(name string) manifest.Path {
		return manifest.Keys("spec", "versions").Select(manifest.Match{Field: "name", Value: name})
	}
	now, stored := map[string]manifest.Object{}, ""
	for _, v := range after.Maps("spec", "versions") {
		if now[v.Str("name")] = v; v["storage"] == true {
			stored = v.Str("name")
		}
	}
	for i, old := range before.Maps("spec", "versions") {
		name, quoted := old.Str("name"), []manifest.Path{manifest.Keys("spec", "versions").Index(i).Key("name")}
		switch {
		case now[name] == nil:
			dangers = append(dangers, danger{version(name), "version " + name + " is removed", quoted, "a version is removed"})
		case old["served"] == true && now[name]["served"] != true:
			dangers = append(dangers, danger{version(name).Key("served"), "version " + name + " is no longer served", quoted, "a version is no longer served"})
		}
		if old["storage"] == true && stored != "" && stored != name {
			text := fmt.Sprintf("the storage version changes from %s to %s", name, stored)
			dangers = append(dangers, danger{version(name).Key("storage"), text, append(quoted, version(stored).Key("name")), "the storage version changes"})
		}
	}
	if from, to := before.Str("spec", "scope"), after.Str("spec", "scope"); from != to {
		text := fmt.Sprintf("the scope changes from %s to %s", from, to)
		dangers = append(dangers, danger{field: manifest.Keys("spec", "scope"), text: text, discreet: "the scope changes"})
	}
	return dangers
}
