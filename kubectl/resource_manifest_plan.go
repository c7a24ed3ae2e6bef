package kubectl

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-cty/cty"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func planManifest(ctx context.Context, s *providerMeta, p *plan) error {
	p.set("drift", "")
	if !p.config.known("yaml_body", "override_namespace") {
		return planUnknownManifest(p)
	}
	object, err := p.object(ctx)
	if err != nil {
		return err
	}
	request, err := manifestRequest(p.prior, p.args(), p.config, p.memo)
	if err != nil {
		return about(object.Ref(), err)
	}
	ref := object.Ref()
	for name, value := range map[string]string{"api_version": ref.APIVersion, "kind": ref.Kind, "name": ref.Name, "namespace": ref.Namespace} {
		p.set(name, value)
	}
	if err := p.planShownBody(object); err != nil {
		return err
	}
	if p.creating() {
		return about(ref, planNewManifest(ctx, s, p, request))
	}
	return about(ref, planManifestUpdate(ctx, s, p, request))
}

// planUnknownManifest plans an update in place. To assume a new name would
// replace the object every time that anything in its body is unknown.
func planUnknownManifest(p *plan) error {
	p.unknown("api_version")
	p.planWrite(true)
	if !p.creating() && p.args().flag("force_new") && p.memo.Origin == "" {
		p.replace("yaml_body", "override_namespace")
	}
	return p.planShownBody(nil)
}

// planWrite plans a write to the cluster.
func (p *plan) planWrite(mayCreate bool) {
	p.unknown("yaml_incluster", "live_manifest_incluster")
	p.planResults(true)
	if p.prior.str("uid") != p.prior.str("live_uid") || mayCreate && p.prior.str("kind") == manifest.JobKind.Kind {
		p.unknown("uid", "live_uid")
	}
}

func planNewManifest(ctx context.Context, s *providerMeta, p *plan, request apply.Request) error {
	if request.Object.Ref().Namespace == "" {
		p.planned["namespace"] = cty.NullVal(cty.String)
	}
	p.planResults(true)
	s.handovers.Creates(ctx, request.Object.Ref())
	if !s.dryRunOnPlan || !canRehearse(s, p) {
		return nil
	}
	// This may be the second half of a replacement, planned while the old object is there.
	request.ForceConflicts = request.ForceConflicts || p.memo.Record != nil
	if err := s.Rehearse(ctx, request); !apply.IsImmutable(err) {
		return err
	}
	return nil
}

func canRehearse(s *providerMeta, p *plan) bool {
	return s.connectable() && p.config.known("yaml_overlay_wo", "server_side_apply", "field_manager", "force_conflicts", "ignore_fields", "sensitive_fields", "mask_paths")
}

func planManifestUpdate(ctx context.Context, s *providerMeta, p *plan, request apply.Request) error {
	before, after := p.prior.ref(), request.Object.Ref()
	edited := request.Previous == nil || !manifest.Equal(content(request.Previous), content(request.Object))
	replaceable := p.memo.Origin == ""
	switch {
	case p.isOther(before, after) && p.memo.Origin == originImport:
		return fmt.Errorf("the object that was imported is %s\nCorrect yaml_body or the import. Replacing it would delete the imported object.", placed(before, p.prior.str("id")))
	case p.isOther(before, after):
		if !p.prior.flag("apply_only") {
			s.handovers.Deletes(ctx, manifestObjects(p.prior)...)
		}
		p.replaceManifest(ctx, s, "api_version", "kind", "name", "namespace")
		return nil
	case replaceable && before.APIVersion != after.APIVersion && p.config.off("upgrade_api_version"):
		p.replaceManifest(ctx, s, "api_version")
		return nil
	case replaceable && edited && p.changed("yaml_body") && p.args().flag("force_new"):
		p.replace("yaml_body")
		return nil
	}
	p.planRespelling(s, before, after)
	drifted, err := hasDrift(ctx, s, p)
	// A kubernetes_manifest's object stays untouched until there is something to write.
	newOwner := p.changed("server_side_apply", "field_manager") && p.memo.Origin != originHashiCorp
	newOverlay := request.NewOverlay
	if !p.config.known("yaml_overlay_wo") {
		newOverlay = request.Record.Overlay == nil || p.changed("yaml_overlay_wo_version")
	}
	// An imported object is written once, even if the configuration repeats its text.
	newContent := edited && (p.changed("yaml_body", "override_namespace") || !replaceable)
	if !drifted && !newOwner && !newOverlay && !newContent && !p.changed("ignore_fields") {
		p.memo.StateOnly = true
		p.planResults(p.changed(waitArguments...) || p.changed("sensitive_fields", "mask_paths"))
		p.keepInheritedDefaults()
		return err
	}
	p.planWrite(request.Object.Expires())
	return rehearseUpdate(ctx, s, p, request, replaceable)
}

