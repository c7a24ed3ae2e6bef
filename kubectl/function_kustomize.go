package kubectl

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
)

type kustomizeFunction struct{}

func (kustomizeFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "kustomize"
}

func (kustomizeFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Apply a kustomization to a text",
		Description: "Returns the documents as YAML, in their order, after kustomize has changed them in memory. " +
			"A patch that matches nothing is skipped. Terraform lets no function warn, so only the log says so; the `kustomization` argument of `kubectl_bundle` gives a warning.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "text", Description: "Any number of YAML or JSON documents."},
			function.StringParameter{Name: "kustomization", Description: "The text of a `kustomization.yaml`, without `resources`. It may refer to no file or URL, so write patches inline."},
		},
		Return: function.StringReturn{},
	}
}

func (kustomizeFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text, kustomization string
	if resp.Error = req.Arguments.Get(ctx, &text, &kustomization); resp.Error != nil {
		return
	}
	out, warnings, err := render.Overlay(ctx, text, kustomization)
	if err != nil {
		resp.Error = function.NewFuncError(problem.Text(err))
		return
	}
	for _, warning := range warnings {
		log.Print("[WARN] ", warning)
	}
	resp.Error = resp.Result.Set(ctx, out)
}
