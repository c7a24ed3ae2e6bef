package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// The for_each expression is evaluated for every instance, so it is only a reference.
const (
	forEachConfig = `locals {
  documents = { for i, text in split("---\n", file("all.yaml")) : i => text }
}
resource "kubectl_manifest" "all" {
  for_each  = local.documents
  yaml_body = each.value
}`
	// Like kubectl, it does not wait for rollouts.
	bundleConfig = `resource "kubectl_bundle" "all" {
  yaml_body        = file("all.yaml")
  wait_for_rollout = false
}`
)

// subject is a provider in a mirror with its configuration, or, with neither, kubectl.
// A do-nothing provider takes its schema from the file schema.
type subject struct{ name, mirror, config, schema string }

type step struct {
	name string
	args []string
}

func (s subject) steps() []step {
	if s.mirror == "" {
		return []step{{"apply", []string{"apply", "--server-side", "-f", "all.yaml"}}, {"destroy", []string{"delete", "--wait=false", "-f", "all.yaml"}}}
	}
	return []step{{"apply", []string{"apply", "-auto-approve"}}, {"plan", []string{"plan", "-detailed-exitcode"}}, {"destroy", []string{"destroy", "-auto-approve"}}}
}

// subjects builds ours and adds the others. The first two can take any manifest.
func (b *bench) subjects(ctx context.Context, others []string) ([]subject, error) {
	mirror := func(name string) string { return filepath.Join(b.cluster.Dir, name) }
	all := []subject{
		{name: "kubectl"},
		{"kubectl_bundle", mirror("ours"), bundleConfig, ""},
		{"kubectl_manifest", mirror("ours"), forEachConfig, ""},
		{"do-nothing, our schema", mirror("noop"), forEachConfig, mirror("schema.json")},
		{"do-nothing, gavinbunney's", mirror("noop"), forEachConfig, filepath.Join(testcluster.Root(), "kubectl/testdata/compat/schemas/gavinbunney-1.19.0.json")},
	}
	err := errors.Join(
		testcluster.Build(ctx, ".", testcluster.InMirror(mirror("ours")), false),
		testcluster.Build(ctx, "./kubectl/internal/testcluster/bench/noop", testcluster.InMirror(mirror("noop")), false))
	for i, other := range others {
		name, path, named := strings.Cut(other, "=")
		if !named {
			path = name
		}
		s := subject{name, mirror(fmt.Sprint("other", i)), forEachConfig, ""}
		binary, readErr := os.ReadFile(path)
		dir := testcluster.InMirror(s.mirror)
		err = errors.Join(err, readErr, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "terraform-provider-kubectl"), binary, 0o700))
		all = append(all, s)
	}
	if err != nil {
		return nil, err
	}
	return all, b.saveSchema(ctx, all[1], mirror("schema.json"))
}

func (b *bench) saveSchema(ctx context.Context, s subject, path string) error {
	w, err := b.workspace(ctx, s, "")
	if err != nil {
		return err
	}
	text, err := w.Command(ctx, "providers", "schema", "-json").Output()
	var schemas tfjson.ProviderSchemas
	if err = errors.Join(err, schemas.UnmarshalJSON(text)); err != nil {
		return err
	}
	return os.WriteFile(path, manifest.JSON(schemas.Schemas[testcluster.ProviderSource]), 0o600)
}

// workspace returns an initialized folder with an empty home: no discovery cache.
func (b *bench) workspace(ctx context.Context, s subject, manifests string) (*testcluster.Workspace, error) {
	dir, err := os.MkdirTemp(b.cluster.Dir, "run")
	if err != nil {
		return nil, err
	}
	w, err := testcluster.NewWorkspace(dir, s.mirror)
	err = errors.Join(err, w.Write("all.yaml", manifests), w.Write("main.tf", testcluster.Requirements+s.config),
		w.UseKubeconfig(b.cluster.Kubeconfig(b.meter.url(), b.user)))
	if b.backend != nil {
		err = errors.Join(err, w.Write("backend.tf", b.backend.config(dir)))
	}
	w.Env = append(w.Env, "NOOP_SCHEMA="+s.schema)
	if err != nil || s.mirror == "" {
		w.CLI = testcluster.Tool("kubectl")
		return w, err
	}
	if output, err := w.Command(ctx, "init").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("init: %w\n%s", err, output)
	}
	return w, nil
}