// planRespelling covers attributes that change although the object is the same.
// The plan that Terraform makes during apply, with no refresh, must leave them
// as they are: if the body was unknown, the first plan has promised that.
func (p *plan) planRespelling(s *providerMeta, before, after manifest.Ref) {
	p.planned["namespace"] = p.prior.attr("namespace")
	if !s.WasRefreshed(p.prior.str("live_uid")) {
		return
	}
	if before.Namespace != after.Namespace {
		p.unknown("namespace")
	}
	if before.APIVersion != after.APIVersion {
		p.unknown("id")
	}
}

// manifestObjects returns the one object of a state, where it is in the cluster.
func manifestObjects(state values) []manifest.Ref {
	return []manifest.Ref{placed(state.ref(), state.str("id"))}
}

// content is what is left of a manifest once form and placement are set aside.
func content(object manifest.Object) manifest.Object {
	return object.Stored().WithMetadata("namespace", "")
}

// replaceManifest plans a replacement that a body unknown at plan would have hidden.
func (p *plan) replaceManifest(ctx context.Context, s *providerMeta, blamed ...string) {
	p.replace(blamed...)
	// Terraform plans again during apply, with no refresh, and refuses a new action.
	if s.connectable() && !s.WasRefreshed(p.prior.str("live_uid")) && p.prior.str("live_uid") != "" {
		diagnostics.Warn(ctx, "Replacement planned without a refresh",
			"%s has to be replaced. If yaml_body was unknown at plan, Terraform expected an update and stops with \"inconsistent final plan\". The object is untouched then: apply again.", p.prior.ref())
	}
}

// hasDrift normally reads the refresh's finding. Without a refresh, another
// provider's fingerprints may differ, which is a reason to look.
func hasDrift(ctx context.Context, s *providerMeta, p *plan) (bool, error) {
	state := p.prior
	if state.str("drift") != "" || state.str("uid") != state.str("live_uid") {
		return true, nil
	}
	if state.str("yaml_incluster") == state.str("live_manifest_incluster") || !s.connectable() {
		return false, nil
	}
	found, err := inspectManifest(ctx, s, state, p.memo)
	if found.report != "" {
		diagnostics.Warn(ctx, state.ref().String()+" has drifted", "%s", found.report)
	}
	return err == nil && (found.live == nil || found.report != ""), err
}

// keepInheritedDefaults makes a move from alekc/kubectl 3 a pure one. Its
// defaults give way to ours with the first real update.
func (p *plan) keepInheritedDefaults() {
	if !p.memo.Inherited {
		return
	}
	ours := p.args().AsValueMap()
	for name, theirs := range map[string]string{"drift_engine": apply.EngineClient, "show_drift_values": drift.ShowNone} {
		if p.config.attr(name).IsNull() && p.prior.str(name) == theirs {
			p.set(name, theirs)
		}
	}
	if !equivalent(p.prior.Value, p.args().Value) {
		p.planned = ours
	}
}

func rehearseUpdate(ctx context.Context, s *providerMeta, p *plan, request apply.Request, replaceable bool) error {
	args := p.args()
	mayReplace := replaceable && args.flag("replace_on_immutable_change") && !args.flag("apply_only")
	if !mayReplace && !s.dryRunOnPlan || !canRehearse(s, p) {
		return nil
	}
	// A conflict would hide the refusal, and a new object has none.
	forced := request
	forced.ForceConflicts = forced.ForceConflicts || mayReplace
	err := s.Rehearse(ctx, forced)
	switch {
	case mayReplace && apply.IsImmutable(err):
		p.replaceManifest(ctx, s, "yaml_body", "drift", "yaml_incluster")
		return nil
	case s.dryRunOnPlan:
		if err == nil && request.ServerSide && forced.ForceConflicts != request.ForceConflicts {
			err = s.Rehearse(ctx, request)
		}
		return err
	case cluster.IsDenied(err):
		diagnostics.Warn(ctx, "Cannot tell whether the change is immutable", "%s is planned as an update, because its dry run was refused: %v", request.Object.Ref(), err)
	}
	return ctx.Err()
}
