package kubectl_test

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// releases has a folder for each release, written by TestRecordRelease.
const releases = "testdata/released"

var refreshModes = []string{"-refresh=false", "-refresh=true"}

// recordings runs a test on each release's file or folder with a name.
func recordings(t *testing.T, name string, test func(t *testing.T, release, path string)) {
	paths, _ := filepath.Glob(filepath.Join(releases, "*", name))
	if len(paths) == 0 {
		t.Errorf("no release has a recording of %s", name)
	}
	for _, path := range paths {
		release := filepath.Base(filepath.Dir(path))
		t.Run(release+"/"+name, func(t *testing.T) { test(t, release, path) })
	}
}

func TestReleasedStateCarriesOn(t *testing.T) {
	t.Parallel()
	for name, scenario := range releasedScenarios {
		recordings(t, name, func(t *testing.T, release, dir string) {
			e := newReleasedEnv(t, release, name)
			e.restoreRecording(dir)
			var plans map[string][]string
			e.must(json.Unmarshal([]byte(e.read(filepath.Join(dir, "plans.json"))), &plans))
			for _, refresh := range refreshModes {
				e.plan(refresh).plans(plans[refresh]...).lacks(canary, "Warning")
			}
			e.expectRequests(e.requests(), writes, "", 0)
			scenario.carryOn(e)
		})
	}
}

// newReleasedEnv has the same namespace in every run, since digests in state cover its name.
func newReleasedEnv(t *testing.T, release, scenario string) *env {
	e := newEnv(t)
	e.ns = strings.ReplaceAll(release, ".", "-") + "-" + scenario
	e.applyAs(otherManager, `{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}`)
	for _, kind := range releasedKinds {
		for _, left := range e.list(kind) { // by an earlier round of go test -count
			e.remove(kind + "/" + left.GetName())
		}
	}
	return e
}

var (
	privateState = regexp.MustCompile(`("private": ")([^"]*)`)
	timestamp    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`)
)

// restoreRecording rebuilds the objects, with their fields' owners, and the workspace.
func (e *env) restoreRecording(dir string) {
	var uids []string
	for _, live := range e.decode(e.read(filepath.Join(dir, "live.json"))).Maps("items") {
		written := live.Authored()
		written.Map("metadata")["annotations"] = live.Field("metadata", "annotations")
		object, client := e.parse(string(manifest.JSON(written)))
		created, err := client.Create(e.Context(), object, metav1.CreateOptions{})
		e.must(err)
		uids = append(uids, live.UID(), string(created.GetUID()))
		// A create makes its sender the owner of every field, whatever it says of owners.
		e.patch(object.GetKind()+"/"+object.GetName(), "metadata: {managedFields: "+manifest.Text(live.List("metadata", "managedFields"))+"}")
	}
	// A Job that is older than its namespace has not expired: it went with an earlier one.
	renew := func(text string) string {
		return timestamp.ReplaceAllString(strings.NewReplacer(uids...).Replace(text), time.Now().UTC().Format(time.RFC3339))
	}
	state := renew(e.read(filepath.Join(dir, "terraform.tfstate.json")))
	e.write("terraform.tfstate", privateState.ReplaceAllStringFunc(state, func(field string) string {
		part := privateState.FindStringSubmatch(field)
		private, err := base64.StdEncoding.DecodeString(part[2])
		e.must(err)
		return part[1] + base64.StdEncoding.EncodeToString([]byte(renew(string(private))))
	}))
	e.write("main.tf", e.read(filepath.Join(dir, "main.tf")))
}

func (e *env) editConfig(pairs ...string) {
	e.write("main.tf", strings.NewReplacer(pairs...).Replace(e.read(filepath.Join(e.Dir, "main.tf"))))
}

func (e *env) expectData(want string, configMaps ...string) {
	e.Helper()
	for _, name := range configMaps {
		e.equal(name+": "+manifest.Text(e.get("ConfigMap/" + name)["data"]), name+": "+want)
	}
}

// expectOnly checks the names of all the objects that are left of a scenario.
func (e *env) expectOnly(names ...string) {
	e.Helper()
	var left []string
	for _, kind := range releasedKinds {
		for _, item := range e.list(kind) {
			left = append(left, item.GetName())
		}
	}
	slices.Sort(left)
	e.equal(strings.Join(left, " "), strings.Join(names, " "))
}
