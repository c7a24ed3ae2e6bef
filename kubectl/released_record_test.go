package kubectl_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// TestRecordRelease writes the test data of a release: what its binary leaves in
// the state and the cluster in each scenario, what it plans then, and its schema.
func TestRecordRelease(t *testing.T) {
	release, binary, asked := strings.Cut(os.Getenv("KUBECTL_TEST_RECORD"), "=")
	if !asked {
		t.Skip("KUBECTL_TEST_RECORD=NAME=/path/to/binary records a release")
	}
	run := func(name string, record func(e *env, dir string)) {
		t.Run(name, func(t *testing.T) {
			e := newReleasedEnv(t, release, name)
			dir := t.TempDir()
			e.must(os.Symlink(binary, filepath.Join(dir, "terraform-provider-kubectl")))
			_, err := testcluster.NewWorkspace(e.Dir, dir, testcluster.ProviderSource)
			e.must(err)
			record(e, filepath.Join(releases, release))
		})
	}
	for name, scenario := range releasedScenarios {
		run(name, func(e *env, dir string) {
			scenario.reach(e)
			e.record(filepath.Join(dir, name))
		})
	}
	run("schema", func(e *env, dir string) {
		schema := e.providerSchema()
		for _, pattern := range []string{"**.description", "**.description_kind", "**.summary"} {
			prose, _ := manifest.ParsePattern(pattern)
			for _, at := range prose.Find(schema) {
				at.Delete(schema)
			}
		}
		e.saveJSON(filepath.Join(dir, "schema.json"), schema)
	})
}

func (e *env) record(dir string) {
	var live []manifest.Object
	for _, kind := range releasedKinds {
		for _, item := range e.list(kind) {
			live = append(live, item.Object)
		}
	}
	plans := map[string][]string{}
	for _, refresh := range refreshModes {
		plans[refresh] = []string{}
		for _, match := range plannedAction.FindAllStringSubmatch(e.plan(refresh).text, -1) {
			plans[refresh] = append(plans[refresh], match[1]+" "+match[2])
		}
		slices.Sort(plans[refresh])
	}
	e.saveJSON(filepath.Join(dir, "live.json"), map[string]any{"items": live})
	e.saveJSON(filepath.Join(dir, "plans.json"), plans)
	e.saveJSON(filepath.Join(dir, "terraform.tfstate.json"), e.stateFile())
	e.must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(e.read(filepath.Join(e.Dir, "main.tf"))), 0o600))
}

func (e *env) saveJSON(path string, value any) {
	text, err := json.MarshalIndent(value, "", " ")
	e.must(err)
	e.must(os.MkdirAll(filepath.Dir(path), 0o750))
	e.must(os.WriteFile(path, append(text, '\n'), 0o600))
}
