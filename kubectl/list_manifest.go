package kubectl

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/list"
	framework "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// listManifest finds objects for `terraform query`. It asks only for their metadata
// and passes on only their names, since it cannot know which values are secret.
type listManifest struct{ meta func() *providerMeta }

type listArgs struct {
	APIVersion    types.String `tfsdk:"api_version"`
	Kind          types.String `tfsdk:"kind"`
	Namespace     types.String `tfsdk:"namespace"`
	LabelSelector types.String `tfsdk:"label_selector"`
}

func (listManifest) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = manifestType
}

func (listManifest) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = framework.Schema{
		Description: "Finds the objects of one kind, for `terraform query` to write their import blocks. It reports their names, and none of their content.",
		Attributes: map[string]framework.Attribute{
			"api_version":    framework.StringAttribute{Required: true, Description: "The objects' `apiVersion`."},
			"kind":           framework.StringAttribute{Required: true, Description: "Their `kind`."},
			"namespace":      framework.StringAttribute{Optional: true, Description: "Their namespace, if the kind has one. Defaults to all namespaces."},
			"label_selector": framework.StringAttribute{Optional: true, Description: "Only objects with these labels, written as for `kubectl -l`."},
		},
	}
}

// RawV5Schemas describes the resource, which is the SDK's.
func (listManifest) RawV5Schemas(ctx context.Context, _ list.RawV5SchemaRequest, resp *list.RawV5SchemaResponse) {
	listed := resourceManifest()
	resp.ProtoV5Schema, resp.ProtoV5IdentitySchema = listed.ProtoSchema(ctx)(), listed.ProtoIdentitySchema(ctx)()
}

func (l listManifest) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	ctx = diagnostics.Start(ctx)
	var args listArgs
	if diags := req.Config.Get(ctx, &args); diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	found, err := l.find(ctx, args, int(req.Limit))
	stream.Results = func(push func(list.ListResult) bool) {
		// First, since Terraform stops reading at the limit.
		if diags := frameworkDiagnostics(ctx, err); diags != nil && !push(list.ListResult{Diagnostics: diags}) {
			return
		}
		for _, ref := range found {
			if !push(listResult(ctx, req, ref)) {
				return
			}
		}
	}
}

func (l listManifest) find(ctx context.Context, args listArgs, limit int) ([]manifest.Ref, error) {
	kind := manifest.Ref{APIVersion: args.APIVersion.ValueString(), Kind: args.Kind.ValueString(), Namespace: args.Namespace.ValueString()}
	_, selectorErr := labels.Parse(args.LabelSelector.ValueString())
	if err := errors.Join(kind.ValidateKind(), problem.About("label_selector", selectorErr)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, defaultReadTimeout)
	defer cancel()
	found, err := l.meta().Client.Names(ctx, kind, args.LabelSelector.ValueString(), limit+1)
	if err != nil {
		return nil, problem.About("the objects of the kind "+kind.Kind, apply.Advise(err))
	}
	if len(found) > limit {
		diagnostics.Warn(ctx, "The list is cut short", "More than %d objects of the kind %s match. Raise limit in the list block, or narrow its config.", limit, kind.Kind)
	}
	return found[:min(len(found), limit)], nil
}

func listResult(ctx context.Context, req list.ListRequest, ref manifest.Ref) list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = ref.Key()
	for name, value := range refAttributes(ref) {
		result.Diagnostics.Append(result.Identity.SetAttribute(ctx, path.Root(name), value)...)
		result.Diagnostics.Append(result.Resource.SetAttribute(ctx, path.Root(name), value)...)
	}
	result.Diagnostics.Append(result.Resource.SetAttribute(ctx, path.Root("id"), ref.ID())...)
	return result
}
