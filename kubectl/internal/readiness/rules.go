package readiness

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Rules selects which kinds' built-in readiness applies.
type Rules int

const (
	// NoRules leaves the decision to wait_for.
	NoRules Rules = iota
	// Rollouts covers what wait_for_rollout waits for.
	Rollouts
	// AllRules covers every kind, as kubectl_wait does.
	AllRules
)

type rule struct {
	from    Rules
	awaited string
	judge   func(manifest.Object) Verdict
}

var rules = map[schema.GroupKind]*rule{
	{Group: "apps", Kind: "Deployment"}:                   {Rollouts, "its rollout", deployment},
	{Group: "apps", Kind: "DaemonSet"}:                    {Rollouts, "its rollout", daemonSet},
	{Group: "apps", Kind: "StatefulSet"}:                  {Rollouts, "its rollout", statefulSet},
	{Group: "apiregistration.k8s.io", Kind: "APIService"}: {Rollouts, "condition Available=True", isTrue("Available")},
	manifest.CRDKind:                                      {Rollouts, "condition Established=True", isTrue("Established")},
	manifest.JobKind:                                      {AllRules, "its completion", job},
	{Kind: "Pod"}:                                         {AllRules, "its readiness", pod},
	{Kind: "PersistentVolumeClaim"}:                       {AllRules, "a bound volume", claim},
	{Kind: "Service"}:                                     {AllRules, "its address", service},
	{Group: "networking.k8s.io", Kind: "Ingress"}:         {AllRules, "its address", address},
}

var otherKinds = &rule{AllRules, "it to exist, and to be Ready if it has that condition", readyCondition}

func (r Rules) find(kind schema.GroupKind) *rule {
	found, ok := rules[kind]
	if !ok {
		found = otherKinds
	}
	if found.from > r {
		return nil
	}
	return found
}

func isTrue(conditionType string) func(manifest.Object) Verdict {
	return func(o manifest.Object) Verdict {
		return Condition{conditionType, "True"}.look(o, o).verdict()
	}
}

func readyCondition(o manifest.Object) Verdict {
	if condition(o, "Ready") != nil {
		return isTrue("Ready")(o)
	}
	// Flux starts with observedGeneration -1 and no conditions.
	if stale := staleness(o, o.Map("status")); stale != "" {
		return Waiting("%s", stale)
	}
	return ready
}

func job(o manifest.Object) Verdict {
	// FailureTarget comes first, while the Job's pods are still terminating.
	for _, failure := range []string{"Failed", "FailureTarget"} {
		if c := condition(o, failure); c.Str("status") == "True" {
			return Failure("the Job failed: %s", describe(c))
		}
	}
	if condition(o, "Complete").Str("status") == "True" {
		return ready
	}
	if o.Field("spec", "suspend") == true {
		return Waiting("the Job is suspended")
	}
	status := o.Map("status")
	return Waiting("%d pods active, %d succeeded, %d failed", status.Int("active"), status.Int("succeeded"), status.Int("failed"))
}

func pod(o manifest.Object) Verdict {
	switch trouble := PodTrouble(o); {
	case trouble == "":
		return ready
	case o.Str("status", "phase") == "Failed":
		return Failure("the Pod failed: %s", trouble)
	default:
		return Waiting("%s", trouble)
	}
}

// PodTrouble says why a Pod is neither ready nor successfully finished, or "".
func PodTrouble(o manifest.Object) string {
	phase := o.Str("status", "phase")
	if phase == "Succeeded" || phase != "Failed" && condition(o, "Ready").Str("status") == "True" {
		return ""
	}
	if reason := o.Str("status", "reason"); phase == "Failed" && reason != "" { // such as Evicted: its containers were only killed
		return strings.TrimSuffix(reason+" ("+o.Str("status", "message")+")", " ()")
	}
	for _, container := range append(o.Maps("status", "initContainerStatuses"), o.Maps("status", "containerStatuses")...) {
		for _, state := range []string{"waiting", "terminated"} {
			detail := container.Map("state", state)
			if reason := detail.Str("reason"); reason != "" && reason != "Completed" && reason != "PodInitializing" {
				if message := strings.TrimSpace(detail.Str("message")); message != "" {
					reason += " (" + message + ")"
				}
				if code := detail.Int("exitCode"); code != 0 {
					reason += fmt.Sprintf(", exit code %d", code)
				}
				return reason
			}
		}
	}
	for _, step := range []string{"PodScheduled", "Ready"} {
		if c := condition(o, step); c.Str("status") == "False" {
			return describe(c)
		}
	}
	return "phase " + phase
}

func claim(o manifest.Object) Verdict {
	switch phase := o.Str("status", "phase"); phase {
	case "Bound":
		return ready
	case "Lost":
		return Failure("the claim has lost its volume")
	default:
		return Waiting("the claim is %s", phase)
	}
}

func service(o manifest.Object) Verdict {
	if o.Str("spec", "type") != "LoadBalancer" {
		return ready
	}
	return address(o)
}

func address(o manifest.Object) Verdict {
	for _, ingress := range o.Maps("status", "loadBalancer", "ingress") {
		if ingress.Str("ip")+ingress.Str("hostname") != "" {
			return ready
		}
	}
	return Waiting("status.loadBalancer has no address")
}
