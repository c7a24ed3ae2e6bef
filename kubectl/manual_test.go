package kubectl_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// These tests apply the examples that the manual has in its prose, as they stand
// there but for other providers' resources and the names of namespaces.

func (e *env) example(page, heading string, replacements ...string) string {
	e.Helper()
	blocks := e.codeBlocks(page, "terraform")[heading]
	if len(blocks) == 0 {
		e.Fatalf("%s has no example under %q", page, heading)
	}
	return strings.NewReplacer(replacements...).Replace(strings.Join(blocks, "\n"))
}

func TestManualExamples(t *testing.T) {
	t.Parallel()
	// With no subresource, a manifest can bring its own status.
	crd := strings.ReplaceAll(widgetCRD, "subresources: {status: {}}, ", "")
	withStatus := func(name, status string) string {
		return object("Widget", name, "spec: {instances: 3}, status: {"+status+"}")
	}
	web := workload("Deployment", "web", "web, env: [{name: PASSWORD, value: hunter2}]", "replicas: 1")
	for _, row := range []struct {
		page, heading string
		replace       []string
		files         map[string]string
		existing      []string
		around        string // the configuration, with EXAMPLE for the example
	}{
		{
			page: "guides/waiting.md", heading: "Fields and conditions", existing: []string{crd},
			files: map[string]string{
				"shoot.yaml":       withStatus("shoot", "lastOperation: {state: Succeeded}"),
				"helmrelease.yaml": withStatus("release", `conditions: [{type: Ready, status: "True"}]`),
			},
		},
		{
			page: "guides/waiting.md", heading: "Expressions", existing: []string{crd},
			files: map[string]string{"cluster.yaml": withStatus("database", "readyInstances: 3")},
		},
		{
			page: "guides/waiting.md", heading: "wait_for or kubectl_wait",
			replace:  []string{"helm_release.cilium", "local.cilium"},
			around:   "EXAMPLE\nlocals { cilium = { namespace = \"$NS\", metadata = { revision = 1 } } }",
			existing: []string{strings.Replace(workload("DaemonSet", "cilium", "agent", ""), "metadata: {", "metadata: {labels: {app.kubernetes.io/part-of: cilium}, ", 1)},
		},
		{
			page: "guides/destroy.md", heading: "Finalizers",
			replace: []string{"helm_release.", "terraform_data."}, around: "EXAMPLE\n" + block("terraform_data", "karpenter"),
			files: map[string]string{"ec2nodeclass.yaml": configMap("class", ""), "nodepool.yaml": configMap("pool", "")},
		},
		{page: "guides/drift.md", heading: "Ignoring fields", around: resource("web", web, "EXAMPLE")},
		{page: "guides/secrets.md", heading: "Masking", around: resource("web", web, "EXAMPLE")},
		{
			page: "guides/secrets.md", heading: "Keeping a value out of state",
			replace: []string{
				`ephemeral "random_password" "database" {`, "variable \"password\" {\nephemeral = true", "length = 32", `default = "hunter2"`,
				"ephemeral.random_password.database.result", "var.password",
			},
		},
		{
			page: "resources/manifest.md", heading: "Results",
			// No load balancer gives out an address here.
			replace: []string{"status.loadBalancer.ingress[0].ip", "spec.clusterIP"},
			around:  "EXAMPLE\n" + resource("lb", object("Service", "lb", "spec: {ports: [{port: 80}]}")),
		},
	} {
		t.Run(row.page+"/"+row.heading, func(t *testing.T) {
			e := newEnv(t)
			e.create(row.existing...)
			for name, text := range row.files {
				e.write(name, text)
			}
			example := e.example(row.page, row.heading, row.replace...)
			if row.around != "" {
				example = strings.Replace(row.around, "EXAMPLE", example, 1)
			}
			e.config(example)
			if applied := e.apply().lacks("Warning"); row.page == "guides/secrets.md" {
				applied.lacks("hunter2")
			}
			e.planIsEmpty()
			e.destroy()
		})
	}
}

func TestManualOnANewCluster(t *testing.T) {
	e := newEnv(t)
	e.write("argocd.yaml", configMap("settings", ""))
	e.config(e.example("guides/new-cluster.md", "A cluster and its workloads in one run",
		"aws_eks_cluster.main", "terraform_data.cluster.output", "aws_eks_node_group.main", "terraform_data.cluster"),
		block("terraform_data", "cluster", `input = { name = "main", endpoint = "https://127.0.0.1:1", certificate_authority = [{ data = "" }] }`))
	e.plan().has("2 to add", `"ConfigMap/$NS/settings" = "add"`)
	e.expectRequests(e.requests(), "get list", "", 0)
}

