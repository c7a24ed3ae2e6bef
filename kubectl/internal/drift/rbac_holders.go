package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// newAggregation finds a ClusterRole that takes in the rules of more roles, or
// that is labelled to give its own to another.
func newAggregation(before, after manifest.Object) (dangers []danger) {
	var old [][]string
	unchanged := map[string]bool{}
	for _, selector := range before.Maps("aggregationRule", "clusterRoleSelectors") {
		old, unchanged[manifest.Text(selector)] = append(old, requirements(selector)), true
	}
	var wider []string
	for _, selector := range after.Maps("aggregationRule", "clusterRoleSelectors") {
		now := requirements(selector)
		// A selector that asks for all that an old one did selects no more.
		narrows := func(old []string) bool {
			return !slices.ContainsFunc(old, func(r string) bool { return !slices.Contains(now, r) })
		}
		const compared = 100 // past so many, a narrower one is reported too
		if !unchanged[manifest.Text(selector)] && !slices.ContainsFunc(old[:min(len(old), compared)], narrows) {
			wider = append(wider, cmp.Or(strings.Join(now, ","), "anything"))
		}
	}
	if wider != nil {
		text := "newly takes in the rules of ClusterRoles labelled " + strings.Join(wider, " or ")
		dangers = append(dangers, danger{field: manifest.Keys("aggregationRule"), text: text, discreet: "it takes in the rules of more ClusterRoles"})
	}
	labels := after.Map("metadata", "labels")
	for _, label := range sortedKeys(labels) {
		_, role, ok := strings.Cut(label, "aggregate-to-")
		if ok && after.Str("kind") == "ClusterRole" && labels[label] == "true" && before.Str("metadata", "labels", label) != "true" {
			dangers = append(dangers, danger{field: manifest.Keys("metadata", "labels", label), text: "newly adds its rules to " + role, discreet: "it adds its rules to another ClusterRole"})
		}
	}
	return dangers
}

func requirements(selector manifest.Object) (all []string) {
	labels := selector.Map("matchLabels")
	for _, name := range sortedKeys(labels) {
		all = append(all, name+"="+manifest.Text(labels[name]))
	}
	for _, e := range selector.Maps("matchExpressions") {
		all = append(all, strings.TrimSuffix(e.Str("key")+" "+e.Str("operator")+" ("+strings.Join(texts(e, "values"), ",")+")", " ()"))
	}
	return all
}

// newBindings finds a binding that gives a role to somebody who did not have it.
func newBindings(before, after manifest.Object) (dangers []danger) {
	role := func(o manifest.Object) string { return o.Str("roleRef", "kind") + " " + o.Str("roleRef", "name") }
	subjects := func(o manifest.Object) (all []string) {
		for _, subject := range o.Maps("subjects") {
			who := manifest.Ref{Kind: subject.Str("kind"), Name: subject.Str("name")}
			if who.Kind == "ServiceAccount" {
				who.Namespace = cmp.Or(subject.Str("namespace"), after.Ref().Namespace)
			}
			all = append(all, who.String())
		}
		return all
	}
	if before != nil && role(before) != role(after) {
		text := "binds " + role(after) + " in place of " + role(before)
		dangers = append(dangers, danger{field: manifest.Keys("roleRef"), text: text, discreet: "it binds another role"})
	}
	had := map[string]bool{}
	for _, who := range subjects(before) {
		had[who] = true
	}
	if added := slices.DeleteFunc(subjects(after), func(who string) bool { return had[who] }); len(added) > 0 {
		dangers = append(dangers, danger{
			field: manifest.Keys("subjects"), text: "newly gives " + role(after) + " to " + strings.Join(added, ", "),
			quoted: []manifest.Path{manifest.Keys("subjects"), manifest.Keys("roleRef")}, discreet: "it has new subjects",
		})
	}
	return dangers
}
