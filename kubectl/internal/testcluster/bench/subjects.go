package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// The for_each expression is evaluated for every instance, so it is only a reference.
const (
	forEachConfig = testcluster.Requirements + `locals {
  documents = { for i, text in split("---\n", file("all.yaml")) : i => text }
}
resource "kubectl_manifest" "all" {
  for_each  = local.documents
  yaml_body = each.value
}`
	// Like kubectl, it does not wait for rollouts.
	bundleConfig = testcluster.Requirements + `resource "kubectl_bundle" "all" {
  yaml_body        = file("all.yaml")
  wait_for_rollout = false
}`
	releaseArguments = `"all" {
  name      = "bench"
  namespace = "default"
  chart     = "./chart"
}`
	chartConfig = testcluster.Requirements + `resource "kubectl_chart" ` + releaseArguments
	helmSource  = "registry.terraform.io/hashicorp/helm"
	helmConfig  = `provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}
resource "helm_release" ` + releaseArguments
)

// The names of the subjects that goals compare.
const (
	ourBundle, ourManifests, ourChart = "kubectl_bundle", "kubectl_manifest", "kubectl_chart"
	releasedBundle, releasedManifests = "released bundle", "released manifests"
	kubectl, kapp, helm, helmRelease  = "kubectl", "kapp", "helm", "helm_release"
	alekc3                            = "alekc3"
)

// subject is a program with its commands. For Terraform, it is also a provider
// in a mirror with its configuration.
type subject struct {
	name, program  string
	commands       map[string]string // by step; a subject need not have a plan
	mirror, config string
	schema         string // the file from which a do-nothing provider takes it
}

func terraform(name, mirror, config string) subject {
	return subject{name: name, program: testcluster.Tool("terraform"), mirror: mirror, config: config,
		commands: map[string]string{apply: "apply -auto-approve", plan: "plan -detailed-exitcode", destroy: "destroy -auto-approve"}}
}

// subjects are grouped by what they are given.
type subjects struct{ wholeFile, eachDocument, chart []subject }

// gather builds ours, and adds those that the command line gives.
func (b *bench) gather(ctx context.Context, others []string) (all subjects, err error) {
	ours, noop, schema := b.path("ours"), b.path("noop"), b.path("schema.json")
	mirrored := func(source, binary string) string {
		mirror, mirrorErr := b.mirror(source, binary)
		err = errors.Join(err, mirrorErr)
		return mirror
	}
	program := func(name, path string, commands map[string]string) subject {
		_, statErr := os.Stat(path)
		path, absErr := filepath.Abs(path)
		err = errors.Join(err, statErr, absErr)
		return subject{name: name, program: path, commands: commands}
	}
	doNothing := func(name, schema string) subject {
		s := terraform(name, noop, forEachConfig)
		s.schema = schema
		return s
	}
	all.wholeFile = []subject{
		program(kubectl, testcluster.Tool("kubectl"), map[string]string{apply: "apply --server-side -f all.yaml", destroy: "delete --wait=false -f all.yaml"}),
		terraform(ourBundle, ours, bundleConfig),
	}
	all.eachDocument = []subject{
		terraform(ourManifests, ours, forEachConfig), doNothing("do-nothing, our schema", schema),
		doNothing("do-nothing, gavinbunney's", filepath.Join(testcluster.Root(), "kubectl/testdata/compat/schemas/gavinbunney-1.19.0.json")),
	}
	all.chart = []subject{terraform(ourChart, ours, chartConfig)}
	if *releasedPath != "" {
		mirror := mirrored(testcluster.ProviderSource, *releasedPath)
		all.wholeFile = append(all.wholeFile, terraform(releasedBundle, mirror, bundleConfig))
		all.eachDocument = append(all.eachDocument, terraform(releasedManifests, mirror, forEachConfig))
	}
	if *kappPath != "" {
		const deploy = "deploy --yes -a bench -f all.yaml"
		all.wholeFile = append(all.wholeFile, program(kapp, *kappPath, map[string]string{apply: deploy, plan: deploy + " --diff-run", destroy: "delete --yes -a bench"}))
	}
	if *helmPath != "" {
		all.chart = append(all.chart, program(helm, *helmPath, map[string]string{apply: "install bench ./chart", destroy: "uninstall bench"}))
	}
	if *helmProviderPath != "" {
		all.chart = append(all.chart, terraform(helmRelease, mirrored(helmSource, *helmProviderPath), helmConfig))
	}
	for _, other := range others {
		name, path, named := strings.Cut(other, "=")
		if !named {
			path = name
		}
		all.eachDocument = append(all.eachDocument, terraform(name, mirrored(testcluster.ProviderSource, path), forEachConfig))
	}
	if err != nil {
		return all, err
	}
	if err := errors.Join(testcluster.Build(ctx, ".", testcluster.InMirror(ours), false),
		testcluster.Build(ctx, "./kubectl/internal/testcluster/bench/noop", testcluster.InMirror(noop), false)); err != nil {
		return all, fmt.Errorf("building the providers: %w", err)
	}
	return all, b.saveSchema(ctx, terraform(ourBundle, ours, bundleConfig), schema)
}
