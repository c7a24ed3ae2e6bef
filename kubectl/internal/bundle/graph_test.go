package bundle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func graphOf(t *testing.T, documents ...string) *graph {
	t.Helper()
	stream, err := manifest.Parse("test", strings.Join(documents, "\n---\n"))
	if err != nil {
		t.Fatal(err)
	}
	desired, err := change.Desire(stream.Documents, change.Placement{Default: "ns"}, nil, func(_ string, o manifest.Object) change.Settings {
		return change.Settings{Wave: int(o.Int("wave"))}
	})
	if err != nil {
		t.Fatal(err)
	}
	return newGraph(change.Set{Desired: desired}.Changes())
}

// waitsFor lists all that must be written, or with a "!" ready, before the object of a name is.
func (g *graph) waitsFor(name string) string {
	found := map[string]bool{}
	var visit func([]*gate, int)
	visit = func(gates []*gate, depth int) {
		for _, at := range gates {
			for _, n := range at.providers {
				if depth > 2*len(g.nodes) {
					panic("a cycle")
				}
				found[n.Ref().Name] = found[n.Ref().Name] || at.ready
				if visit(n.needs, depth+1); at.ready {
					visit(n.readyAfter, depth+1)
				}
			}
		}
	}
	visit(g.nodes[slices.IndexFunc(g.nodes, func(n *node) bool { return n.Ref().Name == name })].needs, 0)
	var names []string
	for _, name := range slices.Sorted(maps.Keys(found)) {
		names = append(names, name+map[bool]string{true: "!"}[found[name]])
	}
	return strings.Join(names, " ")
}

func document(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, fields)
}

// operator is a webhook for a group, with its Service and its Deployment.
func operator(name, group, secret string) []string {
	return []string{
		document("v1", "Service", name+"-service", "spec: {selector: {app: "+name+"}}"),
		document("apps/v1", "Deployment", name+"-pods", "spec: {template: {metadata: {labels: {app: "+name+"}}, spec: {volumes: [{secret: {secretName: "+secret+"}}]}}}"),
		document("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name+"-webhook",
			"webhooks: [{clientConfig: {service: {namespace: ns, name: "+name+"-service}}, rules: [{apiGroups: ['"+group+"'], resources: ['*'], operations: ['*']}]}]"),
	}
}

func TestOrder(t *testing.T) {
	crd := func(conversion string) string {
		return document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd", "spec: {group: a.example, scope: Namespaced, names: {kind: Thing, plural: things}, conversion: {"+conversion+"}}")
	}
	thing := document("a.example/v1", "Thing", "thing", "")
	certificate := document("certs.example/v1", "Certificate", "certificate", "spec: {secretName: tls, issuerRef: {name: issuer}}")
	issuer := document("certs.example/v1", "Issuer", "issuer", "")
	for name, c := range map[string]struct {
		documents []string
		want      map[string]string
	}{
		"unrelated objects are parallel": {
			[]string{document("v1", "ConfigMap", "map", ""), document("v1", "Service", "service", ""), document("v1", "ServiceAccount", "account", ""), document("v1", "Namespace", "other", "")},
			map[string]string{"map": "", "service": "", "account": ""},
		},
		"what admission looks up": {
			[]string{document("networking.k8s.io/v1", "Ingress", "ingress", ""), document("networking.k8s.io/v1", "IngressClass", "class", ""), document("v1", "Namespace", "ns", "")},
			map[string]string{"ingress": "class ns", "class": ""},
		},
		"waves": {
			[]string{document("v1", "Namespace", "late", "wave: 5"), document("v1", "ConfigMap", "middle", ""), document("apps/v1", "Deployment", "early", "wave: -1")},
			map[string]string{"late": "early! middle!", "middle": "early!", "early": ""},
		},
		"a webhook is served before its resources, but not before its own certificate": {
			append(operator("own", "*", "tls"), crd(""), thing, certificate, issuer),
			map[string]string{"thing": "certificate crd! issuer own-pods! own-service own-webhook!", "issuer": "crd own-pods own-service", "own-webhook": "certificate crd issuer own-pods own-service"},
		},
		"a CRD that waits for its CA holds up only its own objects": {
			append(operator("certs", "certs.example", "none"), crd("strategy: Webhook"), thing, certificate),
			map[string]string{"certificate": "certs-pods! certs-service certs-webhook! crd", "thing": "certs-pods certs-service crd!"},
		},
	} {
		g := graphOf(t, c.documents...)
		for object, want := range c.want {
			if got := g.waitsFor(object); got != want {
				t.Errorf("%s: %s waits for %q, want %q", name, object, got, want)
			}
		}
	}
}

func TestNothingWaitsForItself(t *testing.T) {
	documents := slices.Concat(operator("a", "*", "tls-a"), operator("b", "*", "tls-b"),
		[]string{document("certs.example/v1", "Certificate", "for-a", "spec: {secretName: tls-a}"), document("certs.example/v1", "Certificate", "for-b", "spec: {secretName: tls-b}")})
	documents = append(documents, document("v1", "ServiceAccount", "self, annotations: {kubernetes.io/service-account.name: self}", ""))
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		g := graphOf(t, documents...)
		for _, n := range g.nodes {
			if waits := g.waitsFor(n.Ref().Name); strings.Contains(waits, n.Ref().Name) || strings.HasPrefix(n.Ref().Name, "for-") && strings.Contains(waits, "pods!") {
				t.Fatalf("%s waits for %s", n.Ref().Name, waits)
			}
		}
	}
}
