package kubectl

import (
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/notes"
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
	prior, err := msgpack.Unmarshal(req.PriorState.MsgPack, s.types[req.TypeName]())
	if state := (values{prior}); err == nil && !state.flag("apply_only") {
		ctx = notes.Start(ctx)
		s.meta().handovers.Deletes(ctx, held(state)...)
		resp.Diagnostics = protocolDiagnostics(ctx, nil)
	}
	return resp, err
}

// startPlan has the SDK plan the arguments, unless none has changed. p is nil
// if there is nothing to add to the SDK's answer.
func (s *sdkServer) startPlan(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (resp *tfprotov5.PlanResourceChangeResponse, p *plan, err error) {
	stateType, fields := s.types[req.TypeName](), s.provider.ResourcesMap[req.TypeName].Schema
	p = &plan{}
	var priorErr error
	p.prior.Value, priorErr = msgpack.Unmarshal(req.PriorState.MsgPack, stateType)
	if p.config.Value, err = msgpack.Unmarshal(req.Config.MsgPack, stateType); err != nil || priorErr != nil {
		return nil, nil, errors.Join(err, priorErr)
	}
	planned := p.prior.Value
	if s.meta().connectable() && p.asInState(fields) {
		resp = &tfprotov5.PlanResourceChangeResponse{PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, UnsafeToUseLegacyTypeSystem: true}
	} else if resp, err = s.GRPCProviderServer.PlanResourceChange(ctx, req); err != nil || resp.PlannedState == nil || resp.Deferred != nil {
		return resp, nil, err
	} else if planned, err = msgpack.Unmarshal(resp.PlannedState.MsgPack, stateType); err != nil || planned.IsNull() {
		return resp, nil, err
	}
	p.planned = planned.AsValueMap()
	p.planned["timeouts"] = p.config.attr("timeouts")
	for name, attribute := range fields {
		if attribute.Computed && !p.creating() {
			p.planned[name] = p.prior.attr(name)
		}
	}
	return resp, p, nil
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
	ctx, p.memo = withMemo(notes.Start(ctx), req.PriorPrivate)
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(ctx, planner(ctx, s.meta(), p))...)
	planned := cty.ObjectVal(p.planned)
	if !p.creating() && equivalent(p.prior.Value, planned) {
		resp.PlannedState, resp.PlannedPrivate, resp.PlannedIdentity = req.PriorState, req.PriorPrivate, req.PriorIdentity
		return resp, nil
	}
	for _, name := range p.replaced {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	resp.PlannedPrivate, resp.PlannedState = p.memo.storeIn(resp.PlannedPrivate), &tfprotov5.DynamicValue{}
	resp.PlannedState.MsgPack, err = msgpack.Marshal(planned, s.types[req.TypeName]())
	return resp, err
}
