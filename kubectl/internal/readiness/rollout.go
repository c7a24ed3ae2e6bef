package readiness

import (
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// The rules below follow `kubectl rollout status`. They differ where kubectl
// would refuse to answer or wait for ever: OnDelete and paused.

// unobserved holds until the controller has seen the current spec. A new
// workload has no observedGeneration, and all its counts read as a finished 0 of 0.
func unobserved(o manifest.Object) (Verdict, bool) {
	stale := staleness(o, manifest.Object{"observedGeneration": o.Int("status", "observedGeneration")})
	return Waiting("%s", stale), stale != ""
}

func deployment(o manifest.Object) Verdict {
	if verdict, stale := unobserved(o); stale {
		return verdict
	}
	if o.Field("spec", "paused") == true {
		return ready // nothing will roll until somebody resumes it
	}
	want, status := o.Int("spec", "replicas"), o.Map("status")
	updated, available := status.Int("updatedReplicas"), status.Int("availableReplicas")
	verdict := ready
	switch old := status.Int("replicas") - updated; {
	case updated < want:
		verdict = Waiting("%d of %d pods ready, %d updated", min(available, want), want, updated)
	case old > 0:
		verdict = Waiting("%d of %d pods updated, %d old pods remain", updated, want, old)
	case available < updated:
		verdict = Waiting("%d of %d pods ready", available, updated)
	}
	if verdict != ready && missedDeadline(o) != nil {
		return Failure("the rollout passed its progress deadline (ProgressDeadlineExceeded): %s", verdict.Message)
	}
	return verdict
}

// missedDeadline returns the condition that says a rollout took too long, or nil.
func missedDeadline(o manifest.Object) manifest.Object {
	if c := condition(o, "Progressing"); c.Str("reason") == "ProgressDeadlineExceeded" {
		return c
	}
	return nil
}

// controllerLag is how long the Deployment controller may take, after it has
// set observedGeneration, to show that it has begun a new rollout.
const controllerLag = 10 * time.Second

// Grace returns how long after a wait first saw an object, as first, a failure
// of its version o is not to be believed.
//
// A Deployment keeps ProgressDeadlineExceeded into its next rollout, until that
// makes progress, and nothing in the condition says which generation it is about.
func Grace(first, o manifest.Object) time.Duration {
	if missed := missedDeadline(o); missed == nil || !manifest.Equal(missed, missedDeadline(first)) {
		return 0
	}
	revision := func(o manifest.Object) string {
		return o.Str("metadata", "annotations", "deployment.kubernetes.io/revision")
	}
	if revision(o) == revision(first) {
		return controllerLag
	}
	// The controller will not report this rollout's deadline, so it is kept here.
	return max(controllerLag, time.Duration(o.Int("spec", "progressDeadlineSeconds"))*time.Second)
}

// onDelete reports whether pods are only updated when somebody deletes them.
func onDelete(o manifest.Object) bool { return o.Str("spec", "updateStrategy", "type") == "OnDelete" }

func daemonSet(o manifest.Object) Verdict {
	if verdict, stale := unobserved(o); stale {
		return verdict
	}
	status := o.Map("status")
	want, updated, available := status.Int("desiredNumberScheduled"), status.Int("updatedNumberScheduled"), status.Int("numberAvailable")
	switch {
	case updated < want && !onDelete(o):
		return Waiting("%d of %d pods ready, %d updated", available, want, updated)
	case available < want:
		return Waiting("%d of %d pods ready", available, want)
	}
	return ready
}

func statefulSet(o manifest.Object) Verdict {
	if verdict, stale := unobserved(o); stale {
		return verdict
	}
	want, status := o.Int("spec", "replicas"), o.Map("status")
	// Pods with an ordinal below the partition keep their revision.
	toUpdate := want - o.Int("spec", "updateStrategy", "rollingUpdate", "partition")
	switch readyPods, updated := status.Int("readyReplicas"), status.Int("updatedReplicas"); {
	case readyPods < want:
		return Waiting("%d of %d pods ready", readyPods, want)
	case updated < toUpdate && !onDelete(o):
		return Waiting("%d of %d pods updated", updated, toUpdate)
	}
	return ready
}
