package readiness

import (
	"cmp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// reads is what an expression looks at in an object.
type reads struct {
	variables map[string]bool
	paths     []manifest.Path
	// words are the field names and strings that it mentions anywhere. They tell
	// which fields of a list's elements it looks at.
	words map[string]bool
	// indirect is set if it reaches fields that paths do not name, as a loop does.
	indirect bool
}

// notFields are the names that CEL and its libraries have a use for. An object
// that has such a field can still be asked for it.
var notFields = []string{
	"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint",
	"base64", "google", "json", "optional", "sets", "strings",
}

func readsOf(parsed *ast.AST) reads {
	r := reads{variables: map[string]bool{}, words: map[string]bool{}}
	for _, node := range ast.MatchDescendants(ast.NavigateAST(parsed), ast.AllMatcher()) {
		switch node.Kind() {
		case ast.ComprehensionKind, ast.MapKind:
			r.indirect = true
		case ast.CallKind:
			r.indirect = r.indirect || isIndex(node) && node.AsCall().Args()[1].Kind() != ast.LiteralKind
		case ast.SelectKind:
			r.words[node.AsSelect().FieldName()] = true
		case ast.LiteralKind:
			if word, ok := node.AsLiteral().(types.String); ok {
				r.words[string(word)] = true
			}
		case ast.IdentKind:
			if isLoopVariable(node) {
				continue
			}
			name := strings.TrimPrefix(node.AsIdent(), ".")
			r.variables[name] = true
			path := pathFrom(node, manifest.Keys(name))
			if !slices.ContainsFunc(r.paths, func(p manifest.Path) bool { return p.String() == path.String() }) {
				r.paths = append(r.paths, path)
			}
		}
	}
	return r
}

func isLoopVariable(ident ast.NavigableExpr) bool {
	for node := ident; ; {
		parent, ok := node.Parent()
		if !ok {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			if node.ID() != loop.IterRange().ID() && node.ID() != loop.AccuInit().ID() &&
				(ident.AsIdent() == loop.IterVar() || ident.AsIdent() == loop.AccuVar()) {
				return true
			}
		}
		node = parent
	}
}

func isIndex(node ast.Expr) bool {
	return slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, node.AsCall().FunctionName())
}

// pathFrom extends the path of a node by the fields and constant indexes that follow it.
func pathFrom(node ast.NavigableExpr, path manifest.Path) manifest.Path {
	parent, ok := node.Parent()
	switch {
	case !ok:
	case parent.Kind() == ast.SelectKind:
		return pathFrom(parent, path.Key(parent.AsSelect().FieldName()))
	case isIndex(parent):
		switch step := parent.AsCall().Args()[1].AsLiteral().(type) {
		case types.String:
			return pathFrom(parent, path.Key(string(step)))
		case types.Int:
			return pathFrom(parent, path.Index(int(step)))
		}
	}
	return path
}

// fields returns the paths that name fields of o, present or not.
func (r reads) fields(o manifest.Object) []manifest.Path {
	return slices.DeleteFunc(slices.Clone(r.paths), func(path manifest.Path) bool {
		name, _ := path[:1].LastKey()
		return o[name] == nil && slices.Contains(notFields, name)
	})
}

func (r reads) String() string {
	var names []string
	for _, path := range r.fields(nil) {
		names = append(names, path.String())
	}
	return strings.Join(names, ", ")
}

// complete reports whether o has a value for all that is read.
func (r reads) complete(o manifest.Object) bool {
	return !slices.ContainsFunc(r.fields(o), func(path manifest.Path) bool {
		value, _ := path.Get(o)
		return value == nil
	})
}

// secret reports whether anything that is read is masked in shown.
func (r reads) secret(shown manifest.Object) bool {
	return slices.ContainsFunc(r.paths, func(path manifest.Path) bool {
		value, _ := path.Get(shown)
		return strings.Contains(manifest.Text(value), manifest.Masked)
	})
}

// describe words the values that are read. Long ones come last, where a message is cut.
func (r reads) describe(shown manifest.Object) string {
	const long = 200
	var parts []string
	for _, path := range r.fields(shown) {
		text := "not set"
		if value, _ := path.Get(shown); value != nil {
			text = string(manifest.JSON(r.mentioned(value)))
		}
		parts = append(parts, path.String()+" is "+text)
	}
	slices.SortStableFunc(parts, func(a, b string) int { return max(len(a), long) - max(len(b), long) })
	return cmp.Or(strings.Join(parts, ", "), "the expression reads no field")
}

// mentioned narrows the elements of a list to the fields that the expression names.
func (r reads) mentioned(value any) any {
	list, ok := value.([]any)
	if !ok {
		return value
	}
	narrow := slices.Clone(list)
	for i, element := range list {
		fields, _ := element.(map[string]any)
		kept := map[string]any{}
		for name := range fields {
			if r.words[name] {
				kept[name] = r.mentioned(fields[name])
			}
		}
		if len(kept) > 0 {
			narrow[i] = kept
		}
	}
	return narrow
}
