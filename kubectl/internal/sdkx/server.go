// Package sdkx adds to the SDK's server what a schema.Resource has no place for:
// private state, plans that can warn, plans of a destroy, defaults in old state,
// and moves. It knows nothing of Kubernetes.
package sdkx

import (
	"context"
	"sync"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
)

// Resource is a resource type. M is the configured provider, and P the private state.
type Resource[M, P any] struct {
	*schema.Resource
	// Plan finishes the SDK's plan. It stands in for CustomizeDiff, which cannot warn,
	// plan an empty string or see a change of timeouts.
	Plan func(context.Context, M, *Plan[P]) error
	// PlanDestroy can warn, refuse, and leave private state for the delete.
	PlanDestroy func(context.Context, M, *Plan[P]) error
	// Complete adds to state that lacks some attributes, after their defaults.
	Complete func(state map[string]any)
	// Move turns another provider's or another type's state into this one's. It returns
	// nil state for a source that it does not know.
	Move func(Source) (state []byte, version int64, private P, err error)
}

// Server is a protocol 5 server of resources and data sources.
type Server[M, P any] struct {
	*schema.GRPCProviderServer
	provider  *schema.Provider
	resources map[string]Resource[M, P]
	types     map[string]func() cty.Type
	traffic   *traffic
	// Deferring reports whether the provider would have the SDK defer a plan.
	Deferring func(M) bool
}

// NewServer adds the resources to a provider, and serves it.
func NewServer[M, P any](provider *schema.Provider, resources map[string]Resource[M, P]) *Server[M, P] {
	s := &Server[M, P]{provider: provider, resources: resources, types: map[string]func() cty.Type{}, traffic: newTraffic()}
	provider.ResourcesMap = map[string]*schema.Resource{}
	for name, resource := range resources {
		provider.ResourcesMap[name] = resource.Resource
		s.types[name] = sync.OnceValue(func() cty.Type { return resource.CoreConfigSchema().ImpliedType() })
	}
	s.GRPCProviderServer = schema.NewGRPCProviderServer(provider)
	return s
}

// Meta returns the zero M until the provider is configured.
func (s *Server[M, P]) Meta() M {
	meta, _ := s.provider.Meta().(M)
	return meta
}

// decode reads a resource's configuration, plan or state off the wire.
func (s *Server[M, P]) decode(typeName string, message *tfprotov5.DynamicValue) (Values, error) {
	value, err := msgpack.Unmarshal(message.MsgPack, s.types[typeName]())
	return Values{value}, err
}

func (s *Server[M, P]) encode(typeName string, value cty.Value) (*tfprotov5.DynamicValue, error) {
	packed, err := msgpack.Marshal(value, s.types[typeName]())
	return &tfprotov5.DynamicValue{MsgPack: packed}, err
}

// GetMetadata asks the mux for destroy plans, which the SDK does not take.
func (s *Server[M, P]) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.GRPCProviderServer.GetMetadata(ctx, req)
	if err == nil {
		resp.ServerCapabilities.PlanDestroy = true
	}
	return resp, err
}

// GetProviderSchema does the same.
func (s *Server[M, P]) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.GRPCProviderServer.GetProviderSchema(ctx, req)
	if err == nil {
		resp.ServerCapabilities.PlanDestroy = true
	}
	return resp, err
}

// ReadResource lets a read change the private state.
func (s *Server[M, P]) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	ctx, leave := s.traffic.enter(ctx, true)
	defer leave()
	ctx, private, err := withPrivate[P](ctx, req.Private)
	if err != nil {
		return &tfprotov5.ReadResourceResponse{NewState: req.CurrentState, Diagnostics: ProtocolDiagnostics(ctx, err)}, nil
	}
	resp, err := s.GRPCProviderServer.ReadResource(ctx, req)
	if err == nil {
		resp.Private, err = storePrivate(resp.Private, private)
	}
	return resp, err
}

// ApplyResourceChange hands the planned private state to a create, update or delete.
func (s *Server[M, P]) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	ctx, private, err := withPrivate[P](ctx, req.PlannedPrivate)
	if err != nil {
		return &tfprotov5.ApplyResourceChangeResponse{NewState: req.PriorState, Private: req.PlannedPrivate, Diagnostics: ProtocolDiagnostics(ctx, err)}, nil
	}
	resp, err := s.GRPCProviderServer.ApplyResourceChange(ctx, req)
	if err == nil {
		// Without the SDK's copy of the timeouts: we do not read it, and Terraform
		// writes out the whole state again after each resource.
		resp.Private, err = storePrivate(nil, private)
	}
	return resp, err
}

// GenerateResourceConfig leaves out id. The SDK means to, but looks for it in a
// schema that lacks it, and then refuses the configuration that it has written.
func (s *Server[M, P]) GenerateResourceConfig(ctx context.Context, req *tfprotov5.GenerateResourceConfigRequest) (*tfprotov5.GenerateResourceConfigResponse, error) {
	resp, err := s.GRPCProviderServer.GenerateResourceConfig(ctx, req)
	if err != nil || resp.Config == nil {
		return resp, err
	}
	config, err := s.decode(req.TypeName, resp.Config)
	if err != nil {
		return nil, err
	}
	arguments := config.AsValueMap()
	arguments["id"] = cty.NullVal(cty.String)
	resp.Config, err = s.encode(req.TypeName, cty.ObjectVal(arguments))
	return resp, err
}

// ImportResourceState lets an import set the private state, and warn.
func (s *Server[M, P]) ImportResourceState(ctx context.Context, req *tfprotov5.ImportResourceStateRequest) (*tfprotov5.ImportResourceStateResponse, error) {
	var failure error
	ctx, private, _ := withPrivate[P](context.WithValue(diagnostics.Start(ctx), importFailureKey{}, &failure), nil)
	resp, err := s.GRPCProviderServer.ImportResourceState(ctx, req)
	if err != nil {
		return nil, err
	}
	if failure != nil { // the SDK has made one string of it
		resp.Diagnostics = nil
	}
	resp.Diagnostics = append(resp.Diagnostics, ProtocolDiagnostics(ctx, failure)...)
	for _, imported := range resp.ImportedResources {
		if imported.Private, err = storePrivate(imported.Private, private); err != nil {
			return nil, err
		}
	}
	return resp, nil
}
