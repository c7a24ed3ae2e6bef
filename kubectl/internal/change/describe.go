package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Account is a plan of many objects, in words.
type Account struct {
	// Changes says, by key, what is done to each object that is touched.
	Changes map[string]string
	// Attention has all that deletes, breaks or grants something. It is never cut.
	Attention []string
	// Replacements lists the objects whose replacement rests on the server's answer.
	Replacements []string
}

// Describe words changes. Terraform plans again during apply and demands the same
// words, so they rest on the cluster only where a different answer must stop the
// apply: for a replacement, and for data that is handed over.
func Describe(changes []Change, show string) Account {
	account := Account{Changes: map[string]string{}}
	upgrade := slices.ContainsFunc(changes, func(c Change) bool { return c.Record != nil })
	edits := wordEdits(changes, show)
	pruned := map[string][]string{}
	var risks []string
	for _, c := range changes {
		text := c.describe(edits[c.Key()])
		if text != "" {
			account.Changes[c.Key()] = text
		}
		switch kind, name, _ := strings.Cut(c.Key(), "/"); {
		case c.prunes():
			pruned[kind] = append(pruned[kind], name)
		case c.Op == Replace:
			account.Attention = append(account.Attention, "replace "+c.Key()+": "+c.whyReplaced())
		}
		if c.Reason == Immutable {
			account.Replacements = append(account.Replacements, c.Key())
		}
		if before := c.before(); c.Writes() && upgrade && (before != nil || c.Record == nil) {
			for _, danger := range c.style(show).Dangers(before, c.Desired.Object.Stored()) {
				risks = append(risks, c.Key()+": "+danger)
			}
		}
	}
	for _, kind := range slices.Backward(slices.Sorted(maps.Keys(pruned))) {
		account.Attention = slices.Insert(account.Attention, 0, "prune "+kind+": "+strings.Join(pruned[kind], ", "))
	}
	account.Attention = append(account.Attention, risks...)
	return account
}

// before returns the document that an edit starts from, or nil.
func (c Change) before() manifest.Object {
	if c.Record == nil || c.Desired == nil || !c.Record.Checked() || !c.IsEdited() {
		return nil
	}
	return c.Record.Applied.Object.Stored()
}

// versionLabels are on every object of most charts, and would crowd out the other edits of an upgrade.
var versionLabels = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}

func (c Change) onlyRelabels() bool {
	if c.Reason != Edited || !c.Desired.FromHelm || c.before() == nil {
		return false
	}
	// The keys stay, so that a label which comes or goes is an edit like any other.
	blanked := func(o manifest.Object) manifest.Object {
		o, labels := o.WithMetadata("labels", ""), maps.Clone(o.Map("metadata", "labels"))
		for _, name := range versionLabels {
			if labels[name] != nil {
				labels[name] = ""
			}
		}
		o.Map("metadata")["labels"] = labels
		return o
	}
	return manifest.Equal(blanked(c.before()), blanked(c.Desired.Object.Stored()))
}

func (c Change) whyReplaced() string {
	if c.Reason == Immutable {
		return strings.Join(c.Observed.Immutable, ", ") + " cannot be changed"
	}
	return string(c.Reason)
}

// onRecord decides on a removal with what state alone knows.
func (c Change) onRecord() Change {
	needed := c.Observed.Needed
	c.Observed = c.Record.Found
	c.Observed.Needed = needed
	return Decide(c.Case)
}

func (c Change) prunes() bool {
	return c.Desired == nil && c.Reason != Claimed && c.onRecord().Op == Prune
}

func (c Change) describe(edits string) string {
	switch c.Op {
	case None:
		return ""
	case Create, Adopt:
		return "add"
	case Wait:
		return "wait for it to be ready"
	case Update, Replace:
		return c.describeWrite(edits)
	}
	switch stored := c.onRecord(); {
	case c.Reason == Claimed:
		return "hand over to another resource"
	case stored.Op == Keep && c.Record.Left:
		return ""
	case stored.Op == Keep:
		return "keep for now: " + stored.Why()
	case stored.Reason == NotPruning:
		return "forget: it stays in the cluster"
	case stored.Op == Forget:
		return "forget: it stays in the cluster, because " + stored.Why()
	case !c.Ref().IsContainer():
		return "prune"
	case c.Holder.PrunesContents:
		return "prune, with all that it holds"
	}
	return "prune, unless it holds other objects"
}

func (c Change) describeWrite(edits string) string {
	var parts []string
	switch {
	case c.Op == Replace:
		parts = []string{"replace"}
	case c.Reason != Drifted:
		parts = []string{string(c.Reason)}
	}
	if edits != "" {
		parts[0] += edits
	}
	if c.Observed.Drift != "" {
		parts = append(parts, c.driftHeading(), strings.TrimSpace(c.Observed.Drift))
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func (c Change) driftHeading() string {
	d := c.Desired
	rivals := slices.DeleteFunc(slices.Clone(c.Observed.Conflicts), func(manager string) bool { return slices.Contains(d.TakeOverFrom, manager) })
	// An edit may give the field up, or ignore it. The plan's warning is about those.
	if len(rivals) == 0 || d.ForceConflicts || !d.ServerSide || c.Reason != Drifted || !c.Record.Checked() || !d.sameIgnored(c.Record.Applied.Settings) {
		return string(Drifted)
	}
	return "conflict with " + strings.Join(rivals, ", ") + ": the apply will fail"
}

// Revision is a digest of the documents on record, leaving out those that have left the text.
func Revision(records []Record) string {
	digests := map[string]string{}
	for _, record := range records {
		if !record.Left {
			digests[record.Key] = record.Digest
		}
	}
	return manifest.Digest(digests)
}

// PlannedRevision is what Revision gives once the desired objects are applied.
func PlannedRevision(desired []*Desired) string {
	records := make([]Record, len(desired))
	for i, d := range desired {
		records[i] = Record{Key: d.Key, Digest: d.Digest}
	}
	return Revision(records)
}
