package chart

import (
	"maps"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func byKey(rendered *Rendered) map[string]manifest.Object {
	objects := map[string]manifest.Object{}
	for _, d := range rendered.Documents {
		if !d.CRD {
			objects[d.Object.Key()] = d.Object
		}
	}
	return objects
}

func TestRendersWhatHelmInstalls(t *testing.T) {
	client, helm := connect(t, shared.URL)
	dir, err := filepath.Abs("testdata/shop")
	check(t, err)
	for i, c := range []struct {
		values  []string
		set     map[string]string
		objects int
	}{
		{objects: 3},
		{values: []string{"users: {enabled: true}\nreplicas: 2\nremoved: null\nfree: {big: 12345678, on: yes}", "replicas: 3\nglobal: {region: south}"}, objects: 4},
		{set: map[string]string{
			"tags.extras": "true", "orders.enabled": "false", "replicas": "4", `free.example\.com/name`: "007", "free.list[1].a": "null", "free.set": "{a,2}", "free.empty": "",
		}, objects: 3},
	} {
		r := release(t, dir)
		r.Name, r.Revision = "shop", i+1
		r.Values, err = MergeValues(c.values, nil, c.set)
		check(t, err)
		ours, unknown, err := Preview(t.Context(), client, r, Coming{})
		if err != nil || unknown != "" {
			t.Fatal(unknown, err)
		}
		args := []string{"upgrade", "--install", "--reset-values", "--wait", "shop", dir}
		for _, text := range c.values {
			args = append(args, "--values", write(t, t.TempDir()+"/values.yaml", text))
		}
		for key, value := range c.set {
			args = append(args, "--set", key+"="+value)
		}
		helm(args...)
		theirs, err := ReadHelmRelease(t.Context(), client, "default", "shop")
		check(t, err)
		got, want := byKey(ours), byKey(&theirs.Rendered)
		if len(got) != c.objects || len(want) != c.objects {
			t.Errorf("revision %d has %v, and for Helm %v", r.Revision, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
		for key, object := range want {
			for _, at := range slices.Concat(differences(object, got[key]), differences(got[key], object)) {
				a, _ := at.Get(got[key])
				b, _ := at.Get(object)
				t.Errorf("revision %d, %s, %s:\n%q\nand for Helm\n%q", r.Revision, key, at, a, b)
			}
		}
		if theirs.Revision != r.Revision || theirs.ValuesDigest != r.Values.Digest() || theirs.Notes != ours.Notes || theirs.AppVersion != "2.5" {
			t.Errorf("Helm's record is %+v", theirs)
		}
	}
	helm("uninstall", "shop", "--keep-history")
	if gone, err := ReadHelmRelease(t.Context(), client, "default", "shop"); gone != nil || err != nil {
		t.Errorf("after uninstall: %v, %v", gone, err)
	}
}

func TestAnOldServerListsTheSameAPIs(t *testing.T) {
	proxy, err := shared.Proxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Accept", "application/json")
		next.ServeHTTP(w, r)
	})
	check(t, err)
	defer proxy.Close()
	var lists [][]string
	for _, url := range []string{shared.URL, proxy.URL} {
		client, _ := connect(t, url)
		v, err := newView(t.Context(), client)
		check(t, err)
		lists = append(lists, v.with(nil).APIVersions)
	}
	if !reflect.DeepEqual(lists[0], lists[1]) || !slices.Contains(lists[0], "apps/v1/Deployment") {
		t.Errorf("%v\n%v", lists[0], lists[1])
	}
}

func TestHooksAreInHelmsOrder(t *testing.T) {
	client, _ := connect(t, shared.URL)
	var template string
	for _, hook := range []string{
		"Job c pre-install 0", "ServiceAccount c pre-install,pre-upgrade 0", "Widget c PRE-INSTALL x", "Job b pre-install 0", "Job z pre-install -5", "Job a pre-install 10",
		"Job d post-install 0", "Pod e test 0", "Job f pre-install,typo 0",
	} {
		part := strings.Fields(hook)
		template += "---\n{apiVersion: v1, kind: " + part[0] + ", metadata: {name: " + part[1] + ", annotations: {helm.sh/hook: '" + part[2] + "', helm.sh/hook-weight: '" + part[3] + "'}}}\n"
	}
	rendered, err := Render(t.Context(), client, release(t, withTemplate(t, template)))
	check(t, err)
	var order []string
	for _, hook := range Hooks(rendered.Documents, PreInstall) {
		order = append(order, hook.Object.Ref().String())
	}
	if got := strings.Join(order, ", "); got != "Job z, Job b, ServiceAccount c, Job c, Widget c, Job a" || len(rendered.Documents) != 7 {
		t.Errorf("%s, of %d documents", got, len(rendered.Documents))
	}
}
