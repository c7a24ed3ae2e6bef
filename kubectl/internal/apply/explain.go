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
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// immutableError is an update that the server refuses only because the object exists.
type immutableError struct{ fields []string }

func (e immutableError) Error() string {
	return manifest.Enumerate(e.fields, ", ", 5) + " cannot be changed: the field is immutable"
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

// explain words a failed write, and adds the way out.
func (a *Applier) explain(ctx context.Context, r request, err error) error {
	status := cluster.Status(err)
	said := func(advice string) error { return problem.New(diagnostics.Shorten(ctx, status.Message, 1200), advice) }
	switch {
	case errors.Is(err, cluster.ErrKindNotServed):
		return a.Client.ExplainKind(ctx, r.object.Ref())
	case apierrors.IsNotFound(err) && cluster.IsMissing(err):
		return problem.New(fmt.Sprintf("the namespace %q does not exist", status.Details.Name),
			"Create it. If this run does, add depends_on for that, or put both in a kubectl_bundle, which also has create_namespace.")
	case immutableFields(err) != nil:
		return problem.Advise(immutableError{immutableFields(err)}, adviceOnImmutable(r))
	case strings.Contains(status.Message, "duplicate entries for key"):
		return said("Server-side apply refuses a list whose keys repeat. Remove the repeated entry, or set server_side_apply = false.")
	case apierrors.IsInvalid(err) && len(status.Details.Causes) > 0:
		return explainInvalid(ctx, r, err)
	case status.Code != 0 && !cluster.IsPassing(err) && !cluster.IsDenied(err) && malformed(r.object) != nil:
		return malformed(r.object)
	case apierrors.IsBadRequest(err) && !strings.Contains(status.Message, "admission webhook"), strings.Contains(status.Message, "typed patch object"):
		return said("Correct the manifest: check the field's name, indentation and type (a string that looks like a number needs quotes).")
	}
	return Advise(err)
}

func adviceOnImmutable(r request) string {
	switch {
	case r.previous != nil && manifest.Equal(r.previous, r.object):
		return "The manifest is unchanged, so nothing replaces the object. List the field in ignore_fields, or delete the object and apply again."
	case r.ReplaceImmutable:
		return "Only a replacement that the plan has named is made, and none of an object that is new to the resource, or to be kept. Apply again, after `terraform untaint` if the create had failed, or delete the object first."
	}
	return "Undo the change, or set replace_on_immutable_change = true to delete the object and create it again."
}

func explainInvalid(ctx context.Context, r request, err error) error {
	var causes []string
	for _, cause := range cluster.Status(err).Details.Causes {
		causes = append(causes, describeCause(ctx, cause, r.secrets().Hides(r.object)))
	}
	advice := "Correct the manifest."
	switch {
	case IsAllocated(err):
		advice = "Another Service has it: find that with `kubectl get services --all-namespaces`, and delete or change it first."
	case r.uid != "" && apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueDuplicate):
		advice = "If the manifest does not repeat the entry, it clashes with one that somebody put on the live object: remove that with kubectl edit."
	case r.uid != "" && apierrors.HasStatusCause(err, metav1.CauseTypeForbidden):
		advice = "Correct the manifest. A field that it does not have is the live object's: remove that with kubectl edit."
	}
	return problem.New(manifest.Enumerate(causes, "; ", 4), "The server refused the object as invalid. "+advice)
}

// Advise adds the way out to failures that any request can meet.
func Advise(err error) error {
	switch message := cluster.Status(err).Message; {
	case cluster.IsWebhookDown(err):
		return problem.Advise(err, "Check that the webhook's pods are ready. If this run installs them, add depends_on for that, or raise apply_retry_count.")
	case apierrors.IsForbidden(err) && strings.Contains(message, " cannot "):
		return problem.Advise(err, "Grant that permission, or check that the provider uses the right credentials. If access is still being set up, raise apply_retry_count.")
	case apierrors.IsForbidden(err) && strings.Contains(message, "may not be deleted"):
		return problem.Advise(err, "To leave it in the cluster, set apply_only = true and apply before you destroy, or use terraform state rm.")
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
