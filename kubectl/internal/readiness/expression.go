package readiness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	// maxCost is what the API server allows one validation rule of a CRD.
	maxCost       = 1_000_000
	maxExpression = 10_000 // characters
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Sets(), ext.Encoders(),
		cel.ParserExpressionSizeLimit(maxExpression),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

// expression is a Check written in CEL.
type expression struct {
	text    string
	program cel.Program
	reads   reads
}

// NewExpression compiles a CEL expression whose variables are the top-level
// fields of an object.
func NewExpression(text string) (Check, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, mistake(issues)
	}
	e := &expression{text: strings.Join(strings.Fields(text), " "), reads: readsOf(parsed.NativeRep())}
	// The kind may not exist yet, so any name may be one of its fields.
	var variables []cel.EnvOption
	for name := range e.reads.variables {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	if env, err = env.Extend(variables...); err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, mistake(issues)
	}
	if result := checked.OutputType(); result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
		return nil, problem.New("the expression "+notBoolean(result), expressionAdvice)
	}
	if e.program, err = env.Program(checked, cel.CostLimit(maxCost)); err != nil {
		return nil, problem.New("the expression is invalid: "+err.Error(), expressionAdvice)
	}
	return e, nil
}

const expressionAdvice = `Write CEL that is true or false, such as: status.phase == "Ready" && status.readyReplicas >= spec.replicas`

// mistake words the first issue, since the others often follow from it.
func mistake(issues *cel.Issues) error {
	first, place := issues.Errors()[0], ""
	if at := first.Location; at.Line() > 0 {
		place = fmt.Sprintf(" at line %d, column %d", at.Line(), at.Column()+1)
	}
	return problem.New(fmt.Sprintf("the expression is invalid%s: %s", place, manifest.Shorten(strings.Join(strings.Fields(first.Message), " "), 300)), expressionAdvice)
}

func notBoolean(result ref.Type) string {
	return "gives a value of type " + result.TypeName() + ", not true or false"
}

func (e *expression) evaluate(o manifest.Object) (ref.Val, error) {
	variables := map[string]any(o)
	if _, ok := o["type"]; !ok { // CEL would take the name for its type of types
		variables = map[string]any{"type": types.NewErr("no such key: type")}
		maps.Copy(variables, o)
	}
	value, _, err := e.program.Eval(variables)
	return value, err
}

// wanted leaves out a text that may hold the value of a masked field. Which
// fields a loop reaches is not known, so with a mask no such text is shown.
func (e *expression) wanted(sample manifest.Object, mask manifest.Mask) string {
	if slices.ContainsFunc(e.reads.paths, func(at manifest.Path) bool { return hides(mask, sample, at) }) || len(mask) > 0 && e.reads.indirect {
		return "the expression on " + e.reads.String() + " to hold"
	}
	return "`" + e.text + "` to hold"
}

func (e *expression) look(o, shown manifest.Object) finding {
	result := finding{seen: e.reads.describe(shown)}
	value, err := e.evaluate(o)
	_, tooCostly := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case tooCostly:
		result.broken = fmt.Sprintf("the expression takes more than %d steps: use fewer nested loops", maxCost)
	case err == nil && value.Type() == types.BoolType:
		if result.holds = value == types.True; result.holds {
			result.stale = e.staleness(o)
		}
	case err == nil && value != types.NullValue:
		result.broken = "the expression " + notBoolean(value.Type())
	case err == nil || !e.reads.complete(o): // not yet
	case strings.HasPrefix(err.Error(), "no such overload"):
		result.broken = "the expression does not fit the types of its values: " + result.seen
	case e.reads.secret(shown): // an error may quote any part of a value
		result.seen += ", and the expression has no result"
	default: // such as a division by a count that is still 0
		result.seen += ", and the expression has no result: " + err.Error()
	}
	return result
}

// staleness explains why an expression that holds does so only on the word of
// an earlier generation's status. It returns "" if it holds without that word.
func (e *expression) staleness(o manifest.Object) string {
	holdsWith := func(status any) bool {
		trial := maps.Clone(o)
		if trial["status"] = status; status == nil {
			delete(trial, "status")
		}
		value, _ := e.evaluate(trial)
		return value == types.True
	}
	// A stale condition may be asked for its status, or only for its presence.
	for _, keepType := range []bool{true, false} {
		if status, why := withoutStale(o, o["status"], keepType); why != "" && !holdsWith(status) {
			return why
		}
	}
	return ""
}

// withoutStale returns a part of o's status less whatever in it is stale, and
// why the first such thing is. With keepType, a stale condition keeps its type.
func withoutStale(o manifest.Object, part any, keepType bool) (fresh any, why string) {
	descend := func(child any) any {
		kept, reason := withoutStale(o, child, keepType)
		if why == "" {
			why = reason
		}
		return kept
	}
	switch part := part.(type) {
	case map[string]any:
		if why = staleness(o, part); why != "" {
			return nil, why
		}
		fields := map[string]any{}
		for name, child := range part {
			if kept := descend(child); kept != nil || child == nil {
				fields[name] = kept
			}
		}
		return fields, why
	case []any:
		var items []any
		for _, child := range part {
			if kept := descend(child); kept != nil || child == nil {
				items = append(items, kept)
			} else if keepType {
				items = append(items, map[string]any{"type": child.(map[string]any)["type"]})
			}
		}
		return items, why
	}
	return part, ""
}
