package kubectl

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

const (
	rolloutDescription = "Wait for the rollout of a Deployment, DaemonSet or StatefulSet, for an APIService to be available, and for a CRD to be established."
	waitForDescription = "Wait until all of these hold at once."
	failOnDescription  = "End the wait with an error as soon as any of these holds."
)

func checksSchema() schemaMap {
	return schemaMap{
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

// waitArguments are those that decide what a wait is for.
var waitArguments = []string{"wait_for", "fail_on", "wait_for_rollout"}

func (v values) criteria() (criteria readiness.Criteria, err error) {
	if v.flag("wait_for_rollout") {
		criteria.Rules = readiness.Rollouts
	}
	if criteria.WaitFor, err = v.checks("wait_for"); err == nil {
		criteria.FailOn, err = v.checks("fail_on")
	}
	return criteria, err
}

func (v values) checks(name string) ([]readiness.Check, error) {
	var checks []readiness.Check
	for _, group := range v.blocks(name) {
		for _, condition := range group.blocks("condition") {
			checks = append(checks, readiness.Condition{Type: condition.str("type"), Status: condition.str("status")})
		}
		for _, field := range group.blocks("field") {
			if field.known("key") {
				check, err := field.fieldCheck()
				if err != nil {
					return nil, about(name, err)
				}
				checks = append(checks, check)
			}
		}
	}
	return checks, nil
}

func (v values) fieldCheck() (check readiness.Field, err error) {
	check.Value = v.str("value")
	if check.Path, err = manifest.ParsePath(v.str("key")); err != nil {
		return check, err
	}
	switch v.str("value_type") {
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

func (v values) ref() manifest.Ref {
	return manifest.Ref{APIVersion: v.str("api_version"), Kind: v.str("kind"), Namespace: v.str("namespace"), Name: v.str("name")}
}

func refSchema() schemaMap {
	return schemaMap{
		"api_version": required("The object's `apiVersion`."),
		"kind":        required("The object's `kind`."),
		"name":        required("The object's name."),
		"namespace":   optional(schema.TypeString, "Namespace to look in, if the kind has one. Defaults to `default`."),
	}
}