func TestManualFromForEachToABundle(t *testing.T) {
	e := newEnv(t)
	e.write("app.yaml", configMap("a", "")+"\n---\n"+configMap("b", ""))
	e.config(block("kubectl_manifest", "app", `for_each = provider::kubectl::split_documents(file("app.yaml"))`, "yaml_body = each.value"))
	e.apply()
	uid := e.get("ConfigMap/a").UID()
	e.config(e.example("resources/bundle.md", "From for_each to a bundle"))
	e.apply()
	e.equal(e.get("ConfigMap/a").UID(), uid)
	e.planIsEmpty()
	e.destroy()
	e.absent("ConfigMap/a", "ConfigMap/b")
}

func TestManualFromHelmAndBack(t *testing.T) {
	const page = "guides/helm.md"
	e := newEnv(t)
	e.writeChart("4.15.1", configMap("settings", `a: "{{ .Values.a }}"`))
	e.write("values.yaml", "a: one")
	e.helm("install", "ingress", "./app", "--values", "values.yaml")
	uid := e.get("ConfigMap/settings").UID()
	e.config(e.example(page, "Move a helm_release", `namespace  = "ingress"`, `namespace = "$NS"`, `repository = "https://charts.example.com"`, "", "ingress-nginx", "./app"),
		e.example(page, "Import a release", "ingress/ingress", "$NS/ingress"))
	e.apply().has("1 imported, 0 added")
	e.planIsEmpty()

	e.config(e.example(page, "Going back to Helm"))
	e.apply()
	command := strings.NewReplacer("helm ", "", "CHART", "./app", "--namespace ingress", "").Replace(e.codeBlocks(page, "shell")["Going back to Helm"][0])
	e.helm(strings.Fields(command)...).has("has been upgraded")
	e.equal(e.get("ConfigMap/settings").UID(), uid)
}

func TestManualFromARunningCluster(t *testing.T) {
	t.Parallel()
	const page, controller = "guides/running-cluster.md", "Deployment/ingress-nginx-controller"
	install := []string{
		workload("Deployment", "ingress-nginx-controller", "controller", ""),
		strings.Replace(object("Service", "ingress", "spec: {ports: [{port: 80}]}"), "metadata: {", "metadata: {labels: {app.kubernetes.io/name: ingress-nginx}, ", 1),
	}
	adopts := func(name string, configure func(e *env), summary string) {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.create(install...)
			e.write("install.yaml", strings.Join(install, "\n---\n"))
			uid := e.get(controller).UID()
			configure(e)
			e.apply().has(summary, "0 destroyed")
			e.equal(e.get(controller).UID(), uid)
			e.planIsEmpty()
			e.destroy()
			e.absent("Service/ingress")
		})
	}
	adopts("bundle", func(e *env) { e.config(e.example(page, "As a bundle")) }, "1 added")
	adopts("each", func(e *env) { e.config(e.example(page, "A resource for each object of a file")) }, "2 imported, 0 added")
	adopts("query", func(e *env) {
		const heading = "Find the objects"
		e.eventually("it has rolled out", func() bool { return e.get(controller).Int("status", "availableReplicas") == 1 })
		e.config(provider())
		e.write("find.tfquery.hcl", strings.ReplaceAll(e.codeBlocks(page, "hcl")[heading][0], `= "ingress-nginx"`, `= "$NS"`))
		terraform := e.CLI
		e.CLI = "bash"
		e.terraform("-ec", strings.NewReplacer("terraform ", terraform+" ", "kubectl ", testcluster.Tool("kubectl")+" ", "ingress-nginx", e.ns).Replace(e.codeBlocks(page, "shell")[heading][0]))
		e.CLI = terraform

		generated := regexp.MustCompile(`(?ms)^resource "kubectl_manifest" "deployments_0" {.*?^}`).
			ReplaceAllLiteralString(e.read(filepath.Join(e.Dir, "generated.tf")), e.example(page, heading, "/ingress-nginx/", "/$NS/"))
		e.write("generated.tf", strings.Replace(generated, "null # sensitive", `local.running["Service/$NS/ingress"]`, 1))
	}, "2 imported, 0 added")
}
