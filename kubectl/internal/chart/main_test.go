package chart

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart/source"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

var shared *testcluster.Cluster

func TestMain(m *testing.M) {
	var err error
	if shared, err = testcluster.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := shared.Stop(); err != nil {
		log.Fatal(err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)))
	return path
}

// connect returns a client, and a Helm CLI that uses the same cluster.
func connect(t *testing.T, url string) (*cluster.Client, func(args ...string) string) {
	home := t.TempDir()
	kubeconfig := write(t, home+"/.kube/config", shared.Kubeconfig(url, shared.NewUser(true)))
	settings, err := cluster.Resolve(cluster.Arguments{Text: map[string]string{"config_path": kubeconfig}}, func(string) string { return "" })
	check(t, err)
	return cluster.New(settings), func(args ...string) string {
		t.Helper()
		output, err := testcluster.Helm(t.Context(), home, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("helm %s: %v\n%s", args, err, output)
		}
		return string(output)
	}
}

// withTemplate returns the folder of a chart that has one template.
func withTemplate(t *testing.T, template string, more ...string) string {
	dir := t.TempDir()
	write(t, dir+"/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n")
	write(t, dir+"/templates/all.yaml", template)
	for i := 0; i < len(more); i += 2 {
		write(t, dir+"/"+more[i], more[i+1])
	}
	return dir
}

func release(t *testing.T, dir string, sensitive ...string) Release {
	chart, err := new(source.Loader).Load(t.Context(), source.Source{Chart: dir})
	check(t, err)
	values, err := MergeValues(nil, sensitive, nil)
	check(t, err)
	return Release{Chart: chart, Name: "web", Namespace: "default", Revision: 1, Values: values}
}

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"
