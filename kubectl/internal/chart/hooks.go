package chart

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Event is a moment at which hooks run.
type Event string

// The events that happen to a release here. It is never tested or rolled back.
const (
	PreInstall  Event = "pre-install"
	PostInstall Event = "post-install"
	PreUpgrade  Event = "pre-upgrade"
	PostUpgrade Event = "post-upgrade"
	PreDelete   Event = "pre-delete"
	PostDelete  Event = "post-delete"
)

var (
	events      = []Event{PreInstall, PostInstall, PreUpgrade, PostUpgrade, PreDelete, PostDelete}
	otherEvents = []Event{"pre-rollback", "post-rollback", "test", "test-success"}
)

// When a hook's object is deleted.
const (
	beforeCreation = "before-hook-creation"
	afterSuccess   = "hook-succeeded"
	afterFailure   = "hook-failed"
)

const hookAnnotation = "helm.sh/hook"

func (d Document) annotation(name string) string {
	if value := d.Object.Field("metadata", "annotations", name); value != nil {
		return manifest.Text(value)
	}
	return ""
}

func words[T ~string](list string) (all []T) {
	for word := range strings.SplitSeq(list, ",") {
		all = append(all, T(strings.ToLower(strings.TrimSpace(word))))
	}
	return all
}

// IsHook reports whether the object is run at some event, and is no part of the release.
func (d Document) IsHook() bool {
	_, annotated := d.Object.Map("metadata", "annotations")[hookAnnotation]
	return annotated && !d.CRD
}

// everRuns is false, as in Helm, for a hook with any unknown event.
func (d Document) everRuns() (runs bool) {
	for _, event := range words[Event](d.annotation(hookAnnotation)) {
		if slices.Contains(events, event) {
			runs = true
		} else if !slices.Contains(otherEvents, event) {
			return false
		}
	}
	return runs
}

// deleted reports whether the hook has a delete policy. Helm never deletes a CRD.
func (d Document) deleted(when string) bool {
	policies := words[string](cmp.Or(d.annotation("helm.sh/hook-delete-policy"), beforeCreation))
	return slices.Contains(policies, when) && d.Object.Ref().GroupKind() != manifest.CRDKind
}

// Hooks returns the hooks of an event in Helm's order: by weight, name and kind.
func Hooks(documents []Document, event Event) (hooks []Document) {
	for _, d := range documents {
		if event != "" && d.IsHook() && slices.Contains(words[Event](d.annotation(hookAnnotation)), event) {
			hooks = append(hooks, d)
		}
	}
	weight := func(d Document) int {
		n, _ := strconv.Atoi(d.annotation("helm.sh/hook-weight"))
		return n
	}
	rank := func(kind string) uint { return uint(slices.Index(releaseutil.InstallOrder, kind)) } // unknown kinds come last
	slices.SortStableFunc(hooks, func(a, b Document) int {
		refA, refB := a.Object.Ref(), b.Object.Ref()
		return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(refA.Name, refB.Name), cmp.Compare(rank(refA.Kind), rank(refB.Kind)), cmp.Compare(refA.Kind, refB.Kind))
	})
	return hooks
}
