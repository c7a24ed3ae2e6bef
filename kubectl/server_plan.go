package kubectl

import (
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/notes"
)

// planners finish the SDK's plan of each resource type. They stand in for
// CustomizeDiff, which cannot warn, plan an empty string or see a change of
// timeouts, and which copies the whole schema for every resource.
var planners = map[string]func(context.Context, *session, *plan) error{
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

func (s *sdkServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	resp, err := s.GRPCProviderServer.PlanResourceChange(ctx, req)
	planner := planners[req.TypeName]
	if err != nil || planner == nil || resp.PlannedState == nil || resp.Deferred != nil {
		return resp, err
	}
	stateType := s.types[req.TypeName]()
	var decoded [3]cty.Value
	for i, value := range []*tfprotov5.DynamicValue{resp.PlannedState, req.PriorState, req.Config} {
		if decoded[i], err = msgpack.Unmarshal(value.MsgPack, stateType); err != nil || decoded[0].IsNull() {
			return resp, err // a destroy needs no more
		}
	}
	p := &plan{planned: decoded[0].AsValueMap(), prior: values{decoded[1]}, config: values{decoded[2]}}
	ctx, p.memo = withMemo(notes.Start(ctx), req.PriorPrivate)
	p.planned["timeouts"] = p.config.attr("timeouts")
	for name, attribute := range s.provider.ResourcesMap[req.TypeName].Schema {
		if attribute.Computed && !p.creating() {
			p.planned[name] = p.prior.attr(name)
		}
	}
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(ctx, planner(ctx, s.session(), p))...)
	planned := cty.ObjectVal(p.planned)
	if !p.creating() && equivalent(p.prior.Value, planned) {
		resp.PlannedState, resp.PlannedPrivate, resp.PlannedIdentity = req.PriorState, req.PriorPrivate, req.PriorIdentity
		return resp, nil
	}
	for _, name := range p.replaced {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	resp.PlannedPrivate, resp.PlannedState = p.memo.storeIn(resp.PlannedPrivate), &tfprotov5.DynamicValue{}
	resp.PlannedState.MsgPack, err = msgpack.Marshal(planned, stateType)
	return resp, err
}
