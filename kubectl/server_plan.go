package kubectl

import (
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// planners finish the SDK's plan of each resource type. They stand in for
// CustomizeDiff, which cannot warn, plan an empty string or see a change of
// timeouts, and which copies the whole schema for every resource.
var planners = map[string]func(context.Context, *providerMeta, *plan) error{
	manifestType:    planManifest,
	bundleType:      planBundle,
	"kubectl_patch": planPatch,
	"kubectl_wait":  planWait,
}

// heldObjects returns, for each type whose destroy deletes objects, those in a state.
var heldObjects = map[string]func(state values) []manifest.Ref{
	manifestType: manifestObjects,
	bundleType:   bundleObjects,
}

// planDestroy changes nothing in Terraform's plan, and only adds warnings.
func (s *sdkServer) planDestroy(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	resp := &tfprotov5.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	held := heldObjects[req.TypeName]
	if held == nil || s.meta() == nil {
		return resp, nil
	}
	state, err := s.decode(req.TypeName, req.PriorState)
	if err == nil && !state.flag("apply_only") {
		ctx = diagnostics.Start(ctx)
		s.meta().handovers.Deletes(ctx, held(state)...)
		resp.Diagnostics = protocolDiagnostics(ctx, nil)
	}
	return resp, err
}

// startPlan has the SDK plan the arguments, unless none has changed. The plan is
// nil if there is nothing to add to the response.
func (s *sdkServer) startPlan(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, *plan, error) {
	prior, priorErr := s.decode(req.TypeName, req.PriorState)
	config, configErr := s.decode(req.TypeName, req.Config)
	if err := errors.Join(priorErr, configErr); err != nil {
		return nil, nil, err
	}
	p, fields := &plan{prior: prior, config: config}, s.provider.ResourcesMap[req.TypeName].Schema
	resp := &tfprotov5.PlanResourceChangeResponse{PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, UnsafeToUseLegacyTypeSystem: true}
	planned := prior
	if !s.meta().connectable() || !p.asInState(fields) {
		var err error
		if resp, err = s.planInSDK(ctx, *req, config); err != nil || resp.PlannedState == nil || resp.Deferred != nil {
			return resp, nil, err
		}
		if planned, err = s.decode(req.TypeName, resp.PlannedState); err != nil || planned.IsNull() {
			return resp, nil, err
		}
	}
	p.planned = planned.AsValueMap()
	p.planned["timeouts"] = config.attr("timeouts")
	for name, attribute := range fields {
		if attribute.Computed && !p.creating() {
			p.planned[name] = prior.attr(name)
		}
	}
	return resp, p, nil
}

// planInSDK hides unknown timeouts from the SDK, which would try to parse them.
func (s *sdkServer) planInSDK(ctx context.Context, req tfprotov5.PlanResourceChangeRequest, config values) (*tfprotov5.PlanResourceChangeResponse, error) {
	if !config.known("timeouts") {
		for _, message := range []**tfprotov5.DynamicValue{&req.Config, &req.ProposedNewState} {
			value, err := s.decode(req.TypeName, *message)
			if err != nil {
				return nil, err
			}
			fields := value.AsValueMap()
			fields["timeouts"] = cty.NullVal(fields["timeouts"].Type())
			if *message, err = s.encode(req.TypeName, cty.ObjectVal(fields)); err != nil {
				return nil, err
			}
		}
	}
	return s.GRPCProviderServer.PlanResourceChange(ctx, &req)
}

func (s *sdkServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	if destroying, err := req.ProposedNewState.IsNull(); err != nil {
		return nil, err
	} else if destroying {
		return s.planDestroy(ctx, req)
	}
	planner := planners[req.TypeName]
	if planner == nil {
		return s.GRPCProviderServer.PlanResourceChange(ctx, req)
	}
	resp, p, err := s.startPlan(ctx, req)
	if p == nil {
		return resp, err
	}
	ctx, p.memo = withMemo(diagnostics.Start(ctx), req.PriorPrivate)
	p.memo.StateOnly = false // the second plan of a replacement is handed the first one's memo
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(ctx, planner(ctx, s.meta(), p))...)
	planned := cty.ObjectVal(p.planned)
	if !p.creating() && equivalent(p.prior.Value, planned) {
		resp.PlannedState, resp.PlannedPrivate, resp.PlannedIdentity = req.PriorState, req.PriorPrivate, req.PriorIdentity
		return resp, nil
	}
	for _, name := range p.replaced {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	resp.PlannedPrivate = p.memo.storeIn(resp.PlannedPrivate)
	resp.PlannedState, err = s.encode(req.TypeName, planned)
	return resp, err
}
