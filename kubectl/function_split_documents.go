package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

type splitDocuments struct{}

func (splitDocuments) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "split_documents"
}

func (splitDocuments) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Split a text into a map of Kubernetes documents",
		Description: "Returns each document as YAML, for `for_each`. A key is the object's identity without its API version, such as `Deployment.apps/shop/web` or `Namespace/shop`. " +
			"Unlike a data source's, the result is known at plan even in a module with `depends_on`.",
		Parameters: textParameter,
		Return:     function.MapReturn{ElementType: types.StringType},
	}
}

func (splitDocuments) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	runOnDocuments(ctx, req, resp, func(documents []manifest.Document) (any, error) {
		for _, document := range documents {
			if err := document.Object.Validate(); err != nil {
				return nil, problem.About(document.Where(), err)
			}
		}
		return rendered(documents, manifest.Object.Key)
	})
}

var textParameter = []function.Parameter{function.StringParameter{Name: "text", Description: "Any number of YAML or JSON documents."}}

func runOnDocuments(ctx context.Context, req function.RunRequest, resp *function.RunResponse, run func([]manifest.Document) (any, error)) {
	var text string
	if resp.Error = req.Arguments.Get(ctx, &text); resp.Error != nil {
		return
	}
	var result any
	stream, err := manifest.Parse("text", text)
	if err == nil {
		result, err = run(stream.Documents)
	}
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, result)
}
