package drift

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Format is a kind of value that the server refuses without naming its field.
type Format string

// The formats. Each completes "the field is not ...".
const (
	Base64      Format = "base64"
	Quantity    Format = "a quantity"
	Time        Format = "a time"
	Integer     Format = "a whole number in its range"
	IntOrString Format = "a whole number or a string"
)

func formatOf(goType reflect.Type) Format {
	switch goType {
	case nil:
		return ""
	case reflect.TypeFor[[]byte]():
		return Base64
	case reflect.TypeFor[resource.Quantity]():
		return Quantity
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime]():
		return Time
	case reflect.TypeFor[intstr.IntOrString]():
		return IntOrString
	}
	if goType.Kind() == reflect.Int32 || goType.Kind() == reflect.Int64 {
		return Integer
	}
	return ""
}

// Malformed returns a field of a built-in kind whose value does not have the
// format that it must, or nil.
func Malformed(o manifest.Object) (at manifest.Path, format Format) {
	var visit func(manifest.Path, shape, any)
	visit = func(path manifest.Path, s shape, value any) {
		if want := formatOf(s.goType); want != "" && at == nil && json.Unmarshal(manifest.JSON(value), reflect.New(s.goType).Interface()) != nil {
			at, format = path, want
		}
		switch value := value.(type) {
		case map[string]any:
			for _, name := range sortedKeys(value) {
				visit(path.Key(name), s.field(name), value[name])
			}
		case []any:
			for i, element := range value {
				visit(path.Index(i), s.element(), element)
			}
		}
	}
	visit(nil, shapeOf(o), map[string]any(o))
	return at, format
}

// MayOverflow reports whether a value holds a number beyond 32 bits. Server-side
// apply cuts such a one to fit its field, and reports nothing.
func MayOverflow(value any) bool {
	switch value := value.(type) {
	case int64:
		return value != int64(int32(value))
	case float64:
		return math.Abs(value) > math.MaxInt32
	case map[string]any:
		for _, child := range value {
			if MayOverflow(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, MayOverflow)
	}
	return false
}
