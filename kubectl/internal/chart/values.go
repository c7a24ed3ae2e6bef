package chart

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Values are the user's values, merged.
type Values struct {
	merged map[string]any
	// secrets are the strings and numbers of the sensitive layers.
	secrets []any

	plain, sensitive []map[string]any
	set              map[string]string
}

// MergeValues merges as `helm -f plain... -f sensitive... --set set...` does.
func MergeValues(plain, sensitive []string, set map[string]string) (v Values, err error) {
	v.set = set
	if v.plain, err = readLayers("values", plain); err != nil {
		return v, err
	}
	if v.sensitive, err = readLayers("sensitive_values", sensitive); err != nil {
		return v, err
	}
	v.merged, err = v.merge(func(leaf any) any {
		if leaf != "" && !slices.Contains(v.secrets, leaf) {
			v.secrets = append(v.secrets, leaf)
		}
		return leaf
	})
	return v, err
}

// merge returns a copy of its own, with each sensitive value as alter has it.
func (v *Values) merge(alter func(leaf any) any) (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range v.plain {
		merged = loader.MergeMaps(merged, runtime.DeepCopyJSON(layer))
	}
	for _, layer := range v.sensitive {
		merged = loader.MergeMaps(merged, mapLeaves(layer, alter).(map[string]any))
	}
	for _, key := range slices.Sorted(maps.Keys(v.set)) {
		if !isSetKey.MatchString(key) || strvals.ParseInto(key+"="+setValue(v.set[key]), merged) != nil {
			return nil, problem.New(fmt.Sprintf("set[%q] cannot be set", key),
				`Write keys like image.tag, args[0] or podAnnotations.example\.com/name (in HCL, double the backslash). A key cannot lead through a value that is not a map or a list.`)
		}
	}
	return merged, nil
}

// disguising returns the values with some of the secrets altered, to find what depends on them.
func (v Values) disguising(secrets []any) (map[string]any, error) {
	return v.merge(func(leaf any) any {
		if slices.Contains(secrets, leaf) {
			return disguise(leaf)
		}
		return leaf
	})
}

// SecretsDigest changes when a value becomes sensitive, or ceases to be.
func (v Values) SecretsDigest() string { return manifest.Digest(v.secrets) }

// Digest is the same for values that differ only in layout and comments.
func (v Values) Digest() string { return manifest.Digest(v.merged) }

var (
	isSetKey   = regexp.MustCompile(`^([^=,\\]|\\.)+$`)
	isSetList  = regexp.MustCompile(`^\{[^{}"]*\}$`)
	lineNumber = regexp.MustCompile(`yaml: (line \d+):`)
)

// setValue keeps a value whole, where --set would start another key at a comma.
func setValue(text string) string {
	if isSetList.MatchString(text) {
		return text
	}
	return strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(text)
}

func readLayers(argument string, texts []string) (layers []map[string]any, err error) {
	layers = make([]map[string]any, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		layers[i], err = readValues(fmt.Sprintf("%s[%d]", argument, i), texts[i])
	}
	return layers, err
}

// readValues does not pass on the parser's words, which may quote a value.
func readValues(name, text string) (map[string]any, error) {
	text, err := manifest.ToUTF8(text)
	if err != nil {
		return nil, problem.About(name, err)
	}
	values, err := loader.LoadValues(strings.NewReader(text))
	if err == nil {
		return values, nil
	}
	if line := lineNumber.FindStringSubmatch(err.Error()); line != nil {
		return nil, problem.New(fmt.Sprintf("%s, %s: the text is not valid YAML", name, line[1]), "Check the indentation and the quotes there.")
	}
	return nil, problem.New(name+" is not a YAML map", `Give the text of a values file, as file("values.yaml") or yamlencode({...}) does, and not its name.`)
}

// mapLeaves returns a copy of decoded JSON, with each string and number replaced.
func mapLeaves(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			out[key] = mapLeaves(value[key], replace)
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, child := range value {
			out[i] = mapLeaves(child, replace)
		}
		return out
	case nil, bool:
		return value
	}
	return replace(value)
}

// disguise changes every letter and digit, and keeps the shape that a template may rely on.
func disguise(leaf any) any {
	text, ok := leaf.(string)
	if number, isNumber := leaf.(float64); isNumber {
		return number + 1
	} else if !ok {
		return leaf
	}
	return strings.Map(func(r rune) rune {
		for _, class := range [][2]rune{{'a', 'z'}, {'A', 'Z'}, {'0', '9'}} {
			if class[0] <= r && r <= class[1] {
				return class[0] + (r-class[0]+1)%(class[1]-class[0]+1)
			}
		}
		return r
	}, text)
}
