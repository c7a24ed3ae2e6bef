package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// immutableError is an update that the server refuses only because the object exists.
type immutableError struct{ fields []string }

func (e immutableError) Error() string {
	return fmt.Sprintf("%s cannot be changed: the field is immutable\nUndo the change, or set replace_on_immutable_change = true to delete the object and create it again.",
		manifest.Enumerate(e.fields, ", ", 5))
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// immutableWording covers the built-in kinds, and the usual validation rules of CRDs.
	immutableWording = regexp.MustCompile(`(?i)\bimmutable\b|may not change|cannot change|(may not|cannot|can't) be (changed|modified|updated)|updates to .* (are|is) forbidden|self == oldSelf`)
)

// immutableFields returns the fields of a refusal whose every cause is
// immutability. Any other cause is a mistake that a new object would repeat.
func immutableFields(err error) []string {
	var fields []string
	for _, cause := range cluster.Status(err).Details.Causes {
		if !apierrors.IsInvalid(err) || !immutableWording.MatchString(quoted.ReplaceAllString(cause.Message, "")) {
			return nil
		}
		if !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// leftovers returns the fields of a refusal whose every cause forbids a field that
// the manifest does not have, as type Recreate does a Deployment's default rollingUpdate.
func leftovers(object manifest.Object, err error) []string {
	var fields []string
	for _, cause := range cluster.Status(err).Details.Causes {
		at, _ := manifest.ParsePath(cause.Field)
		if value, _ := at.Get(object); value != nil || cause.Type != metav1.CauseTypeForbidden || !strings.Contains(cause.Message, "may not be specified when") {
			return nil
		}
		fields = append(fields, cause.Field)
	}
	return fields
}

// explain words a failed write: its cause on the first line, then the way out.
func (a *Applier) explain(ctx context.Context, r Request, err error) error {
	status := cluster.Status(err)
	switch {
	case errors.Is(err, cluster.ErrKindNotServed):
		return a.Client.ExplainKind(ctx, r.Object.Ref())
	case apierrors.IsNotFound(err) && cluster.IsMissing(err):
		return fmt.Errorf("the namespace %q does not exist\nCreate it. If this run does, add depends_on for that, or put both in a kubectl_bundle.", status.Details.Name)
	case conflicts(err) != nil:
		var fields []string
		for _, c := range conflicts(err) {
			fields = append(fields, fmt.Sprintf("%s is managed by %q", strings.TrimPrefix(c.field, "."), c.manager))
		}
		return fmt.Errorf("field conflict: %s\nSet force_conflicts = true to take the fields, or leave them to their manager: list them in ignore_fields, or remove them from the manifest.",
			manifest.Enumerate(fields, ", ", 10))
	case immutableFields(err) != nil:
		return immutableError{immutableFields(err)}
	case r.ServerSide && leftovers(r.Object, err) != nil:
		return fmt.Errorf("%s is set on the live object, and the manifest no longer allows it\n"+
			"Server-side apply cannot remove a default, or a field of another manager. Apply once with server_side_apply = false, or remove the field with kubectl edit.",
			manifest.Enumerate(leftovers(r.Object, err), ", ", 5))
	case strings.Contains(status.Message, "duplicate entries for key"):
		return fmt.Errorf("%s\nServer-side apply refuses a list whose keys repeat. Remove the repeated entry, or set server_side_apply = false.", diagnostics.Shorten(ctx, status.Message, 1200))
	case apierrors.IsInvalid(err) && len(status.Details.Causes) > 0:
		var causes []string
		for _, cause := range status.Details.Causes {
			causes = append(causes, describeCause(ctx, cause, r.Secrets().Hides(r.Object)))
		}
		advice := "Correct the manifest."
		if r.UID != "" && apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueDuplicate) {
			advice = "If the manifest does not repeat the entry, it clashes with one that somebody put on the live object: remove that with kubectl edit."
		}
		return fmt.Errorf("%s\nThe server refused the object as invalid. %s", manifest.Enumerate(causes, "; ", 4), advice)
	case apierrors.IsBadRequest(err) && strings.Contains(status.Message, "illegal base64"):
		return fmt.Errorf("%w\nEncode the value with base64encode(), or in a Secret write it under stringData.", err)
	case apierrors.IsBadRequest(err) && !strings.Contains(status.Message, "admission webhook"), strings.Contains(status.Message, "typed patch object"):
		return fmt.Errorf("%s\nCorrect the manifest: check the field's name, indentation and type (a string that looks like a number needs quotes).", diagnostics.Shorten(ctx, status.Message, 1200))
	}
	return Advise(err)
}

// Advise adds the way out to failures that any request can meet.
func Advise(err error) error {
	switch message := cluster.Status(err).Message; {
	case isWebhookDown(err):
		return fmt.Errorf("%w\nCheck that the webhook's pods are ready. If this run installs them, add depends_on for that, or raise apply_retry_count.", err)
	case apierrors.IsForbidden(err) && strings.Contains(message, " cannot "):
		return fmt.Errorf("%w\nGrant that permission, or check that the provider uses the right credentials. If access is still being set up, raise apply_retry_count.", err)
	case apierrors.IsForbidden(err) && strings.Contains(message, "may not be deleted"):
		return fmt.Errorf("%w\nTo leave it in the cluster, set apply_only = true and apply before you destroy, or use terraform state rm.", err)
	}
	return err
}

// rejectedValue matches the value that a cause quotes. It may be the whole object.
var rejectedValue = regexp.MustCompile(`(?s)^((?:Invalid|Unsupported|Duplicate) value|Not found): (?:"(?:[^"\\]|\\.)*"|.*[\]}]|[^:]*)(: |$)`)

func describeCause(ctx context.Context, cause metav1.StatusCause, hasSecrets bool) string {
	const longest = 300
	message := cause.Message
	if hasSecrets || len(message) > longest {
		message = rejectedValue.ReplaceAllString(message, "$1$2")
	}
	return cause.Field + ": " + diagnostics.Shorten(ctx, message, longest)
}
