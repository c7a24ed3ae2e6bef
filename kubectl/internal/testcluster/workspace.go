package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// ProviderSource is the address under which `make install` puts the provider.
const ProviderSource = "terraform.local/local/kubectl"

// Requirements is the terraform block of a configuration that uses the provider.
const Requirements = `terraform {
  required_providers {
    kubectl = { source = "` + ProviderSource + `" }
  }
}
`

// Build compiles one of the project's commands into dir as a provider.
func Build(ctx context.Context, pkg, dir string, race bool) error {
	command := exec.CommandContext(ctx, "go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", filepath.Join(dir, "terraform-provider-kubectl"), pkg)
	command.Dir = Root()
	if !race {
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return nil
}

// Workspace is a Terraform folder with a home and an environment of its own.
type Workspace struct {
	Dir string
	CLI string
	Env []string
}

// NewWorkspace prepares dir. providerDir is the only mirror, so nothing is ever
// downloaded. Each of the sources is served from there with no init.
func NewWorkspace(dir, providerDir string, sources ...string) (*Workspace, error) {
	home := filepath.Join(dir, ".home")
	w := &Workspace{Dir: dir, CLI: Tool("terraform"), Env: []string{
		"HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"), "PATH=" + os.Getenv("PATH"),
		"TF_CLI_CONFIG_FILE=" + filepath.Join(home, "cli.tfrc"), "TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1",
		"PLUGIN_UNIX_SOCKET_DIR=" + providerDir, // a socket's path must be short
	}}
	var overrides strings.Builder
	for _, source := range sources {
		fmt.Fprintf(&overrides, "    %q = %q\n", source, providerDir)
	}
	settings := fmt.Sprintf("provider_installation {\n  dev_overrides {\n%s  }\n  filesystem_mirror {\n    path = %q\n  }\n}\n", &overrides, providerDir)
	return w, errors.Join(os.MkdirAll(filepath.Join(home, "tmp"), 0o700), w.Write(".home/cli.tfrc", settings))
}

// Write writes a file below the workspace's folder.
func (w *Workspace) Write(name, content string) error {
	path := filepath.Join(w.Dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700))
}

// UseKubeconfig makes a kubeconfig the default one of the workspace's home.
func (w *Workspace) UseKubeconfig(text string) error { return w.Write(".home/.kube/config", text) }

// Command returns a run of the CLI, which is interrupted when ctx ends.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, w.CLI, args...)
	command.Dir, command.Env, command.SysProcAttr = w.Dir, w.Env, childAttributes()
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 20 * time.Second
	return command
}

// InMirror returns where a provider must lie for init to find it in a mirror.
func InMirror(mirror string) string {
	return filepath.Join(mirror, ProviderSource, "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
}
