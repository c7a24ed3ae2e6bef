package apply

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestOnlyImmutabilityIsImmutable(t *testing.T) {
	at := field.NewPath("spec")
	frozen := field.Invalid(at, "x", "field is immutable")
	for _, c := range []struct {
		causes    field.ErrorList
		immutable bool
	}{
		{field.ErrorList{frozen}, true},
		{field.ErrorList{field.Invalid(at, []string{"None"}, "may not change once set")}, true},
		{field.ErrorList{field.Forbidden(at, "updates to statefulset spec for fields other than 'replicas' are forbidden")}, true},
		{field.ErrorList{field.Forbidden(at, "pod updates may not change fields other than `spec.containers[*].image`")}, true},
		{field.ErrorList{field.Invalid(at, "string", "failed rule: self == oldSelf")}, true},
		{field.ErrorList{field.Invalid(at, "immutable!", "must be a DNS label")}, false},
		{field.ErrorList{field.Forbidden(at, "field can not be less than previous value")}, false},
		{field.ErrorList{frozen, field.Required(at, "")}, false},
		{nil, false},
	} {
		if got := immutableFields(apierrors.NewInvalid(schema.GroupKind{}, "a", c.causes)); (got != nil) != c.immutable {
			t.Errorf("%v gave %q", c.causes, got)
		}
	}
}

func TestCausesLeaveLargeAndSecretValuesOut(t *testing.T) {
	for _, value := range []any{"a: \"secret\"", 1234, []string{"secret"}, map[string]string{"secret": strings.Repeat("}: ", 500)}} {
		cause := apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{field.Invalid(field.NewPath("spec"), value, "must match [a-z]+ (e.g. 'a')")}).Status().Details.Causes[0]
		if got := describeCause(t.Context(), cause, true); got != "spec: Invalid value: must match [a-z]+ (e.g. 'a')" {
			t.Error(got)
		}
	}
}
