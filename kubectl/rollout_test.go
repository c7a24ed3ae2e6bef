package kubectl_test

import (
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestARolloutAfterAMissedDeadline(t *testing.T) {
	e := newEnv(t)
	config := func(image string) {
		deployment := func(name string) string { return workload("Deployment", name, image, "progressDeadlineSeconds: 3") }
		e.config(resource("m", deployment("m")), block("kubectl_bundle", "b", "yaml_body = "+heredoc(deployment("b"))),
			resource("unwatched", deployment("w"), "wait_for_rollout = false"),
			block("kubectl_wait", "w", `api_version = "apps/v1"`, `kind = "Deployment"`, `namespace = "$NS"`, "name = kubectl_manifest.unwatched.name",
				`triggers = { image = "`+image+`" }`, "depends_on = [kubectl_manifest.unwatched]"))
	}
	missed := []string{"$NS/m: the rollout passed its progress deadline", "$NS/b: the rollout passed its progress deadline", "$NS/w: the rollout passed its progress deadline"}
	config("one")
	e.apply()
	for _, good := range []string{"one", "two"} { // back, then forward
		config(testcluster.ImageMissing + "-" + good)
		e.applyFails(missed...).lacks("timed out")
		config(good)
		e.apply()
		e.equal(e.get("Deployment/m").Int("status", "availableReplicas"), "1")
	}
}
