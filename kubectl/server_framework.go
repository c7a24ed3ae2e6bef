package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// frameworkServer serves what the SDK cannot: the ephemeral and list resources
// and the functions. It leaves the provider's block to the SDK and shares its meta,
// so there is one schema, one connection and one token bucket.
type frameworkServer struct{ listingServer }

type listingServer = tfprotov5.ProviderServerWithListResource //nolint:staticcheck // The mux looks for these methods, which ProviderServer still lacks.

func newFrameworkServer(current func() *providerMeta) tfprotov5.ProviderServer {
	return frameworkServer{providerserver.NewProtocol5(frameworkProvider{current})().(listingServer)}
}

func (s frameworkServer) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.listingServer.GetProviderSchema(ctx, req)
	if resp != nil {
		resp.Provider = nil
	}
	return resp, err
}

func (frameworkServer) PrepareProviderConfig(context.Context, *tfprotov5.PrepareProviderConfigRequest) (*tfprotov5.PrepareProviderConfigResponse, error) {
	return &tfprotov5.PrepareProviderConfigResponse{}, nil
}

func (frameworkServer) ConfigureProvider(context.Context, *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	return &tfprotov5.ConfigureProviderResponse{}, nil
}

type frameworkProvider struct{ meta func() *providerMeta }

func (frameworkProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "kubectl"
}

func (frameworkProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (frameworkProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (frameworkProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (frameworkProvider) Resources(context.Context) []func() resource.Resource { return nil }

func (p frameworkProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return ephemeralManifest(p) }}
}

func (p frameworkProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{func() list.ListResource { return listManifest(p) }}
}

func (frameworkProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		func() function.Function { return splitDocuments{} },
		func() function.Function { return decodeDocuments{} },
		func() function.Function { return kustomizeFunction{} },
	}
}
