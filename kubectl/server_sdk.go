package kubectl

import (
	"context"
	"time"

	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// sdkServer serves the resources and the data sources.
type sdkServer struct {
	*sdkx.Server[*providerMeta, privateState]
	provider *schema.Provider
}

func newSDKServer(version string) sdkServer {
	provider := newProvider(version)
	server := sdkx.NewServer(provider, resourceTypes())
	server.Deferring = func(s *providerMeta) bool { return !s.connectable() }
	return sdkServer{server, provider}
}

// GetProviderSchema describes the timeouts, which the SDK leaves blank.
func (s sdkServer) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.Server.GetProviderSchema(ctx, req)
	if err != nil {
		return nil, err
	}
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

// ValidateDataSourceConfig checks the kubectl_manifest data source, for which the SDK has no hook.
func (s sdkServer) ValidateDataSourceConfig(ctx context.Context, req *tfprotov5.ValidateDataSourceConfigRequest) (*tfprotov5.ValidateDataSourceConfigResponse, error) {
	resp, err := s.Server.ValidateDataSourceConfig(ctx, req)
	if err != nil || req.TypeName != manifestType {
		return resp, err
	}
	config, err := msgpack.Unmarshal(req.Config.MsgPack, s.provider.DataSourcesMap[req.TypeName].CoreConfigSchema().ImpliedType())
	if err == nil {
		err = sdkx.Decode[lookupArgs](sdkx.Values{Value: config}).validate()
	}
	resp.Diagnostics = append(resp.Diagnostics, sdkx.ProtocolDiagnostics(ctx, err)...)
	return resp, nil
}
