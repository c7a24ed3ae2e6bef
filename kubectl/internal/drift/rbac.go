package drift

import (
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// grant is one thing that a role allows. An empty name stands for every object.
type grant struct {
	verb, group, resource, name string
	url                         bool // resource is a non-resource URL
}

// maxGrants bounds how far a role is multiplied out. A changed rule past that is
// reported whole.
const maxGrants = 200_000

func texts(o manifest.Object, field string) (all []string) {
	for _, value := range o.List(field) {
		all = append(all, manifest.Text(value))
	}
	return all
}

// grantsOf multiplies a rule out, unless that takes more than is left of room.
func grantsOf(rule manifest.Object, room *int) (grants []grant, ok bool) {
	verbs, groups, resources, urls := texts(rule, "verbs"), texts(rule, "apiGroups"), texts(rule, "resources"), texts(rule, "nonResourceURLs")
	names := texts(rule, "resourceNames")
	if names == nil {
		names = []string{""}
	}
	size := float64(len(verbs)) * (float64(len(groups))*float64(len(resources))*float64(len(names)) + float64(len(urls)))
	if size > float64(*room) {
		return nil, false
	}
	*room -= int(size)
	for _, verb := range verbs {
		for _, url := range urls {
			grants = append(grants, grant{verb: verb, resource: url, url: true})
		}
		for _, group := range groups {
			for _, resource := range resources {
				for _, name := range names {
					grants = append(grants, grant{verb: verb, group: group, resource: resource, name: name})
				}
			}
		}
	}
	return grants, true
}

// within reports whether g is among the held grants, or under a wildcard of theirs.
func (g grant) within(held map[grant]bool) bool {
	resources := []string{g.resource, "*"}
	if g.url {
		for end := range len(g.resource) {
			resources = append(resources, g.resource[:end+1]+"*")
		}
	} else if _, subresource, ok := strings.Cut(g.resource, "/"); ok {
		resources = append(resources, "*/"+subresource)
	}
	for _, resource := range resources {
		for _, verb := range []string{g.verb, "*"} {
			for _, group := range []string{g.group, "*"} {
				if held[grant{verb, group, resource, g.name, g.url}] || held[grant{verb, group, resource, "", g.url}] {
					return true
				}
			}
		}
	}
	return false
}

// target names what a grant is on, as kubectl does: "deployments.apps/scale".
func (g grant) target() string {
	target := g.resource
	if g.group != "" {
		resource, subresource, _ := strings.Cut(g.resource, "/")
		target = strings.TrimSuffix(resource+"."+g.group+"/"+subresource, "/")
	}
	if g.name != "" {
		target += " named " + g.name
	}
	return target
}

// grouping collects values under keys, in the order in which the keys came.
type grouping struct {
	keys   []string
	values map[string][]string
}

func (g *grouping) add(key, value string) {
	if g.values == nil {
		g.values = map[string][]string{}
	}
	if g.values[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.values[key] = append(g.values[key], value)
}

func newGrants(before, after manifest.Object) []danger {
	held, unchanged, room := map[grant]bool{}, map[string]bool{}, maxGrants
	for _, rule := range before.Maps("rules") {
		unchanged[manifest.Text(rule)] = true
		grants, _ := grantsOf(rule, &room)
		for _, g := range grants {
			held[g] = true
		}
	}
	var verbsOn, targetsOf grouping
	var parts []string
	room = maxGrants
	for _, rule := range after.Maps("rules") {
		if unchanged[manifest.Text(rule)] {
			continue
		}
		grants, ok := grantsOf(rule, &room)
		if !ok {
			parts = append(parts, manifest.Text(rule))
		}
		for _, g := range grants {
			if !g.within(held) {
				held[g] = true
				verbsOn.add(g.target(), g.verb)
			}
		}
	}
	for _, target := range verbsOn.keys {
		targetsOf.add(strings.Join(slices.Sorted(slices.Values(verbsOn.values[target])), ", "), target)
	}
	for _, verbs := range targetsOf.keys {
		parts = append(parts, verbs+" on "+strings.Join(targetsOf.values[verbs], ", "))
	}
	if parts == nil {
		return nil
	}
	return []danger{{field: manifest.Keys("rules"), text: "newly grants " + strings.Join(parts, "; "), discreet: "its rules grant more"}}
}
