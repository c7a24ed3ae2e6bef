package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

const (
	awaitedDeletion = "its deletion"
	// diagnosisTime bounds the requests that only improve a message.
	diagnosisTime = 5 * time.Second
)

// timeout is the cause of a context that ran out.
type timeout time.Duration

func (t timeout) Error() string { return "timed out after " + time.Duration(t).String() }

// Within returns a context that ends after limit, with a cause that says so.
func Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, timeout(limit))
}

// Subject names the selected objects in a message.
func (s Selection) Subject() string { return goal{ref: s.Ref, selector: s.Labels}.subject() }

func (g goal) subject() string {
	if g.ref.Name != "" {
		return g.ref.String()
	}
	return strings.TrimSuffix(fmt.Sprintf("%s [%s] in %s", g.ref.Kind, g.selector, g.ref.Namespace), " in ")
}

// explain words a wait that did not end well: what was awaited, what was last
// seen, and what to do.
func explain(ctx context.Context, source Source, g goal, last sighting, err error) error {
	_, timedOut := errors.AsType[timeout](context.Cause(ctx))
	seen := diagnostics.Shorten(ctx, last.verdict.Message, 700)
	var lines []string
	advice := "Fix the cause, and apply again."
	switch {
	case last.verdict.State == readiness.Failed:
		lines = []string{fmt.Sprintf("%s, while waiting for %s", seen, g.awaited)}
	case timedOut:
		lines = []string{fmt.Sprintf("%v waiting for %s", context.Cause(ctx), g.awaited), "Last seen: " + seen}
		advice = "Fix the cause, or allow more time in timeouts."
	case ctx.Err() != nil:
		return &problem.Problem{Summary: "interrupted while waiting for " + g.awaited, Details: []string{"Last seen: " + seen}}
	default:
		return problem.Detail(err, fmt.Sprintf("This ended the wait for %s. Last seen: %s", g.awaited, seen))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), diagnosisTime)
	defer cancel()
	switch {
	case errors.Is(last.trouble, cluster.ErrKindAbsent):
		lines = append(lines, fmt.Sprintf("The cluster has no kind %s in %s.", g.ref.Kind, g.ref.APIVersion))
	case last.trouble != nil:
		lines = append(lines, "Last error: "+problem.Text(last.trouble))
	case g.awaited == awaitedDeletion:
		advice = "Only a finalizer's controller should remove it: check that it is running, then try again, or allow more time in timeouts."
	default:
		unready := slices.IndexFunc(last.objects, func(o manifest.Object) bool { return isUnready(g, o) })
		if unready >= 0 {
			pods, events := diagnose(ctx, source, last.objects[unready])
			lines[len(lines)-1] = strings.Join(append(lines[len(lines)-1:], pods...), "; ")
			lines = append(lines, events...)
		}
	}
	return &problem.Problem{Summary: lines[0], Details: lines[1:], Advice: advice}
}

// isUnready picks, of several selected objects, one that is worth a diagnosis.
func isUnready(g goal, o manifest.Object) bool {
	return g.selector == "" || strings.Contains(g.judge([]manifest.Object{o}).Message, o.Ref().Name+": ")
}

var workloads = []string{"Deployment.apps", "DaemonSet.apps", "StatefulSet.apps", "ReplicaSet.apps", "Job.batch"}

// diagnose returns what is wrong with a workload's pods, and the recent warning
// events about an object. Whatever may not be read is left out.
func diagnose(ctx context.Context, source Source, o manifest.Object) (pods, events []string) {
	const most = 3
	ref := o.Ref()
	core := func(kind, resource string) cluster.Target {
		return cluster.Target{Ref: manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: ref.Namespace}, Resource: resource}
	}
	if ref.Namespace == "" {
		return nil, nil
	}
	involved := []string{o.UID()}
	if labels := podSelector(o); labels != "" {
		page, _ := source.List(ctx, core("Pod", "pods"), cluster.Query{Labels: labels, Limit: 500})
		for _, pod := range page.Items {
			if trouble := readiness.PodTrouble(pod); trouble != "" && len(pods) < most {
				pods = append(pods, fmt.Sprintf("pod %s: %s", pod.Ref().Name, diagnostics.Shorten(ctx, trouble, 160)))
				involved = append(involved, pod.UID())
			}
		}
	}
	page, _ := source.List(ctx, core("Event", "events"), cluster.Query{Fields: "type=Warning", Limit: 500})
	when := func(event manifest.Object) string { return event.Str("lastTimestamp") + event.Str("eventTime") }
	slices.SortStableFunc(page.Items, func(a, b manifest.Object) int { return strings.Compare(when(b), when(a)) })
	for _, event := range page.Items {
		on := event.Map("involvedObject")
		// Why a Deployment has no pods at all is told about its ReplicaSet.
		replicaSet := ref.Kind == "Deployment" && on.Str("kind") == "ReplicaSet" && on.Str("name")[:max(strings.LastIndex(on.Str("name"), "-"), 0)] == ref.Name
		if (replicaSet || slices.Contains(involved, on.Str("uid"))) && len(events) < most {
			events = append(events, fmt.Sprintf("Warning event on %s %s: %s: %s", on.Str("kind"), on.Str("name"), event.Str("reason"), diagnostics.Shorten(ctx, event.Str("message"), 200)))
		}
	}
	return pods, events
}

func podSelector(o manifest.Object) string {
	var written metav1.LabelSelector
	if !slices.Contains(workloads, o.Ref().GroupKind().String()) ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(o.Map("spec", "selector"), &written) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return ""
	}
	return selector.String()
}
