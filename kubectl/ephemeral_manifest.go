package kubectl

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	frameworkdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	framework "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// ephemeralManifest is the kubectl_manifest data source, without state.
type ephemeralManifest struct{ meta func() *providerMeta }

func (ephemeralManifest) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = manifestType
}

func (ephemeralManifest) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	object := toFramework(lookupSchema())
	object.Blocks["timeouts"] = framework.SingleNestedBlock{Description: timeoutsDescription, Attributes: map[string]framework.Attribute{
		"open": framework.StringAttribute{Optional: true, Description: describeTimeout("open", defaultReadTimeout)},
	}}
	resp.Schema = framework.Schema{
		Description: "Reads one object without storing it in a plan or in state.",
		Attributes:  object.Attributes, Blocks: object.Blocks,
	}
}

// toFramework translates strings, maps of strings and blocks.
func toFramework(fields schemaMap) framework.NestedBlockObject {
	object := framework.NestedBlockObject{Attributes: map[string]framework.Attribute{}, Blocks: map[string]framework.Block{}}
	for name, s := range fields {
		switch nested, isBlock := s.Elem.(*schema.Resource); {
		case isBlock:
			object.Blocks[name] = framework.ListNestedBlock{Description: s.Description, NestedObject: toFramework(nested.Schema)}
		case s.Type == schema.TypeMap:
			object.Attributes[name] = framework.MapAttribute{ElementType: types.StringType, Optional: s.Optional, Computed: s.Computed, Description: s.Description}
		default:
			object.Attributes[name] = framework.StringAttribute{Required: s.Required, Optional: s.Optional, Computed: s.Computed, Description: s.Description}
		}
	}
	return object
}

// fromFramework lets the SDK side's readers read a framework configuration.
func fromFramework(config tftypes.Value) (lookupArgs, error) {
	var configType cty.Type
	typeText, err := config.Type().MarshalJSON() //nolint:staticcheck // There is no other way to a type's wire form.
	if err == nil {
		err = configType.UnmarshalJSON(typeText)
	}
	if err != nil {
		return lookupArgs{}, err
	}
	encoded, err := tfprotov5.NewDynamicValue(config.Type(), config)
	if err != nil {
		return lookupArgs{}, err
	}
	value, err := msgpack.Unmarshal(encoded.MsgPack, configType)
	if err != nil {
		return lookupArgs{}, err
	}
	return sdkx.Decode[lookupArgs](sdkx.Values{Value: value}), nil
}

func frameworkDiagnostics(ctx context.Context, err error) (all frameworkdiag.Diagnostics) {
	for _, d := range sdkx.Diagnostics(ctx, err) {
		if d.Severity == diag.Error {
			all.AddError(d.Summary, d.Detail)
		} else {
			all.AddWarning(d.Summary, d.Detail)
		}
	}
	return all
}

func (ephemeralManifest) ValidateConfig(ctx context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse) {
	args, err := fromFramework(req.Config.Raw)
	if err == nil {
		err = args.validate()
	}
	resp.Diagnostics = frameworkDiagnostics(ctx, err)
}

func (e ephemeralManifest) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	ctx = diagnostics.Start(ctx)
	s := e.meta()
	found := sdkx.Attributes{"uid": types.StringUnknown(), "yaml": types.StringUnknown(), "json": types.StringUnknown(), "results": types.MapUnknown(types.StringType)}
	args, err := fromFramework(req.Config.Raw)
	switch {
	case err == nil && s.connectable():
		found, err = lookUp(ctx, s, args, "open")
	case req.ClientCapabilities.DeferralAllowed:
		resp.Deferred = &ephemeral.Deferred{Reason: ephemeral.DeferredReasonProviderConfigUnknown}
	default:
		diagnostics.Warn(ctx, "Not read: the cluster is not known yet",
			"%s is unknown until apply. OpenTofu refuses that: there, add depends_on for the resource that creates the cluster.", args.ref())
	}
	resp.Diagnostics = frameworkDiagnostics(ctx, err)
	for name, value := range found {
		resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root(name), value)...)
	}
}
