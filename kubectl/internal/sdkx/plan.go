package sdkx

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/gocty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
)

// Plan is one resource's change. Computed attributes start as they are in state,
// or unknown for a new resource. The plan of a destroy has only Prior.
type Plan[P any] struct {
	Prior, Config Values
	Pass          Pass
	// MayBeReplaced is set if -replace names this resource, or another of its type.
	MayBeReplaced bool
	// Private goes to the apply. That of a create goes to the delete before it too.
	Private *P

	planned  map[string]cty.Value
	replaced []string
}

// Creating reports whether there is no prior state.
func (p *Plan[P]) Creating() bool { return p.Prior.IsNull() }

// Planned returns the planned values: the configuration with its defaults.
func (p *Plan[P]) Planned() Values { return Values{cty.ObjectVal(p.planned)} }

// Changed reports whether any of the attributes differs from state, or may.
func (p *Plan[P]) Changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !Equivalent(p.Prior.Attr(name), p.planned[name]) })
}

// Empty reports whether nothing differs from state.
func (p *Plan[P]) Empty() bool { return !p.Creating() && Equivalent(p.Prior.Value, p.Planned().Value) }

// Set plans a string, or a map or list of strings. An empty one and null are not told apart.
func (p *Plan[P]) Set(name string, value any) {
	planned, err := gocty.ToCtyValue(value, p.Prior.Attr(name).Type())
	if err != nil {
		panic(fmt.Sprintf("sdkx: %s cannot be a %T", name, value))
	}
	if planned.IsNull() && planned.Type().IsMapType() {
		planned = cty.MapValEmpty(cty.String)
	} else if planned.IsNull() && planned.Type().IsListType() {
		planned = cty.ListValEmpty(cty.String)
	}
	if !Equivalent(p.planned[name], planned) {
		p.planned[name] = planned
	}
}

// Keep plans an attribute as it is in state, or null for a new resource.
func (p *Plan[P]) Keep(name string) { p.planned[name] = p.Prior.Attr(name) }

// Unknown leaves attributes to the apply.
func (p *Plan[P]) Unknown(names ...string) {
	for _, name := range names {
		p.planned[name] = cty.UnknownVal(p.Prior.Attr(name).Type())
	}
}

// UnknownEntries leaves some entries of a planned map to the apply.
func (p *Plan[P]) UnknownEntries(name string, keys ...string) {
	if len(keys) == 0 {
		return
	}
	entries := p.planned[name].AsValueMap()
	for _, key := range keys {
		entries[key] = cty.UnknownVal(cty.String)
	}
	p.planned[name] = cty.MapVal(entries)
}

// Replace blames a replacement on those of the attributes that have changed.
func (p *Plan[P]) Replace(names ...string) { p.replaced = append(p.replaced, names...) }

// asInState reports whether every argument is, or defaults to, what state has.
func (p *Plan[P]) asInState(fields map[string]*schema.Schema) bool {
	for name, attribute := range fields {
		value := p.Config.Attr(name)
		if value.IsNull() && attribute.Default != nil {
			value, _ = gocty.ToCtyValue(attribute.Default, value.Type()) // the SDK has checked that it fits
		}
		if !attribute.Computed && !attribute.WriteOnly && !Equivalent(value, p.Prior.Attr(name)) {
			return false
		}
	}
	return !p.Creating()
}

// PlanResourceChange runs the SDK's plan, and then the resource's own.
func (s *Server[M, P]) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	ctx, leave := s.traffic.enter(diagnostics.Start(ctx), false)
	defer leave()
	resource := s.resources[req.TypeName]
	prior, priorErr := s.decode(req.TypeName, req.PriorState)
	destroying, err := req.ProposedNewState.IsNull()
	if err = errors.Join(priorErr, err); err != nil {
		return nil, err
	}
	p := &Plan[P]{Prior: prior, Pass: s.traffic.passOf(prior, req.PriorPrivate), MayBeReplaced: cli().replaces(req.TypeName)}
	if p.Private, err = ReadPrivate[P](req.PriorPrivate); err != nil {
		return &tfprotov5.PlanResourceChangeResponse{Diagnostics: ProtocolDiagnostics(ctx, err)}, nil
	}
	switch {
	case destroying:
		resp := &tfprotov5.PlanResourceChangeResponse{PlannedState: req.ProposedNewState}
		if resource.PlanDestroy != nil && s.provider.Meta() != nil {
			resp.Diagnostics = ProtocolDiagnostics(ctx, resource.PlanDestroy(ctx, s.Meta(), p))
		}
		resp.PlannedPrivate, err = storePrivate(req.PriorPrivate, p.Private)
		return resp, err
	case resource.Plan == nil:
		return s.GRPCProviderServer.PlanResourceChange(ctx, req)
	}
	resp, err := s.startPlan(ctx, req, p)
	if err != nil || p.planned == nil {
		return resp, err
	}
	resp.Diagnostics = append(resp.Diagnostics, ProtocolDiagnostics(ctx, resource.Plan(ctx, s.Meta(), p))...)
	if p.Empty() {
		resp.PlannedState, resp.PlannedPrivate, resp.PlannedIdentity = req.PriorState, req.PriorPrivate, req.PriorIdentity
		return resp, nil
	}
	for _, name := range p.replaced {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	if resp.PlannedPrivate, err = storePrivate(resp.PlannedPrivate, p.Private); err == nil {
		resp.PlannedState, err = s.encode(req.TypeName, p.Planned().Value)
	}
	return resp, err
}

// startPlan has the SDK plan the arguments, unless none has changed. It leaves
// p.planned nil if there is nothing to add to the response.
func (s *Server[M, P]) startPlan(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest, p *Plan[P]) (_ *tfprotov5.PlanResourceChangeResponse, err error) {
	if p.Config, err = s.decode(req.TypeName, req.Config); err != nil {
		return nil, err
	}
	fields, planned := s.resources[req.TypeName].Schema, p.Prior
	resp := &tfprotov5.PlanResourceChangeResponse{PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, UnsafeToUseLegacyTypeSystem: true}
	if s.Deferring(s.Meta()) || !p.asInState(fields) {
		if resp, err = s.planInSDK(ctx, *req, p.Config); err != nil || resp.PlannedState == nil || resp.Deferred != nil {
			return resp, err
		}
		if planned, err = s.decode(req.TypeName, resp.PlannedState); err != nil || planned.IsNull() {
			return resp, err
		}
	}
	p.planned = planned.AsValueMap()
	p.planned["timeouts"] = p.Config.Attr("timeouts")
	for name, attribute := range fields {
		if attribute.Computed && !p.Creating() {
			p.Keep(name)
		}
	}
	return resp, nil
}

// planInSDK hides unknown timeouts from the SDK, which would try to parse them.
func (s *Server[M, P]) planInSDK(ctx context.Context, req tfprotov5.PlanResourceChangeRequest, config Values) (*tfprotov5.PlanResourceChangeResponse, error) {
	if !config.Known("timeouts") {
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
