package bundle

import (
	"fmt"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func TestKeysFollowIdentityNotPlacement(t *testing.T) {
	stream, err := manifest.Parse("test", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: ignored}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: own}}
---
{apiVersion: example.com/v1, kind: Issuer, metadata: {name: a}}`)
	if err != nil {
		t.Fatal(err)
	}
	items, _ := Items(stream.Documents, Placement{Default: "one"}, nil)
	var inventory []Entry
	previous := map[string]Item{}
	for _, item := range items {
		previous[item.Key] = item
		inventory = append(inventory, Entry{Key: item.Key, Ref: item.Object.Ref(), Digest: item.Digest})
	}
	inventory[3].Ref.Namespace = "" // the server has told us that the Issuer is cluster-scoped
	for placement, want := range map[Placement]string{
		{Default: "one"}:  "map[]",
		{Default: "two"}:  "map[ConfigMap/one/a:prune ConfigMap/two/a:add]",
		{Override: "one"}: "map[Secret/one/a:add Secret/own/a:prune]",
	} {
		items, err := Items(stream.Documents, placement, inventory)
		if got := fmt.Sprint(Spec{Items: items, Inventory: inventory, Previous: previous, Prune: true}.Changes()); err != nil || got != want {
			t.Errorf("%+v: %s, %v", placement, got, err)
		}
	}
}
