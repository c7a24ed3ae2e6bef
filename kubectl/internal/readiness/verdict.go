// Package readiness judges whether an object is in the state that somebody
// waits for. It does no I/O.
package readiness

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// State says whether to go on waiting.
type State int

// The states, from best to worst.
const (
	Ready State = iota
	Pending
	Failed
)

// Verdict is a state, and a sentence about what was seen.
type Verdict struct {
	State   State
	Message string
}

var ready = Verdict{}

// Waiting returns a Pending verdict.
func Waiting(format string, args ...any) Verdict {
	return Verdict{Pending, fmt.Sprintf(format, args...)}
}

// Failure returns a Failed verdict.
func Failure(format string, args ...any) Verdict {
	return Verdict{Failed, fmt.Sprintf(format, args...)}
}

// All combines verdicts that must hold together into the worst of them.
func All(verdicts ...Verdict) Verdict {
	var worst State
	var messages []string
	for _, verdict := range verdicts {
		if verdict.State > worst {
			worst, messages = verdict.State, nil
		}
		if verdict.State == worst && worst != Ready {
			messages = append(messages, verdict.Message)
		}
	}
	return Verdict{worst, manifest.Enumerate(messages, "; ", 5)}
}

// staleness explains why the holders of an observedGeneration, a status or a
// condition, describe an earlier version of o. It returns "" if they do not.
// Some controllers write a hash there, so only whole numbers are compared.
func staleness(o manifest.Object, holders ...manifest.Object) string {
	generation := o.Int("metadata", "generation")
	for _, holder := range holders {
		observed, err := strconv.ParseInt(manifest.Text(holder["observedGeneration"]), 10, 64)
		if err == nil && observed < generation {
			return fmt.Sprintf("the status is stale (observedGeneration %d, generation %d): its controller has not seen the change yet", observed, generation)
		}
	}
	return ""
}

// condition returns the status condition of the given type, or nil.
func condition(o manifest.Object, conditionType string) manifest.Object {
	for _, c := range o.Maps("status", "conditions") {
		if strings.EqualFold(c.Str("type"), conditionType) {
			return c
		}
	}
	return nil
}

// describe renders a condition as "Ready=False (Reason: message)".
func describe(c manifest.Object) string {
	text := c.Str("type") + "=" + manifest.Text(c["status"])
	if why := strings.Trim(c.Str("reason")+": "+c.Str("message"), ": "); why != "" {
		text += " (" + why + ")"
	}
	return text
}

// Lingering says what keeps a deleted object from going away.
func Lingering(o manifest.Object) string {
	var finalizers, conditions []string
	for _, finalizer := range append(o.List("spec", "finalizers"), o.List("metadata", "finalizers")...) {
		finalizers = append(finalizers, manifest.Text(finalizer))
	}
	for _, c := range o.Maps("status", "conditions") {
		conditions = append(conditions, describe(c))
	}
	text := "it still exists, with no finalizers"
	if finalizers != nil {
		text = "finalizers remain: " + strings.Join(finalizers, ", ")
	}
	if conditions != nil {
		text += "; conditions: " + manifest.Enumerate(conditions, ", ", 6)
	}
	return text
}
