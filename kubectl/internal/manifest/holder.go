package manifest

import "strings"

// HolderAnnotation tells other resources, and other runs, which one holds an object.
const HolderAnnotation = "terraform-provider-kubectl/holder"

// Mark returns the annotation's value for a holder. It is tied to the object,
// since controllers copy annotations to the objects that they make.
func (r Ref) Mark(holder string) string { return holder + "." + SHA256(r.Key())[:6] }

// Holder returns the ID of the resource that has marked the object, or "".
func (o Object) Holder() string {
	mark := o.Str("metadata", "annotations", HolderAnnotation)
	if holder, _, _ := strings.Cut(mark, "."); mark != "" && mark == o.Ref().Mark(holder) {
		return holder
	}
	return ""
}

// AsksToBeKept reports whether the object has Helm's annotation against deletion.
func (o Object) AsksToBeKept() bool {
	return strings.EqualFold(strings.TrimSpace(o.Str("metadata", "annotations", "helm.sh/resource-policy")), "keep")
}

// IsContainer reports whether deleting the object deletes others: those in a
// Namespace, or those of a CRD's kind.
func (r Ref) IsContainer() bool { return r.GroupKind() == NamespaceKind || r.GroupKind() == CRDKind }

// HoldsData reports whether the object holds what no manifest can bring back.
func (r Ref) HoldsData() bool {
	return r.IsContainer() || r.APIVersion == "v1" && (r.Kind == "PersistentVolumeClaim" || r.Kind == "PersistentVolume" || r.Kind == "Secret")
}
