package manifest

import "testing"

func TestIDs(t *testing.T) {
	for id, ref := range map[string]Ref{
		"/api/v1/namespaces/shop":                                    {"v1", "Namespace", "", "shop"},
		"/api/v1/namespaces/shop/endpointses/e":                      {"v1", "Endpoints", "shop", "e"},
		"/apis/networking.k8s.io/v1/namespaces/a/networkpolicys/b":   {"networking.k8s.io/v1", "NetworkPolicy", "a", "b"},
		"/apis/rbac.authorization.k8s.io/v1/clusterroles/system:foo": {"rbac.authorization.k8s.io/v1", "ClusterRole", "", "system:foo"},
	} {
		parsed, plural, ok := ParseID(id)
		if parsed.Kind = ref.Kind; ref.ID() != id || !ok || parsed != ref || plural != IDPlural(ref.Kind) || ref.Validate() != nil {
			t.Errorf("%s: made %s, parsed %+v %s", id, ref.ID(), parsed, plural)
		}
	}
	for _, ref := range []Ref{{"", "A", "", "a"}, {"v1", "", "", "a"}, {"v1", "A", "", ""}, {"v1/../x", "A", "", "a"}, {"v1?x", "A", "", "a"}, {"v1", "A", "..", "a"}, {"v1", "A", "", "a%2fb"}} {
		if ref.Validate() == nil {
			t.Errorf("%+v was accepted", ref)
		}
	}
}
