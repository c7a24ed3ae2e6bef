// Package manifest reads Kubernetes objects from text, names them, addresses
// their fields and masks their secrets. It does no I/O.
package manifest

import (
	"bytes"
	"encoding/base64"
	"maps"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "sigs.k8s.io/yaml"
)

// LastApplied is the annotation in which client-side apply records its input.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Object is a Kubernetes object, or a part of one, as decoded JSON. Parsed
// objects are shared between callers: Copy one before changing it.
type Object map[string]any

// Field returns the value below the given map keys, or nil.
func (o Object) Field(keys ...string) any {
	var value any = map[string]any(o)
	for _, key := range keys {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return value
}

// Str returns the string below the given keys, or "".
func (o Object) Str(keys ...string) string {
	s, _ := o.Field(keys...).(string)
	return s
}

// Int returns the integer below the given keys, or 0.
func (o Object) Int(keys ...string) int64 {
	n, _ := o.Field(keys...).(int64)
	return n
}

// Map returns the map below the given keys, or nil.
func (o Object) Map(keys ...string) Object {
	m, _ := o.Field(keys...).(map[string]any)
	return m
}

// List returns the list below the given keys, or nil.
func (o Object) List(keys ...string) []any {
	list, _ := o.Field(keys...).([]any)
	return list
}

// Maps returns the maps in the list below the given keys.
func (o Object) Maps(keys ...string) []Object {
	var found []Object
	for _, item := range o.List(keys...) {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

// UID returns metadata.uid.
func (o Object) UID() string { return o.Str("metadata", "uid") }

// ResourceVersion returns metadata.resourceVersion.
func (o Object) ResourceVersion() string { return o.Str("metadata", "resourceVersion") }

// Terminating reports whether the object has been deleted but is not gone yet.
func (o Object) Terminating() bool { return o.Str("metadata", "deletionTimestamp") != "" }

// IsSecret reports whether the object is a core Secret.
func (o Object) IsSecret() bool { return o.Str("kind") == "Secret" && o.Str("apiVersion") == "v1" }

// Copy returns a deep copy.
func (o Object) Copy() Object { return runtime.DeepCopyJSON(o) }

// WithMetadata returns the object with one metadata field set, or removed if
// value is "". The rest is shared with the original.
func (o Object) WithMetadata(field, value string) Object {
	out, metadata := maps.Clone(o), map[string]any{}
	maps.Copy(metadata, o.Map("metadata"))
	out["metadata"], metadata[field] = metadata, value
	if value == "" {
		delete(metadata, field)
	}
	return out
}

// serverMetadata lists the metadata that only the API server may write.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink",
	"managedFields", "deletionTimestamp", "deletionGracePeriodSeconds",
}

// Authored returns the object without the server's metadata, the last-applied
// annotation and the holder's mark. Only the top level and metadata are copied.
func (o Object) Authored() Object {
	if o.Map("metadata") == nil {
		return maps.Clone(o)
	}
	out := o.WithMetadata("uid", "")
	metadata := out.Map("metadata")
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	// Templates often leave "annotations:" with no value. Sent as null, it
	// would erase the annotations of everybody else.
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	annotations := maps.Clone(metadata.Map("annotations"))
	delete(annotations, LastApplied)
	delete(annotations, HolderAnnotation)
	if len(annotations) > 0 {
		metadata["annotations"] = map[string]any(annotations)
	} else if annotations != nil {
		delete(metadata, "annotations")
	}
	return out
}

// Exported returns a live object as the text of a manifest, with no Secret's values.
func (o Object) Exported() Object {
	body := o.Copy()
	Keys("metadata", "annotations", "deployment.kubernetes.io/revision").Delete(body)
	delete(body, "status")
	if body.IsSecret() {
		delete(body, "data")
	}
	return body.Authored()
}

// Stored returns the authored object as the server keeps it: a Secret's
// stringData is folded into data, so that its keys can be compared and pruned.
func (o Object) Stored() Object {
	out := o.Authored()
	if !o.IsSecret() || o.Map("stringData") == nil {
		return out
	}
	data, invalid := map[string]any{}, map[string]any{}
	maps.Copy(data, o.Map("data"))
	for key, value := range o.Map("stringData") {
		if text, ok := value.(string); ok || value == nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		} else {
			invalid[key] = value // left for the server to refuse
		}
	}
	out["data"], out["stringData"] = data, invalid
	if len(invalid) == 0 {
		delete(out, "stringData")
	}
	return out
}

// YAML renders the object with sorted keys, as kubectl does.
func (o Object) YAML() string {
	text, err := yaml.Marshal(map[string]any(o))
	if err != nil {
		panic("manifest: an object holds a value that is not JSON")
	}
	// kubectl renders by way of JSON, which spells out a number just above int64,
	// such as the maximum 9223372036854776000 of many CRDs. That way is slower.
	if bytes.Contains(text, []byte("e+1")) {
		if exact, err := kubeyaml.JSONToYAML(JSON(o)); err == nil {
			text = exact
		}
	}
	return string(text)
}
