package kubectl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	dirs, _ := filepath.Glob("../examples/*/*_*")
	if len(dirs) == 0 {
		t.Fatal("no examples")
	}
	for _, dir := range append(dirs, "../examples/provider", "../examples/demo") {
		t.Run(strings.TrimPrefix(dir, "../examples/"), func(t *testing.T) {
			e := newEnv(t)
			e.must(os.CopyFS(e.Dir, os.DirFS(dir)))
			if strings.Contains(dir, "_") {
				e.write("requirements.tf", testcluster.Requirements)
			}
			e.terraform("validate")
			if strings.HasSuffix(dir, "demo") {
				return // it needs the operator that `make demo` plays
			}
			e.must(os.RemoveAll(filepath.Join(e.Dir, "import-by-identity.tf")))
			e.apply().lacks("Warning")
			e.planIsEmpty()
			e.destroy()
		})
	}
}
