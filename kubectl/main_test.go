package kubectl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// The tests of this package run the real CLI, and the provider as a process of
// its own, against one control plane.
var (
	shared      *testcluster.Cluster
	providerDir string
)

func TestMain(m *testing.M) {
	if err := runAll(m); err != nil {
		log.Fatal(err)
	}
}

func runAll(m *testing.M) (err error) {
	if shared, err = testcluster.Start(context.Background()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shared.Stop()) }()
	info, _ := debug.ReadBuildInfo()
	providerDir = filepath.Join(shared.Dir, "bin")
	if err := testcluster.Build(context.Background(), ".", providerDir, slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})); err != nil {
		return err
	}
	// Terraform starts the provider that an old state names, but only for its schema.
	if err := os.Symlink("terraform-provider-kubectl", filepath.Join(providerDir, "terraform-provider-kubernetes")); err != nil {
		return err
	}
	m.Run()
	races, _ := filepath.Glob(filepath.Join(shared.Dir, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		err = errors.Join(err, fmt.Errorf("the provider has a data race:\n%s", report))
	}
	return err
}
