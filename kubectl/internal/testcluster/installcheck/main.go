// Command installcheck runs the README's example as a new user would: outside
// the checkout, with a clean home and a real init. It does so under Terraform and
// OpenTofu, from a release zip and from `git clone` plus `make install`.
//
//	installcheck dist/terraform-provider-kubectl_VERSION_OS_ARCH.zip
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: installcheck RELEASE.zip")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, zip string) (err error) {
	cluster, err := testcluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	mirror, clone := filepath.Join(cluster.Dir, "mirror"), filepath.Join(cluster.Dir, "clone")
	packed := filepath.Join(mirror, testcluster.ProviderSource)
	err = errors.Join(os.MkdirAll(packed, 0o700), quietly(exec.CommandContext(ctx, "cp", zip, packed)),
		quietly(exec.CommandContext(ctx, "git", "clone", "file://"+testcluster.Root(), clone)))
	readme, readErr := os.ReadFile(filepath.Join(clone, "README.md"))
	if err = errors.Join(err, readErr); err != nil {
		return err
	}
	_, example, _ := strings.Cut(string(readme), "```terraform\n")
	example, _, _ = strings.Cut(example, "```")
	for _, route := range []string{"zip", "clone"} {
		for _, cli := range []string{"terraform", "tofu"} {
			w, err := testcluster.NewWorkspace(filepath.Join(cluster.Dir, route+"-"+cli), mirror)
			w.CLI = testcluster.Tool(cli)
			err = errors.Join(err, w.Write("main.tf", example), w.UseKubeconfig(cluster.Kubeconfig(cluster.URL, cluster.NewUser(true))))
			if err == nil && route == "clone" {
				err = makeInstall(ctx, w, clone)
			}
			if err == nil {
				err = mainJob(ctx, w)
			}
			if err != nil {
				return fmt.Errorf("%s, from the %s: %w", cli, route, err)
			}
			log.Printf("ok: %s, from the %s", cli, route)
		}
	}
	return nil
}

// makeInstall leaves the workspace with no CLI settings at all.
func makeInstall(ctx context.Context, w *testcluster.Workspace, clone string) error {
	w.Env = slices.DeleteFunc(w.Env, func(variable string) bool { return strings.HasPrefix(variable, "TF_CLI_CONFIG_FILE=") })
	caches, err := exec.CommandContext(ctx, "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	install := exec.CommandContext(ctx, "make", "-C", clone, "install")
	install.Env = append(slices.Clone(w.Env), "GOCACHE="+build, "GOMODCACHE="+modules)
	return quietly(install)
}

func mainJob(ctx context.Context, w *testcluster.Workspace) error {
	for _, step := range [][2]string{
		{"init", "Installed " + testcluster.ProviderSource}, {"apply -auto-approve", "1 added"}, {"plan", "No changes"}, {"destroy -auto-approve", "1 destroyed"},
	} {
		output, err := w.Command(ctx, append(strings.Fields(step[0]), "-no-color")...).CombinedOutput()
		if err != nil || !strings.Contains(string(output), step[1]) {
			return fmt.Errorf("%s did not say %q (%v):\n%s", step[0], step[1], err, output)
		}
	}
	return nil
}

func quietly(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
