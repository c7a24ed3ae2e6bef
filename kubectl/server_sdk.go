package kubectl

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// sdkServer adds to the SDK's server what a schema.Resource has no place for:
// private state, plans that can warn, and moves from other providers.
type sdkServer struct {
	*schema.GRPCProviderServer
	provider *schema.Provider
	types    map[string]func() cty.Type
}

func newSDKServer(version string) *sdkServer {
	provider := newProvider(version)
	s := &sdkServer{schema.NewGRPCProviderServer(provider), provider, map[string]func() cty.Type{}}
	for name, resource := range provider.ResourcesMap {
		s.types[name] = sync.OnceValue(func() cty.Type { return resource.CoreConfigSchema().ImpliedType() })
	}
	return s
}

// meta returns nil until the provider is configured.
func (s *sdkServer) meta() *providerMeta {
	current, _ := s.provider.Meta().(*providerMeta)
	return current
}

// decode reads a resource's configuration, plan or state off the wire.
func (s *sdkServer) decode(typeName string, message *tfprotov5.DynamicValue) (values, error) {
	value, err := msgpack.Unmarshal(message.MsgPack, s.types[typeName]())
	return values{value}, err
}

func (s *sdkServer) encode(typeName string, value cty.Value) (*tfprotov5.DynamicValue, error) {
	packed, err := msgpack.Marshal(value, s.types[typeName]())
	return &tfprotov5.DynamicValue{MsgPack: packed}, err
}

// GetMetadata asks the mux for destroy plans, which the SDK does not take.
func (s *sdkServer) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.GRPCProviderServer.GetMetadata(ctx, req)
	if err == nil {
		resp.ServerCapabilities.PlanDestroy = true
	}
	return resp, err
}

// GetProviderSchema does the same, and describes the timeouts, which the SDK leaves blank.
func (s *sdkServer) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.GRPCProviderServer.GetProviderSchema(ctx, req)
	if err != nil {
		return nil, err
	}
	resp.ServerCapabilities.PlanDestroy = true
	describe := func(schemas map[string]*tfprotov5.Schema, fallback time.Duration) {
		for _, described := range schemas {
			for _, block := range described.Block.BlockTypes {
				if block.TypeName != "timeouts" {
					continue
				}
				block.Block.Description = timeoutsDescription
				for _, attribute := range block.Block.Attributes {
					attribute.Description = describeTimeout(attribute.Name, fallback)
				}
			}
		}
	}
	describe(resp.ResourceSchemas, defaultTimeout)
	describe(resp.DataSourceSchemas, defaultReadTimeout)
	return resp, nil
}

// ValidateDataSourceConfig does for data sources what validateResource does for resources.
func (s *sdkServer) ValidateDataSourceConfig(ctx context.Context, req *tfprotov5.ValidateDataSourceConfigRequest) (*tfprotov5.ValidateDataSourceConfigResponse, error) {
	resp, err := s.GRPCProviderServer.ValidateDataSourceConfig(ctx, req)
	if err != nil || req.TypeName != manifestType {
		return resp, err
	}
	config, err := msgpack.Unmarshal(req.Config.MsgPack, s.provider.DataSourcesMap[req.TypeName].CoreConfigSchema().ImpliedType())
	if err == nil {
		err = values{config}.validate()
	}
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(ctx, err)...)
	return resp, nil
}

func (s *sdkServer) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	ctx, m := withMemo(ctx, req.Private)
	resp, err := s.GRPCProviderServer.ReadResource(ctx, req)
	if err == nil {
		resp.Private = m.storeIn(resp.Private)
	}
	return resp, err
}

func (s *sdkServer) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	ctx, m := withMemo(ctx, req.PlannedPrivate)
	resp, err := s.GRPCProviderServer.ApplyResourceChange(ctx, req)
	if err == nil {
		m.StateOnly = false
		// Without the SDK's copy of the timeouts: we do not read it, and Terraform
		// writes out the whole state again after each resource.
		resp.Private = m.storeIn(nil)
	}
	return resp, err
}

func (s *sdkServer) ImportResourceState(ctx context.Context, req *tfprotov5.ImportResourceStateRequest) (*tfprotov5.ImportResourceStateResponse, error) {
	resp, err := s.GRPCProviderServer.ImportResourceState(ctx, req)
	if err == nil {
		for _, imported := range resp.ImportedResources {
			imported.Private = (&memo{Origin: originImport}).storeIn(imported.Private)
		}
	}
	return resp, err
}
