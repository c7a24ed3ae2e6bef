package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

const (
	rolloutDescription = "Wait for the rollout of a Deployment, DaemonSet or StatefulSet, for an APIService to be available, and for a CRD to be established."
	waitForDescription = "Wait until all of these hold at once."
	failOnDescription  = "End the wait with an error as soon as any of these holds."
)

type waitArgs struct {
	WaitFor []checkArgs `tf:"wait_for"`
	FailOn  []checkArgs `tf:"fail_on"`
}

type checkArgs struct {
	Expression string      `tf:"expression"`
	Fields     []fieldArgs `tf:"field"`
	Conditions []struct {
		Type   string `tf:"type"`
		Status string `tf:"status"`
	} `tf:"condition"`
}

type fieldArgs struct {
	Key       *string `tf:"key"` // nil while it is unknown
	Value     string  `tf:"value"`
	ValueType string  `tf:"value_type"`
}

func checksSchema() schemaMap {
	return schemaMap{
		"expression": optional(schema.TypeString, "A CEL expression whose variables are the object's top-level fields, such as `status.readyInstances >= spec.instances`."),
		"field": block("A field's value.", schemaMap{
			"key":        required("Path of the field, such as `status.phase` or `status.conditions[type=Ready].reason`."),
			"value":      required("The value, as text. Numbers and booleans are compared as they are written."),
			"value_type": choice("`eq`, or `regex` for an unanchored RE2 expression.", "eq", "regex"),
		}),
		"condition": block("An entry of `status.conditions`.", schemaMap{
			"type":   required("The condition's type, such as `Ready`."),
			"status": required("Its status: `True`, `False` or `Unknown`."),
		}),
	}
}

func waitSchema() schemaMap {
	return schemaMap{"wait_for": block(waitForDescription, checksSchema()), "fail_on": block(failOnDescription, checksSchema())}
}

func rollouts(awaited bool) readiness.Rules {
	if awaited {
		return readiness.Rollouts
	}
	return readiness.NoRules
}

func (a waitArgs) criteria() (criteria readiness.Criteria, err error) {
	if criteria.WaitFor, err = checks("wait_for", a.WaitFor); err == nil {
		criteria.FailOn, err = checks("fail_on", a.FailOn)
	}
	return criteria, err
}

// addTo adds the checks to an object's settings.
func (a waitArgs) addTo(s *change.Settings) error {
	criteria, err := a.criteria()
	s.Criteria.WaitFor, s.Criteria.FailOn = criteria.WaitFor, criteria.FailOn
	if len(a.WaitFor)+len(a.FailOn) > 0 {
		s.Checks = manifest.Digest(a)
	}
	return err
}

// warnIfEmpty is for arguments that are wholly known.
func (a waitArgs) warnIfEmpty(ctx context.Context) {
	for name, blocks := range map[string][]checkArgs{"wait_for": a.WaitFor, "fail_on": a.FailOn} {
		if slices.ContainsFunc(blocks, func(b checkArgs) bool { return b.Expression == "" && len(b.Fields)+len(b.Conditions) == 0 }) {
			diagnostics.Warn(ctx, "An empty "+name+" checks nothing", "Give it an expression, a field or a condition, or remove it.")
		}
	}
}

func checks(name string, blocks []checkArgs) (all []readiness.Check, err error) {
	add := func(check readiness.Check, invalid error) { all, err = append(all, check), cmp.Or(err, invalid) }
	for _, block := range blocks {
		for _, condition := range block.Conditions {
			add(readiness.Condition{Type: condition.Type, Status: condition.Status}, nil)
		}
		for _, field := range block.Fields {
			if field.Key != nil {
				add(field.check())
			}
		}
		if block.Expression != "" {
			add(readiness.NewExpression(block.Expression))
		}
	}
	if err != nil {
		return nil, problem.About(name, err)
	}
	return all, nil
}

func (a fieldArgs) check() (check readiness.Field, err error) {
	check.Value = a.Value
	if check.Path, err = manifest.ParsePath(*a.Key); err != nil {
		return check, err
	}
	switch a.ValueType {
	case "", "eq":
	case "regex":
		if check.Pattern, err = regexp.Compile(check.Value); err != nil {
			err = fmt.Errorf("the value for %s is an invalid regular expression: %w", check.Path, err)
		}
	default:
		err = fmt.Errorf(`the value_type for %s must be "eq" or "regex"`, check.Path)
	}
	return check, err
}

type refArgs struct {
	APIVersion string `tf:"api_version"`
	Kind       string `tf:"kind"`
	Namespace  string `tf:"namespace"`
	Name       string `tf:"name"`
}

func (a refArgs) ref() manifest.Ref { return manifest.Ref(a) }

func refSchema() schemaMap {
	return schemaMap{
		"api_version": required("The object's `apiVersion`."),
		"kind":        required("The object's `kind`."),
		"name":        required("The object's name."),
		"namespace":   optional(schema.TypeString, "Namespace to look in, if the kind has one. Defaults to `default`."),
	}
}
