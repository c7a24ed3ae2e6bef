package kubectl

import (
	"context"
	"math/big"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

type decodeDocuments struct{}

func (decodeDocuments) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "decode_documents"
}

func (decodeDocuments) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:     "Decode a text into a list of Kubernetes objects",
		Description: "Returns the documents as objects, in order, read as kubectl reads them. Empty documents are skipped and Lists are expanded.",
		Parameters:  textParameter,
		Return:      function.DynamicReturn{},
	}
}

func (decodeDocuments) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	runOnDocuments(ctx, req, resp, func(documents []manifest.Document) (any, error) {
		objects := make([]any, len(documents))
		for i, document := range documents {
			objects[i] = map[string]any(document.Object)
		}
		value, _ := toTerraform(objects)
		return types.DynamicValue(value), nil
	})
}

// toTerraform converts decoded JSON, into objects and tuples as jsondecode does.
func toTerraform(value any) (attr.Value, attr.Type) {
	switch value := value.(type) {
	case map[string]any:
		fields, fieldTypes := map[string]attr.Value{}, map[string]attr.Type{}
		for name, field := range value {
			fields[name], fieldTypes[name] = toTerraform(field)
		}
		return types.ObjectValueMust(fieldTypes, fields), types.ObjectType{AttrTypes: fieldTypes}
	case []any:
		elements, elementTypes := make([]attr.Value, len(value)), make([]attr.Type, len(value))
		for i, element := range value {
			elements[i], elementTypes[i] = toTerraform(element)
		}
		return types.TupleValueMust(elementTypes, elements), types.TupleType{ElemTypes: elementTypes}
	case string:
		return types.StringValue(value), types.StringType
	case bool:
		return types.BoolValue(value), types.BoolType
	case int64, float64:
		// Through its text, so that 0.1 is the number that Terraform calls 0.1.
		number, _, _ := big.ParseFloat(manifest.Text(value), 10, 512, big.ToNearestEven)
		return types.NumberValue(number), types.NumberType
	}
	return types.StringNull(), types.StringType
}
