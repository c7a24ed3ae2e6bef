package kubectl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// This file has the arguments that several types share, and their readers.

func maskingSchema() schemaMap {
	return schemaMap{
		"sensitive_fields":  optional(schema.TypeList, "Paths, wildcards allowed, whose values are kept out of plans, results, errors and logs. A Secret's `data` and `stringData` always are."),
		"show_drift_values": choice("How `drift` shows values: `full`, `hash` or `none`.", drift.ShowFull, drift.ShowHash, drift.ShowNone),
	}
}

func fieldManager(fallback, description string) *schema.Schema {
	s := withDefault(schema.TypeString, fallback, description)
	s.ValidateFunc = validation.StringLenBetween(1, 128)
	return s
}

func applySchema(serverSide bool) schemaMap {
	return merged(maskingSchema(), schemaMap{
		"override_namespace": optional(schema.TypeString, "Namespace to use, whatever the manifest names."),
		"server_side_apply":  flag(serverSide, "Use server-side apply. An object too large for client-side apply uses it anyway."),
		"field_manager":      fieldManager("kubectl", "Field manager of server-side apply."),
		"force_conflicts":    flag(false, "With server-side apply, take fields that another manager owns."),
		"apply_only":         flag(false, "Never delete anything from the cluster."),
		"ignore_fields":      optional(schema.TypeList, "Paths, wildcards allowed, that are neither drift nor reset by an update. A value that you change in the manifest is still sent."),
		"mask_paths":         optional(schema.TypeList, "More paths to hide, in `drift`, results and messages, but not in `yaml_body_parsed`."),
		"drift_engine": choice("`auto` confirms suspected drift with a dry run, `client` never sends one, and `server` always does.",
			apply.EngineAuto, apply.EngineClient, apply.EngineServer),
		"validate_schema": flag(true, "Have the server report unknown fields. `false` overrides `field_validation`."),
		"field_validation": choice("Whether an unknown field is a warning (`Warn`), an error (`Strict`) or nothing (`Ignore`). To server-side apply it is always an error.",
			metav1.FieldValidationWarn, metav1.FieldValidationStrict, metav1.FieldValidationIgnore),
		"replace_on_immutable_change": flag(false, "Delete an object and create it again if the server refuses its update as immutable."),
		"wait_for_rollout":            flag(true, rolloutDescription),
	})
}

func (v values) patterns(names ...string) ([]manifest.Path, error) {
	var paths []manifest.Path
	for _, name := range names {
		for _, text := range v.strings(name) {
			if text == "" {
				continue
			}
			path, err := manifest.ParsePattern(text)
			if err != nil {
				return nil, about(name, err)
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (v values) applyOptions() (apply.Options, error) {
	options := apply.Options{
		ServerSide: v.flag("server_side_apply"), FieldManager: v.str("field_manager"),
		ForceConflicts: v.flag("force_conflicts"), Validation: v.str("field_validation"),
	}
	if v.off("validate_schema") {
		options.Validation = metav1.FieldValidationIgnore
	}
	var ignoreErr, maskErr error
	options.Ignore, ignoreErr = v.patterns("ignore_fields")
	options.Mask, maskErr = v.patterns("sensitive_fields", "mask_paths")
	return options, errors.Join(ignoreErr, maskErr)
}

// timeout reads the timeouts block itself. The SDK's copy of it, in private
// state, is absent from other providers' state and stale after an edit.
func (v values) timeout(name string) (time.Duration, error) {
	text := values{v.attr("timeouts")}.str(name)
	switch {
	case text == "" && (name == "read" || name == "open"):
		return defaultReadTimeout, nil
	case text == "":
		return defaultTimeout, nil
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, fmt.Errorf(`timeouts.%s is %q: write a duration such as "90s" or "10m"`, name, text)
	}
	return limit, nil
}

// within runs an operation under its timeout.
func (v values) within(ctx context.Context, name string, run func(context.Context) error) error {
	limit, err := v.timeout(name)
	if err != nil {
		return err
	}
	ctx, cancel := wait.Within(ctx, limit)
	defer cancel()
	return run(ctx)
}

// validate checks every shared argument that is known.
func (v values) validate() error {
	_, optionsErr := v.applyOptions()
	_, criteriaErr := v.criteria()
	_, fieldsErr := v.fields()
	_, labelsErr := labels.Parse(v.str("label_selector"))
	errs := []error{optionsErr, criteriaErr, fieldsErr, about("label_selector", labelsErr)}
	for _, name := range []string{"create", "update", "delete", "read", "open"} {
		_, err := v.timeout(name)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func validateResource() []schema.ValidateRawResourceConfigFunc {
	return []schema.ValidateRawResourceConfigFunc{
		func(ctx context.Context, req schema.ValidateResourceConfigFuncRequest, resp *schema.ValidateResourceConfigFuncResponse) {
			resp.Diagnostics = sdkDiagnostics(ctx, values{req.RawConfig}.validate())
		},
	}
}
