// Command demo applies, plans and destroys examples/demo on a throwaway cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // `make demo | head` must clean up too
	err := run(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func say(text string) { fmt.Printf("\n==> %s\n", text) }

func run(ctx context.Context) (err error) {
	say("Starting a control plane on loopback: etcd, API server, controllers, scheduler, stand-in kubelets")
	cluster, err := testcluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, cluster.Stop())
		say("Stopped the control plane and removed its files")
	}()

	say("Building the provider (some minutes, the first time)")
	workspace, err := prepare(ctx, cluster)
	if err != nil {
		return err
	}
	go operate(ctx, cluster.Admin)
	for _, step := range []struct {
		story string
		args  []string
	}{
		{"terraform init", []string{"init"}},
		{"terraform apply: ends when the DaemonSet has rolled out, the Database reports success and the chart's hook has run", []string{"apply", "-auto-approve"}},
		{"terraform plan: nothing to change", []string{"plan", "-detailed-exitcode"}},
		{"terraform destroy: ends when the Database's finalizer has run", []string{"destroy", "-auto-approve"}},
	} {
		say(step.story)
		command := workspace.Command(ctx, step.args...)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		if err := command.Run(); err != nil {
			return fmt.Errorf("terraform %s: %w", step.args[0], err)
		}
	}
	return nil
}

func prepare(ctx context.Context, cluster *testcluster.Cluster) (*testcluster.Workspace, error) {
	if err := testcluster.Build(ctx, ".", testcluster.InMirror(cluster.Dir), false); err != nil {
		return nil, err
	}
	workspace, err := testcluster.NewWorkspace(filepath.Join(cluster.Dir, "demo"), cluster.Dir)
	if err != nil {
		return nil, err
	}
	err = os.CopyFS(workspace.Dir, os.DirFS(filepath.Join(testcluster.Root(), "examples", "demo")))
	return workspace, errors.Join(err, workspace.UseKubeconfig(cluster.Kubeconfig(cluster.URL, cluster.NewUser(true))))
}
