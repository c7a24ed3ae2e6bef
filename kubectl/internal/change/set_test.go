package change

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
	defaults := func(string, manifest.Object) Settings { return Settings{} }
	applied, _ := Desire(stream.Documents, Placement{Default: "one"}, nil, defaults)
	var records []Record
	for _, d := range applied {
		records = append(records, Record{Key: d.Key, Ref: d.Object.Ref(), Digest: d.Digest, Applied: d})
	}
	records[3].Ref.Namespace = "" // the server has told us that the Issuer is cluster-scoped
	for placement, want := range map[Placement]string{
		{Default: "one"}:  "map[]",
		{Default: "two"}:  "map[ConfigMap/one/a:prune ConfigMap/two/a:add]",
		{Override: "one"}: "map[Secret/one/a:add Secret/own/a:prune]",
	} {
		desired, err := Desire(stream.Documents, placement, records, defaults)
		if got := fmt.Sprint(Describe(Set{Desired: desired, Records: records}.Changes(), "").Changes); err != nil || got != want {
			t.Errorf("%+v: %s, %v", placement, got, err)
		}
	}
}
