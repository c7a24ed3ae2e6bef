package kubectl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// These tests install upstream manifests, whose names are fixed. Those that
// share one run in turn.

func TestRealIngressNginxAndKarpenter(t *testing.T) {
	t.Parallel()
	for _, cli := range []string{"terraform", "tofu"} {
		t.Run("manifests with "+cli, func(t *testing.T) {
			e := newSerialEnv(t)
			e.CLI = testcluster.Tool(cli)
			e.config(data("kubectl_file_documents", "all", fmt.Sprintf(`content = "${file(%q)}\n---\n${file(%q)}"`, e.real("ingress-nginx-v1.15.1.yaml"), e.real("karpenter-crds-v1.14.1.yaml"))),
				// Ten resources that wait for their namespace would leave no slot to create it.
				`locals { namespace = "/api/v1/namespaces/ingress-nginx" }`,
				block("kubectl_manifest", "namespace", "yaml_body = data.kubectl_file_documents.all.manifests[local.namespace]", waitInBackground),
				block("kubectl_manifest", "rest", "for_each = { for k, v in data.kubectl_file_documents.all.manifests : k => v if k != local.namespace }",
					"yaml_body = each.value", waitInBackground, "depends_on = [kubectl_manifest.namespace]"))
			e.apply().has("23 added")
			e.equal(e.get("Deployment/ingress-nginx/ingress-nginx-controller").Int("status", "availableReplicas"), "1")
			e.planIsEmpty()
			e.destroy()
			e.absent("Namespace/ingress-nginx", "CustomResourceDefinition/nodepools.karpenter.sh", "ValidatingWebhookConfiguration/ingress-nginx-admission")
		})
	}
	t.Run("bundle", func(t *testing.T) {
		e := newSerialEnv(t)
		e.upgradeBundle("replace_on_immutable_change = true", "ingress-nginx-v1.12.2.yaml", "ingress-nginx-v1.15.1.yaml").
			has("replace Job.batch/ingress-nginx/ingress-nginx-admission-create", "replace Job.batch/ingress-nginx/ingress-nginx-admission-patch", "controller:v1.15.1").
			lacks("newly grants", "prune")
		e.upgradeBundle("", "karpenter-crds-v1.14.1.yaml")
		e.absent("Namespace/ingress-nginx", "CustomResourceDefinition/nodepools.karpenter.sh")
	})
}

// upgradeBundle installs each manifest over the one before, goes back to the first,
// and destroys it. It returns the last one's plan.
func (e *env) upgradeBundle(arguments string, files ...string) (plan output) {
	e.Helper()
	for i, file := range files {
		e.config(block("kubectl_bundle", "bundle", fmt.Sprintf("yaml_body = file(%q)", e.real(file)), arguments))
		plan = e.plan("-out=plan")
		if lines := strings.Count(plan.text, "\n"); lines >= 200 || i > 0 && lines >= 150 {
			e.Errorf("the plan of %s has %d lines:\n%s", file, lines, plan.text)
		}
		e.apply("plan")
		e.requests()
		e.planIsEmpty()
		e.expectRequests(e.requests(), writes, "", 0)
	}
	if len(files) > 1 {
		e.config(block("kubectl_bundle", "bundle", fmt.Sprintf("yaml_body = file(%q)", e.real(files[0])), arguments))
		e.apply()
		e.planIsEmpty()
	}
	e.destroy()
	return plan
}

func TestRealArgoCD(t *testing.T) {
	e := newEnv(t)
	// The README shows this resource, and lines of this plan.
	readme := func(language string) string {
		return strings.NewReplacer(`= "argocd"`, `= "$NS"`, "/argocd/", "/$NS/").Replace(e.codeBlocks("../README.md", language)["terraform-provider-kubectl"][0])
	}
	_, arguments, _ := strings.Cut(strings.TrimSuffix(readme("hcl"), "}\n"), `file("install.yaml")`)
	e.upgradeBundle(arguments, "argocd-v2.14.11.yaml", "argocd-v3.5.1.yaml").has(strings.Split(strings.TrimSpace(readme("text")), "\n")...).has(
		"$NS/argocd-applicationset-controller: newly grants create on leases.coordination.k8s.io; get, update on leases.coordination.k8s.io named",
		`"quay.io/argoproj/argocd:v2.14.11" -> "quay.io/argoproj/argocd:v3.5.1"`, "47 descriptions changed")
	e.absent("Deployment/argocd-server", "CustomResourceDefinition/applicationsets.argoproj.io")

	const tooLargeForTheAnnotation = "CustomResourceDefinition.apiextensions.k8s.io/applicationsets.argoproj.io"
	e.config(block("kubectl_manifest", "crd", fmt.Sprintf("yaml_body = sensitive(provider::kubectl::split_documents(file(%q))[%q])", e.real("argocd-v3.5.1.yaml"), tooLargeForTheAnnotation),
		`sensitive_fields = ["spec.versions"]`)) // to keep the plan short
	e.apply()
	e.planIsEmpty()
}

// Not parallel: an unavailable APIService holds up the deletion of every namespace.
func TestRealMetricsServer(t *testing.T) {
	e := newSerialEnv(t)
	e.upgradeBundle("wait_for_rollout = false", "metrics-server-v0.9.0.yaml") // its APIService has no backend here
	e.absent("APIService/v1beta1.metrics.k8s.io")
}
