package kubectl

import (
	"context"
	"errors"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// writeArguments bear on whether the object is written, beside its text.
var writeArguments = []string{"server_side_apply", "field_manager", "ignore_fields", "yaml_overlay_wo_version"}

func planManifest(ctx context.Context, s *providerMeta, p *plan) error {
	p.Set("drift", "")
	if p.Private.Planned.Creates = p.Creating(); !p.Config.Known("yaml_body", "override_namespace") {
		planUnknownManifest(p)
		return nil
	}
	trimmed := trimmingOf(p.Prior, p.Planned(), *p.Private)
	c, err := manifestCase(p.Prior, p.Planned(), p.Config, p.Private, trimmed)
	if err != nil {
		return err
	}
	args, state, ref := sdkx.Decode[manifestArgs](p.Planned()), sdkx.Decode[manifestState](p.Prior), c.Ref()
	if err := checkSingle(ctx, p, args.Body, ref); err != nil {
		return err
	}
	if keepTrimmedBody(p, trimmed); trimmed == nil {
		s.trimmings.warn(ctx, change.Decide(c))
	} else {
		p.Private.Planned.Keys, p.Private.Planned.Trimmed = []string{c.Desired.Key}, trimmed
	}
	for name, value := range map[string]string{"api_version": ref.APIVersion, "kind": ref.Kind, "name": ref.Name, "namespace": ref.Namespace} {
		p.Set(name, value)
	}
	// Another provider's rendering stays until its source changes.
	if !p.Config.Known("sensitive_fields") {
		p.Unknown("yaml_body_parsed")
	} else if p.Changed("yaml_body", "override_namespace", "sensitive_fields") || c.Record.Origin != "" {
		p.Set("yaml_body_parsed", shownBody(c.Desired.Object, args.SensitiveFields, c.Record, state.Shown))
	}
	if p.Creating() {
		return problem.About(ref, planNewManifest(ctx, s, p, change.Decide(c)))
	}
	if c.Observed.Drift == "" && state.Fingerprint != state.LiveFingerprint && s.connectable() {
		// Without a refresh, another provider's fingerprints may differ, which is a reason to look.
		found, err := refreshManifest(ctx, s, state, p.Private, state.record(p.Private))
		if err != nil {
			return problem.About(ref, err)
		} else if c.Observed.Drift = found.Drift; found.Drift != "" {
			diagnostics.Warn(ctx, ref.String()+" has drifted", "%s", found.Drift)
		}
	}
	return problem.About(ref, planManifestUpdate(ctx, s, p, state, change.Decide(c)))
}

// planUnknownManifest plans an update in place. To assume a new name would
// replace the object every time that anything in its body is unknown.
func planUnknownManifest(p *plan) {
	p.Unknown("api_version", "yaml_body_parsed")
	planWrite(p, true)
	if !p.Creating() && sdkx.Decode[manifestArgs](p.Planned()).ForceNew && (p.Private.Record == nil || p.Private.Record.Origin == "") {
		p.Replace("yaml_body", "override_namespace")
	}
}

// planWrite plans a write to the cluster.
func planWrite(p *plan, mayCreate bool) {
	p.Unknown("yaml_incluster", "live_manifest_incluster")
	planResults(p, true)
	if state := sdkx.Decode[manifestState](p.Prior); state.UID != state.LiveUID || state.UID == "" || mayCreate && state.Kind == manifest.JobKind.Kind {
		p.Unknown("uid", "live_uid")
	}
}

func planNewManifest(ctx context.Context, s *providerMeta, p *plan, c change.Change) error {
	if c.Ref().Namespace == "" {
		p.Keep("namespace")
	}
	planResults(p, true)
	if err := s.Claim(ctx, []change.Change{c}); err != nil || !s.connectable() {
		return err
	}
	if p.Pass == sdkx.Creating && s.IsTainted(ctx, []change.Change{c}) {
		s.WarnOfReplacement(ctx, []change.Change{c})
	}
	_, err := askServer(ctx, s, p, c)
	return err
}

func askServer(ctx context.Context, s *providerMeta, p *plan, c change.Change) (change.Change, error) {
	if !s.connectable() || !p.Config.Known(slices.Concat(writeArguments, []string{"force_conflicts", "take_over_from", "sensitive_fields", "mask_paths"})...) {
		return c, nil
	}
	return s.PlanWrite(ctx, c, s.dryRunChecks(p))
}

// blamed names the attributes that a plan marks as forcing a replacement.
var blamed = map[change.Reason][]string{
	change.Renamed: {"api_version", "kind", "name", "namespace"}, change.NewVersion: {"api_version"},
	change.ForcedNew: {"yaml_body"}, change.Immutable: {"yaml_body"},
}

func planManifestUpdate(ctx context.Context, s *providerMeta, p *plan, state manifestState, c change.Change) error {
	if c.Reason == change.Renamed && c.Record.Origin == change.Imported {
		return problem.New("the object that was imported is "+c.Record.Ref.String(), "Correct yaml_body or the import. Replacing it would delete the imported object.")
	}
	if d := c.Desired; c.Record.Origin == change.Imported && d.Object.IsSecret() && len(d.Object.Stored().Map("data")) == 0 && d.Overlay == nil && !d.OverlayUnknown {
		diagnostics.Warn(ctx, "The manifest of the imported "+c.Record.Ref.String()+" has no values",
			"If kubectl apply has made the Secret, this apply removes the values that it set. An import leaves them out of yaml_body: add them there, or in yaml_overlay_wo.")
	}
	c, err := askServer(ctx, s, p, c)
	if err = errors.Join(err, s.Claim(ctx, []change.Change{c})); err != nil {
		return err
	}
	if s.connectable() && c.Reason != change.Renamed && (c.Op == change.Replace || p.MayBeReplaced) {
		s.WarnOfReplacement(ctx, []change.Change{c})
	}
	if c.Op == change.Replace {
		return planManifestReplacement(ctx, s, p, state, c)
	}
	planRespelling(p, state.ref(), c.Ref())
	if c.Writes() || !p.Config.Known(writeArguments...) {
		planWrite(p, c.Desired.Object.Expires())
	} else {
		planResults(p, c.Op == change.Wait || p.Changed("wait_for", "fail_on", "wait_for_rollout", "sensitive_fields", "mask_paths"))
		keepAlekc3Defaults(p, state)
	}
	if p.Empty() {
		return nil
	}
	p.Private.Planned.remember(c)
	return s.checkClusterOfPlan(ctx, p)
}

func planManifestReplacement(ctx context.Context, s *providerMeta, p *plan, state manifestState, c change.Change) error {
	p.Replace(blamed[c.Reason]...)
	// Terraform plans again during apply, and refuses a new action.
	if p.Pass == sdkx.WithoutRefresh && c.Reason != change.ForcedNew {
		diagnostics.Warn(ctx, "Replacement planned without a refresh",
			"%s has to be replaced. If yaml_body was unknown at plan, Terraform expected an update and stops with \"inconsistent final plan\". The object is untouched then: apply again.", state.ref())
	}
	if c.Reason != change.Renamed {
		return s.checkClusterOfPlan(ctx, p)
	}
	return planRemovals(ctx, s, p, []change.Change{state.removal(p.Private)})
}

// planRespelling covers attributes that change although the object is the same.
// The plan that Terraform makes during apply must leave them as they are: if the
// body was unknown, the first plan has promised that.
func planRespelling(p *plan, before, after manifest.Ref) {
	if p.Keep("namespace"); p.Pass != sdkx.AfterRefresh {
		return
	}
	if before.Namespace != after.Namespace {
		p.Unknown("namespace")
	}
	if before.APIVersion != after.APIVersion {
		p.Unknown("id")
	}
}

// keepAlekc3Defaults makes a move from alekc/kubectl 3 a pure one. Its defaults
// give way to ours with the first real update.
func keepAlekc3Defaults(p *plan, state manifestState) {
	if !p.Private.Alekc3 {
		return
	}
	ours := sdkx.Decode[manifestArgs](p.Planned())
	for name, stored := range map[string]string{"drift_engine": state.DriftEngine, "show_drift_values": state.ShowDriftValues} {
		if p.Config.Attr(name).IsNull() && stored == compat.Alekc3Defaults[name] {
			p.Keep(name)
		}
	}
	if !p.Empty() {
		p.Set("drift_engine", ours.DriftEngine)
		p.Set("show_drift_values", ours.ShowDriftValues)
	}
}

func planManifestDestroy(ctx context.Context, s *providerMeta, p *plan) error {
	return planRemovals(ctx, s, p, []change.Change{sdkx.Decode[manifestState](p.Prior).removal(p.Private)})
}
