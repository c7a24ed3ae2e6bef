package kubectl

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/gocty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/notes"
)

// planners finish the SDK's plan of each resource type. They stand in for
// CustomizeDiff, which cannot warn, plan an empty string or see a change of
// timeouts, and which copies the whole schema for every resource.
var planners = map[string]func(context.Context, *providerMeta, *plan) error{
	manifestType:     planManifest,
	"kubectl_bundle": planBundle,
	"kubectl_patch":  planPatch,
	"kubectl_wait":   planWait,
}

// plan is one resource's change. Computed attributes start as they are in
// state, or unknown for a new resource.
type plan struct {
	prior, config values
	memo          *memo

	planned  map[string]cty.Value
	replaced []string
}

func (p *plan) creating() bool { return p.prior.IsNull() }

// args returns the planned values: the configuration with its defaults.
func (p *plan) args() values { return values{cty.ObjectVal(p.planned)} }

// changed reports whether any of the attributes differs from state, or may.
func (p *plan) changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !equivalent(p.prior.attr(name), p.planned[name]) })
}

// set plans a string. An empty one and null are not told apart.
func (p *plan) set(name, value string) {
	if planned := cty.StringVal(value); !equivalent(p.planned[name], planned) {
		p.planned[name] = planned
	}
}

func (p *plan) setMap(name string, entries map[string]string) {
	planned := cty.MapValEmpty(cty.String)
	if len(entries) > 0 {
		elements := make(map[string]cty.Value, len(entries))
		for key, value := range entries {
			elements[key] = cty.StringVal(value)
		}
		planned = cty.MapVal(elements)
	}
	if !equivalent(p.planned[name], planned) {
		p.planned[name] = planned
	}
}

func (p *plan) unknown(names ...string) {
	for _, name := range names {
		p.planned[name] = cty.UnknownVal(p.planned[name].Type())
	}
}

// replace blames a replacement on those of the attributes that have changed.
func (p *plan) replace(names ...string) { p.replaced = append(p.replaced, names...) }

// asInState reports whether every argument is, or defaults to, what state has.
func (p *plan) asInState(fields schemaMap) bool {
	for name, attribute := range fields {
		value := p.config.attr(name)
		if value.IsNull() && attribute.Default != nil {
			value, _ = gocty.ToCtyValue(attribute.Default, value.Type()) // the SDK has checked that it fits
		}
		if !attribute.Computed && !attribute.WriteOnly && !equivalent(value, p.prior.attr(name)) {
			return false
		}
	}
	return !p.creating()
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
	if !p.config.IsNull() && s.meta().connectable() && p.asInState(fields) {
		resp = &tfprotov5.PlanResourceChangeResponse{PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, UnsafeToUseLegacyTypeSystem: true}
	} else if resp, err = s.GRPCProviderServer.PlanResourceChange(ctx, req); err != nil || p.config.IsNull() || resp.PlannedState == nil || resp.Deferred != nil {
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
