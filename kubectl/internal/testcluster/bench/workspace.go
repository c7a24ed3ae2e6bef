package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func (b *bench) path(name string) string { return filepath.Join(b.cluster.Dir, name) }

// mirror returns a new mirror that holds a provider's binary.
func (b *bench) mirror(source, binary string) (string, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	mirror, err := os.MkdirTemp(b.cluster.Dir, "mirror")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(mirror, source, "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
	return mirror, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "terraform-provider-"+path.Base(source)), content, 0o700))
}

func (b *bench) saveSchema(ctx context.Context, s subject, path string) error {
	w, err := b.workspace(ctx, s, nil)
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

// files holds contents by name.
type files map[string]string

func (f files) writeTo(w *testcluster.Workspace) (err error) {
	for name, content := range f {
		err = errors.Join(err, w.Write(name, content))
	}
	return err
}

// workspace returns an initialized folder with an empty home: no discovery cache.
func (b *bench) workspace(ctx context.Context, s subject, input files) (*testcluster.Workspace, error) {
	dir, err := os.MkdirTemp(b.cluster.Dir, "run")
	if err != nil {
		return nil, err
	}
	w, err := testcluster.NewWorkspace(dir, s.mirror)
	err = errors.Join(err, input.writeTo(w), w.Write("main.tf", s.config), w.UseKubeconfig(b.cluster.Kubeconfig(b.meter.url(), b.user)))
	if b.backend != nil {
		err = errors.Join(err, w.Write("backend.tf", b.backend.config(dir)))
	}
	w.CLI, w.Env = s.program, append(w.Env, "NOOP_SCHEMA="+s.schema)
	if err != nil || s.mirror == "" {
		return w, err
	}
	if output, err := w.Command(ctx, "init").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("init: %w\n%s", err, output)
	}
	return w, nil
}
