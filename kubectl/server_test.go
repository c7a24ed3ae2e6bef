package kubectl_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-mux/tf5muxserver"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl"
)

// No released CLI allows deferral, so this test speaks the protocol itself.
func TestMuxedServerDefersWhileTheHostIsUnknown(t *testing.T) {
	e := &env{T: t}
	mux, err := tf5muxserver.NewMuxServer(t.Context(), kubectl.NewServer("test"))
	e.must(err)
	server := mux.ProviderServer()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov5.GetProviderSchemaRequest{})
	e.must(err)
	encode := func(schema *tfprotov5.Schema, name string, value any) *tfprotov5.DynamicValue {
		fields := map[string]tftypes.Value{}
		for name, fieldType := range schema.ValueType().(tftypes.Object).AttributeTypes {
			fields[name] = tftypes.NewValue(fieldType, nil)
		}
		fields[name] = tftypes.NewValue(tftypes.String, value)
		encoded, err := tfprotov5.NewDynamicValue(schema.ValueType(), tftypes.NewValue(schema.ValueType(), fields))
		e.must(err)
		return &encoded
	}
	_, err = server.ConfigureProvider(t.Context(), &tfprotov5.ConfigureProviderRequest{
		Config: encode(schemas.Provider, "host", tftypes.UnknownValue), ClientCapabilities: &tfprotov5.ConfigureProviderClientCapabilities{DeferralAllowed: true},
	})
	e.must(err)
	value := encode(schemas.ResourceSchemas["kubectl_manifest"], "yaml_body", "{}")
	read, err := server.ReadResource(t.Context(), &tfprotov5.ReadResourceRequest{TypeName: "kubectl_manifest", CurrentState: value})
	e.must(err)
	planned, err := server.PlanResourceChange(t.Context(), &tfprotov5.PlanResourceChangeRequest{TypeName: "kubectl_manifest", PriorState: value, Config: value, ProposedNewState: value})
	e.must(err)
	opened, err := server.OpenEphemeralResource(t.Context(), &tfprotov5.OpenEphemeralResourceRequest{
		TypeName: "kubectl_manifest", Config: encode(schemas.EphemeralResourceSchemas["kubectl_manifest"], "name", "a"),
		ClientCapabilities: &tfprotov5.OpenEphemeralResourceClientCapabilities{DeferralAllowed: true},
	})
	e.must(err)
	e.equal([]bool{read.Deferred != nil, planned.Deferred != nil, opened.Deferred != nil}, "[true,true,true]")
}
