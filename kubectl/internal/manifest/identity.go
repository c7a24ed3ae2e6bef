package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefaultNamespace holds namespaced objects that name no namespace.
const DefaultNamespace = "default"

// Kinds that more than one package treats specially.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	JobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// Kinds reads a set of kinds from names such as "Pod Deployment.apps".
func Kinds(names string) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for name := range strings.FieldsSeq(names) {
		kinds[schema.ParseGroupKind(name)] = true
	}
	return kinds
}

// Ref names an object, and the API version through which to reach it.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Ref returns the object's name as it is written.
func (o Object) Ref() Ref {
	return Ref{o.Str("apiVersion"), o.Str("kind"), o.Str("metadata", "namespace"), o.Str("metadata", "name")}
}

// GroupKind returns the kind without its version.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// String names the object in a message: "Deployment shop/web".
func (r Ref) String() string { return r.Kind + " " + r.place() }

// Key is the object's identity, which no API version changes:
// "Deployment.apps/shop/web", "Namespace/shop".
func (r Ref) Key() string { return r.GroupKind().String() + "/" + r.place() }

func (r Ref) place() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Key is the key of the object's reference.
func (o Object) Key() string { return o.Ref().Key() }

// DocumentID is the key in `manifests`. A manifest that was exported from an old
// cluster has a selfLink, which the other kubectl providers take in place of the ID.
func (o Object) DocumentID() string { return cmp.Or(o.Str("metadata", "selfLink"), o.Ref().ID()) }

// ID is the resource ID. It only looks like a URL: the plural is made by a fixed
// rule ("networkpolicys") that must never change, because users hold these
// strings as for_each keys.
func (r Ref) ID() string {
	id := "/apis"
	if r.APIVersion == "v1" {
		id = "/api"
	}
	if r.APIVersion != "" {
		id += "/" + r.APIVersion
	}
	if r.Namespace != "" {
		id += "/namespaces/" + r.Namespace
	}
	id += "/" + IDPlural(r.Kind)
	if r.Name != "" {
		id += "/" + r.Name
	}
	return id
}

// IDPlural is the form that a kind takes in an ID.
func IDPlural(kind string) string {
	if strings.HasSuffix(kind, "s") {
		return strings.ToLower(kind) + "es"
	}
	return strings.ToLower(kind) + "s"
}

var idPattern = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))?/([^/]+)/([^/]+)$`)

// ParseID reverses Ref.ID. An ID does not hold the kind, only its plural.
func ParseID(id string) (ref Ref, plural string, ok bool) {
	part := idPattern.FindStringSubmatch(id)
	if part == nil {
		return Ref{}, "", false
	}
	return Ref{APIVersion: part[1] + part[2], Namespace: part[3], Name: part[5]}, part[4], true
}

var apiVersionPattern = regexp.MustCompile(`^([a-zA-Z0-9][a-zA-Z0-9.-]*/)?[a-zA-Z0-9][a-zA-Z0-9-]*$`)

// ValidateKind checks all but the name, so that none of it can alter a URL.
func (r Ref) ValidateKind() error {
	switch {
	case r.APIVersion == "":
		return errors.New("apiVersion is missing: add one, such as v1 or apps/v1")
	case !apiVersionPattern.MatchString(r.APIVersion):
		return fmt.Errorf("apiVersion %q is malformed: write it like v1 or apps/v1", r.APIVersion)
	case r.Kind == "":
		return errors.New("kind is missing: add one, such as ConfigMap")
	}
	return validateSegment("namespace", r.Namespace)
}

// Validate checks that the reference names exactly one object.
func (r Ref) Validate() error {
	if err := r.ValidateKind(); err != nil {
		return err
	}
	if r.Name == "" {
		return fmt.Errorf("the %s has no metadata.name: add one (generateName cannot be tracked)", r.Kind)
	}
	return validateSegment("name", r.Name)
}

func validateSegment(field, value string) error {
	if value == "." || value == ".." || strings.ContainsAny(value, "/%") {
		return fmt.Errorf(`the %s %q is not allowed: it may not be "." or "..", nor hold "/" or "%%"`, field, value)
	}
	return nil
}

// Validate checks that the object can be applied. A namespace such as 2024 or
// "no" is not a string in YAML, and must not be taken for a missing one.
func (o Object) Validate() error {
	for _, field := range []string{"name", "namespace"} {
		value := o.Field("metadata", field)
		if _, ok := value.(string); !ok && value != nil {
			return fmt.Errorf("metadata.%s of the %s is not a string: put it in quotes", field, o.Str("kind"))
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		if o.Field("metadata", field) != nil && o.Map("metadata", field) == nil {
			return fmt.Errorf("metadata.%s of the %s is not a map: write each entry as `key: value`, with no dash", field, o.Str("kind"))
		}
	}
	return o.Ref().Validate()
}

// Expires reports whether the cluster removes the object by itself once it has
// done its work, as it does a Job with ttlSecondsAfterFinished.
func (o Object) Expires() bool {
	return o.Ref().GroupKind() == JobKind && o.Field("spec", "ttlSecondsAfterFinished") != nil
}
