package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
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
	backend *backend // nil if state is local
}

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func newBench(ctx context.Context, cluster *testcluster.Cluster) (b *bench, err error) {
	b = &bench{cluster: cluster, user: cluster.NewUser(true)}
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
	if *crds > 0 {
		log.Print("letting the controllers take in the CRDs")
		time.Sleep(45 * time.Second) // they resync every 30 s
	}
	b.meter, err = newMeter(strings.TrimPrefix(cluster.URL, "https://"))
	return b, err
}

// The columns of a sample.
const (
	seconds = iota
	requests
	megabytes
	providerSeconds
	providerMegabytes
	columns
)

type sample [columns]float64

// compare runs the subjects in turn, and prints the medians.
func (b *bench) compare(ctx context.Context, title, manifests string, subjects []subject, wanted *regexp.Regexp) error {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return !wanted.MatchString(s.name) })
	samples := map[[2]string][]sample{}
	for run := range *runs {
		for _, s := range subjects {
			log.Printf("%s, run %d: %s", title, run+1, s.name)
			w, err := b.workspace(ctx, s, manifests)
			if err != nil {
				return err
			}
			for _, step := range s.steps() {
				taken, err := b.measure(ctx, w, step.args)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", s.name, step.name, err)
				}
				samples[[2]string{s.name, step.name}] = append(samples[[2]string{s.name, step.name}], taken)
			}
			if err := b.settle(ctx); err != nil {
				return err
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tstep\tseconds\trequests\tMB on the wire\tprovider CPU s\tprovider peak MB\n", title)
	for _, s := range subjects {
		for _, step := range s.steps() {
			m := medians(samples[[2]string{s.name, step.name}])
			fmt.Fprintf(table, "%s\t%s\t%.2f\t%.0f\t%.2f\t%.2f\t%.0f\n", s.name, step.name, m[seconds], m[requests], m[megabytes], m[providerSeconds], m[providerMegabytes])
		}
	}
	return table.Flush()
}

func medians(samples []sample) (middle sample) {
	for column := range middle {
		var values []float64
		for _, s := range samples {
			values = append(values, s[column])
		}
		slices.Sort(values)
		middle[column] = values[len(values)/2]
	}
	return middle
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
	return sample{elapsed.Seconds(), float64(len(sent)), float64(b.meter.bytes.Load()) / 1e6, cpu.Seconds(), float64(peak) / 1e6}, err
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
	w, err := b.workspace(ctx, subject{mirror: filepath.Join(b.cluster.Dir, "ours"), config: fmt.Sprintf(`resource "kubectl_wait" "all" {
  count       = %d
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "never-${count.index}"
}`, count)}, "")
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
