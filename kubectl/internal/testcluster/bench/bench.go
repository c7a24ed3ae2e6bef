package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

type bench struct {
	cluster *testcluster.Cluster
	user    testcluster.User
	meter   *meter
	backend *backend  // nil if state is local
	began   time.Time // when the last CRD was made
	wanted  func(title, subject string) bool
	results results
}

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func newBench(ctx context.Context, cluster *testcluster.Cluster) (b *bench, err error) {
	b = &bench{cluster: cluster, user: cluster.NewUser(true), results: results{}}
	for i := range *crds {
		stream, err := manifest.Parse("crd", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.g%d.example.com},
			spec: {group: g%[1]d.example.com, scope: Namespaced, names: {kind: Thing, plural: things},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, i))
		if err == nil {
			_, err = cluster.Admin.Resource(crdResource).Create(ctx, &unstructured.Unstructured{Object: stream.Documents[0].Object}, metav1.CreateOptions{})
		}
		if err != nil {
			return nil, err
		}
	}
	b.began = time.Now()
	b.meter, err = newMeter(strings.TrimPrefix(cluster.URL, "https://"))
	return b, err
}

// awaitQuiet lets the controllers, which resync every 30 s, take in the CRDs.
func (b *bench) awaitQuiet(ctx context.Context) {
	if *crds > 0 {
		log.Print("letting the controllers take in the CRDs")
		select {
		case <-time.After(time.Until(b.began.Add(45 * time.Second))):
		case <-ctx.Done():
		}
	}
}

func (b *bench) measure(ctx context.Context, w *testcluster.Workspace, args []string) (sample, error) {
	if err := os.RemoveAll(filepath.Join(w.Dir, ".home", ".kube", "cache")); err != nil {
		return sample{}, err
	}
	var output bytes.Buffer
	command := w.Command(ctx, args...)
	command.Stdout, command.Stderr = &output, &output
	b.meter.bytes.Store(0)
	start := time.Now()
	if err := command.Start(); err != nil {
		return sample{}, err
	}
	providers := watchChildren(command.Process.Pid)
	err := command.Wait()
	elapsed := time.Since(start)
	providers.stop()
	if err != nil {
		return sample{}, fmt.Errorf("%w\n%s", err, output.Bytes()[max(0, output.Len()-2000):])
	}
	sent, err := b.cluster.TakeRequests(b.user)
	cpu, peak := providers.usage()
	written := 0
	for _, request := range sent {
		if !slices.Contains([]string{"get", "list", "watch"}, request.Verb) && !strings.Contains(request.URI, "dryRun=") {
			written++
		}
	}
	return sample{elapsed.Seconds(), float64(len(sent)), float64(written), float64(b.meter.bytes.Load()) / 1e6, cpu.Seconds(), float64(peak) / 1e6}, err
}

// settle waits for what the last subject deleted without waiting.
func (b *bench) settle(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{{Version: "v1", Resource: "pods"}, crdResource} {
		for left := true; left; time.Sleep(200 * time.Millisecond) {
			list, err := b.cluster.Admin.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			left = slices.ContainsFunc(list.Items, func(o unstructured.Unstructured) bool { return !strings.HasPrefix(o.GetName(), "things.") })
		}
	}
	return nil
}

// idle measures the provider while all its waits are open and nothing changes.
func (b *bench) idle(ctx context.Context, count int) error {
	const window = time.Minute
	w, err := b.workspace(ctx, terraform("waits", b.path("ours"), testcluster.Requirements+fmt.Sprintf(`resource "kubectl_wait" "all" {
  count       = %d
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "never-${count.index}"
}`, count)), nil)
	if err != nil {
		return err
	}
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	command := w.Command(ctx, "apply", "-auto-approve", fmt.Sprint("-parallelism=", count))
	if err := command.Start(); err != nil {
		return err
	}
	providers := watchChildren(command.Process.Pid)
	defer providers.stop()
	for open, deadline := 0, time.Now().Add(window); open < count; time.Sleep(time.Second) {
		sent, err := b.cluster.TakeRequests(b.user)
		if err != nil || time.Now().After(deadline) {
			return errors.Join(err, ctx.Err(), fmt.Errorf("only %d waits began", open))
		}
		open += len(slices.DeleteFunc(sent, func(r testcluster.Request) bool { return r.Verb != "watch" }))
	}
	before, _ := providers.usage()
	time.Sleep(window)
	after, peak := providers.usage()
	sent, err := b.cluster.TakeRequests(b.user)
	interrupted := time.Now()
	interrupt()
	_ = command.Wait() // it fails, being interrupted
	fmt.Printf("\n%d idle waits for %v: %.2f s of provider CPU, %d requests, %.0f MB peak; Terraform ended %.2f s after Ctrl-C\n",
		count, window, (after - before).Seconds(), len(sent), float64(peak)/1e6, time.Since(interrupted).Seconds())
	return err
}
