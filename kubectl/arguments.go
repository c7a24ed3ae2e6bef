package kubectl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// This file has the arguments that the resources which write share.

type maskArgs struct {
	SensitiveFields []string `tf:"sensitive_fields"`
	ShowDriftValues string   `tf:"show_drift_values"`
}

func maskingSchema() schemaMap {
	return schemaMap{
		"sensitive_fields":  optional(schema.TypeList, "Paths, wildcards allowed, whose values are kept out of plans, results, errors and logs. A Secret's values always are."),
		"show_drift_values": choice("How `drift`, and a bundle's `changes`, show values: `full`, `hash` or `none`.", drift.ShowFull, drift.ShowHash, drift.ShowNone),
	}
}

func fieldManager(fallback, description string) *schema.Schema {
	s := withDefault(schema.TypeString, fallback, description)
	s.ValidateFunc = validation.StringLenBetween(1, 128)
	return s
}

type applyArgs struct {
	maskArgs
	ServerSideApply  bool     `tf:"server_side_apply"`
	FieldManager     string   `tf:"field_manager"`
	ForceConflicts   bool     `tf:"force_conflicts"`
	TakeOverFrom     []string `tf:"take_over_from"`
	ApplyOnly        bool     `tf:"apply_only"`
	IgnoreFields     []string `tf:"ignore_fields"`
	MaskPaths        []string `tf:"mask_paths"`
	DriftEngine      string   `tf:"drift_engine"`
	ValidateSchema   bool     `tf:"validate_schema"`
	FieldValidation  string   `tf:"field_validation"`
	ReplaceImmutable bool     `tf:"replace_on_immutable_change"`
	WaitForRollout   bool     `tf:"wait_for_rollout"`
	Timeouts         timeouts `tf:"timeouts"`
}

const overrideNamespaceDescription = "Namespace to use, whatever the manifest names."

func applySchema(serverSide bool) schemaMap {
	return merged(maskingSchema(), schemaMap{
		"server_side_apply": flag(serverSide, "Use server-side apply. An object too large for client-side apply uses it anyway."),
		"field_manager":     fieldManager("kubectl", "Field manager of server-side apply."),
		"force_conflicts":   flag(false, "With server-side apply, take fields that another manager owns."),
		"take_over_from": optional(schema.TypeList, "Field managers, such as `helm`, whose claim on the manifest's fields gives way: they never conflict, and a field that leaves the manifest is removed. "+
			"Those of `kubectl apply`, `kubernetes_manifest` and this provider always do."),
		"apply_only":    flag(false, "Never delete anything from the cluster."),
		"ignore_fields": optional(schema.TypeList, "Paths, wildcards allowed, that are neither drift nor reset by an update. A value that you change in the manifest is still sent."),
		"mask_paths":    optional(schema.TypeList, "More paths to hide, in `drift`, results and messages, but not in `yaml_body_parsed`."),
		"drift_engine": choice("`auto` confirms suspected drift with a dry run, `client` never sends one, and `server` always does.",
			apply.EngineAuto, apply.EngineClient, apply.EngineServer),
		"validate_schema": flag(true, "Have the server report unknown fields. `false` overrides `field_validation`."),
		"field_validation": choice("Whether an unknown field is a warning (`Warn`), an error (`Strict`) or nothing (`Ignore`). To server-side apply it is always an error.",
			metav1.FieldValidationWarn, metav1.FieldValidationStrict, metav1.FieldValidationIgnore),
		"replace_on_immutable_change": flag(false, "Delete an object and create it again if the server refuses an edit of it as immutable."),
		"wait_for_rollout":            flag(true, rolloutDescription),
	})
}

// patterns parses the paths of an argument.
func patterns(name string, texts []string) (paths []manifest.Path, err error) {
	for _, text := range texts {
		if text == "" {
			continue
		}
		path, err := manifest.ParsePattern(text)
		if err != nil {
			return nil, problem.About(name, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// settings returns all that it could read, even with an error.
func (a applyArgs) settings() (change.Settings, error) {
	s := change.Settings{
		ServerSide: a.ServerSideApply, FieldManager: a.FieldManager, ForceConflicts: a.ForceConflicts, TakeOverFrom: a.TakeOverFrom,
		Validation: a.FieldValidation, Keep: a.ApplyOnly, ReplaceImmutable: a.ReplaceImmutable, Criteria: readiness.Criteria{Rules: rollouts(a.WaitForRollout)},
	}
	if !a.ValidateSchema {
		s.Validation = metav1.FieldValidationIgnore
	}
	ignore, ignoreErr := patterns("ignore_fields", a.IgnoreFields)
	hidden, hiddenErr := patterns("sensitive_fields", a.SensitiveFields)
	masked, maskedErr := patterns("mask_paths", a.MaskPaths)
	s.Ignore, s.Mask = ignore, append(hidden, masked...)
	return s, errors.Join(ignoreErr, hiddenErr, maskedErr)
}

// dryRunChecks says what a plan asks the server about a resource's writes.
func (s *providerMeta) dryRunChecks(p *plan) apply.Checks {
	return apply.Checks{DryRun: s.dryRunOnPlan, Lenient: s.dryRunOnPlan && sdkx.RunsDestroy(), Replacing: p.Pass == sdkx.Replacing}
}

// timeouts is the block itself. The SDK's copy of it, in private state, is absent
// from other providers' state and stale after an edit.
type timeouts map[string]string

func (t timeouts) limit(name string) (time.Duration, error) {
	switch {
	case t[name] == "" && (name == "read" || name == "open"):
		return defaultReadTimeout, nil
	case t[name] == "":
		return defaultTimeout, nil
	}
	limit, err := time.ParseDuration(t[name])
	if err != nil || limit <= 0 {
		return 0, fmt.Errorf(`timeouts.%s is %q: write a duration such as "90s" or "10m"`, name, t[name])
	}
	return limit, nil
}

// within runs an operation under its timeout.
func (t timeouts) within(ctx context.Context, name string, run func(context.Context) error) error {
	limit, err := t.limit(name)
	if err != nil {
		return err
	}
	ctx, cancel := wait.Within(ctx, limit)
	defer cancel()
	return run(ctx)
}

func (t timeouts) validate() (err error) {
	for name := range t {
		_, invalid := t.limit(name)
		err = errors.Join(err, invalid)
	}
	return err
}

// verb names the timeout of a create or an update.
func verb(c call) string {
	if c.Prior().IsNull() {
		return "create"
	}
	return "update"
}
