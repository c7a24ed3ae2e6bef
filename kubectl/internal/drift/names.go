package drift

import (
	"fmt"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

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
	var fields []field
	for _, group := range groups {
		fields = append(fields, field{commonPath(group), len(group)})
	}
	if len(fields) > most {
		return fmt.Sprintf("%s and %d more", r.join(fields[:most], 0), len(fields)-most)
	}
	return r.join(fields, 0)
}

// field is a place, and the number of edits at or below it.
type field struct {
	at    manifest.Path
	edits int
}

// join words fields without the first skip steps of their paths. Neighbours that
// share a long way say it once: "spec.template.spec.{volumes, hostname}".
func (r review) join(fields []field, skip int) string {
	var parts []string
	for len(fields) > 0 {
		first, least := fields[0], max(skip+1, 3)
		shared, count := len(first.at)-1, 1
		for ; count < len(fields); count++ {
			common := min(shared, len(fields[count].at)-1)
			for common >= least && !fields[count].at.HasPrefix(first.at[:common]) {
				common--
			}
			if common < least {
				break
			}
			shared = common
		}
		switch {
		case count > 1:
			rest := "{" + r.join(fields[:count], shared) + "}"
			if !strings.HasPrefix(rest, "{[") {
				rest = "." + rest
			}
			parts = append(parts, r.path(first.at[skip:shared])+rest)
		case first.edits > 1:
			parts = append(parts, fmt.Sprintf("%s (%d changes)", r.path(first.at[skip:]), first.edits))
		default:
			parts = append(parts, r.path(first.at[skip:]))
		}
		fields = fields[count:]
	}
	return strings.Join(parts, ", ")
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
