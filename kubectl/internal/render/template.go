package render

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Template renders text as a Terraform template. Errors name path and a line.
func Template(path, text string, vars map[string]string) (string, error) {
	values := make(map[string]cty.Value, len(vars))
	for name, value := range vars {
		values[name] = cty.StringVal(value)
	}
	value, err := evaluate(path, text, values, functions())
	if err != nil {
		return "", problem.Advise(err, "Define the variable in vars, write $${ or %%%%{ for a literal ${ or %%{, or set disable_template = true if the file is not a template.")
	}
	if value, err = convert.Convert(value, cty.String); err != nil || value.IsNull() {
		return "", fmt.Errorf("%s, line 1: the template does not give text: wrap it in yamlencode(), or set disable_template = true", path)
	}
	return value.AsString(), nil
}

func evaluate(path, text string, vars map[string]cty.Value, functions map[string]function.Function) (cty.Value, error) {
	expression, diagnostics := hclsyntax.ParseTemplate([]byte(text), path, hcl.InitialPos)
	var value cty.Value
	if !diagnostics.HasErrors() {
		value, diagnostics = expression.Value(&hcl.EvalContext{Variables: vars, Functions: functions})
	}
	if first, failed := errors.AsType[*hcl.Diagnostic](errors.Join(diagnostics.Errs()...)); failed {
		line := 1
		if first.Subject != nil {
			line = first.Subject.Start.Line
		}
		return value, fmt.Errorf("%s, line %d: %s: %s", path, line, first.Summary, first.Detail)
	}
	return value, nil
}

// templateFile may call every function but itself, so that it cannot recurse.
func templateFile(functions map[string]function.Function) function.Function {
	return dynamic([]function.Parameter{{Name: "path", Type: cty.String}, anyParam("vars")}, nil, func(args []cty.Value) (cty.Value, error) {
		if t := args[1].Type(); !t.IsMapType() && !t.IsObjectType() {
			return cty.NilVal, errors.New("vars must be a map")
		}
		text, err := functions["file"].Call(args[:1])
		if err != nil {
			return cty.NilVal, err
		}
		vars := map[string]cty.Value{}
		for name, value := range args[1].Elements() {
			vars[name.AsString()] = value
		}
		return evaluate(args[0].AsString(), text.AsString(), vars, functions)
	})
}
