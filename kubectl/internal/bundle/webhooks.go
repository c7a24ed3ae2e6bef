package bundle

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file orders custom resources against the bundle's own webhooks: a resource
// comes after a webhook that checks it, unless that webhook's pods need it to start.

func (g *graph) orderWebhooks() {
	crds := map[schema.GroupKind]manifest.Object{}
	var configs, resources []*node
	for _, n := range g.nodes {
		switch o := n.Desired.Object; n.class {
		case definitions:
			crds[schema.GroupKind{Group: o.Str("spec", "group"), Kind: o.Str("spec", "names", "kind")}] = o
		case admission:
			configs = append(configs, n)
		case custom:
			resources = append(resources, n)
		}
	}
	late := map[*node]bool{} // what may have to wait for any of the bundle's pods
	for kind, crd := range crds {
		backends := g.backends(crd.Map("spec", "conversion", "webhook", "clientConfig"))
		for _, n := range resources {
			if crd.Str("spec", "conversion", "strategy") == "Webhook" && n.Ref().GroupKind() == kind {
				late[n] = true
				for _, backend := range backends {
					g.need(n, backend.Desired.Object.Key(), true)
				}
			}
		}
	}
	type served struct {
		config        *node
		webhook       manifest.Object
		backends      []*node
		prerequisites map[*node]bool
	}
	var webhooks []served
	prerequisite := map[*node]bool{}
	for _, config := range configs {
		for _, webhook := range config.Desired.Object.Maps("webhooks") {
			backends := g.backends(webhook.Map("clientConfig"))
			webhooks = append(webhooks, served{config, webhook, backends, g.prerequisites(backends, resources)})
			maps.Copy(prerequisite, webhooks[len(webhooks)-1].prerequisites)
		}
	}
	for _, w := range webhooks {
		for _, n := range resources {
			// Two webhooks that each checked what the other needs would never start.
			if prerequisite[n] && len(w.prerequisites) > 0 {
				g.need(w.config, n.Desired.Object.Key(), false)
			} else if checks(w.webhook, n.Ref(), crds[n.Ref().GroupKind()]) {
				late[n] = true
				g.serve(w.config, w.backends, n)
			}
		}
	}
	for _, n := range resources {
		if !late[n] && g.gates[gateName{"api " + n.Ref().APIVersion, n.Desired.Wave, true}] == nil {
			g.provide(n, "unchecked")
		}
	}
	for _, config := range configs {
		g.need(config, "unchecked", false)
	}
}

// serve has n wait until a webhook is registered, and its pods are ready. The
// registration does not wait for those: many read it before they report ready.
func (g *graph) serve(config *node, backends []*node, n *node) {
	g.need(n, config.Desired.Object.Key(), true)
	config.settles = config.settles || n.Writes()
	for _, backend := range backends {
		if gate := g.gates[gateName{backend.Desired.Object.Key(), config.Desired.Wave, true}]; gate != nil && n.Writes() && !slices.Contains(config.readyAfter, gate) {
			config.readyAfter, gate.wanted = append(config.readyAfter, gate), true
		}
	}
}

// checks reports whether a webhook's rules cover a kind. crd may be nil.
func checks(webhook manifest.Object, ref manifest.Ref, crd manifest.Object) bool {
	usual, _ := meta.UnsafeGuessKindToResource(ref.GroupKind().WithVersion(""))
	plural := cmp.Or(crd.Str("spec", "names", "plural"), usual.Resource)
	has := func(list []any, names ...string) bool {
		return slices.ContainsFunc(list, func(item any) bool { return slices.Contains(names, manifest.Text(item)) })
	}
	return slices.ContainsFunc(webhook.Maps("rules"), func(rule manifest.Object) bool {
		return has(rule.List("apiGroups"), usual.Group, "*") && has(rule.List("resources"), plural, plural+"/*", "*", "*/*") &&
			has(rule.List("operations"), "CREATE", "UPDATE", "*")
	})
}

// backends returns the bundle's workloads behind the Service of a clientConfig.
func (g *graph) backends(client manifest.Object) (found []*node) {
	ref := manifest.Ref{APIVersion: "v1", Kind: "Service", Namespace: client.Str("service", "namespace"), Name: client.Str("service", "name")}
	service := g.byKey[ref.Key()]
	if service == nil {
		return nil
	}
	selector := service.Desired.Object.Map("spec", "selector")
	for _, n := range g.nodes {
		podLabels := n.Desired.Object.Map("spec", "template", "metadata", "labels")
		selected := n.class == workloads && n.Ref().GroupKind() != manifest.JobKind && n.Ref().Namespace == ref.Namespace && len(selector) > 0
		for name, value := range selector {
			selected = selected && manifest.Equal(podLabels[name], value)
		}
		if selected {
			found = append(found, n)
		}
	}
	return found
}

// prerequisites returns the custom resources that make a Secret or ConfigMap which
// the workloads use and the bundle lacks, as a Certificate does, with those that
// these name in turn, as its Issuer.
func (g *graph) prerequisites(workloads, resources []*node) map[*node]bool {
	names := map[string]bool{}
	for _, n := range workloads {
		eachName(n.Desired.Object.Field("spec", "template", "spec"), "", func(field, name string) {
			for _, kind := range []string{"Secret", "ConfigMap"} {
				ref := manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: n.Ref().Namespace, Name: name}
				if strings.HasPrefix(strings.ToLower(field), strings.ToLower(kind)) && g.byKey[ref.Key()] == nil {
					names[name] = true
				}
			}
		})
	}
	found := map[*node]bool{}
	for grown := len(names) > 0; grown; {
		grown = false
		for _, n := range resources {
			makes := names[n.Ref().Name]
			eachName(n.Desired.Object["spec"], "", func(_, name string) { makes = makes || names[name] })
			if makes && !found[n] {
				found[n], grown = true, true
				eachName(n.Desired.Object["spec"], "", func(_, name string) { names[name] = true })
			}
		}
	}
	return found
}

// eachName visits the names by which a value refers to other objects: secretName,
// or the name in a field such as issuerRef, secret or configMap.
func eachName(value any, field string, visit func(field, name string)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			eachName(element, field, visit)
		}
	case map[string]any:
		for key, child := range value {
			name, isText := child.(string)
			switch {
			case !isText:
				eachName(child, key, visit)
			case key == "secretName":
				visit(key, name)
			case key == "name" && (strings.HasSuffix(field, "Ref") || slices.Contains([]string{"secret", "configMap", "target"}, field)):
				visit(field, name)
			}
		}
	}
}
