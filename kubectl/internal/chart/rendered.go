package chart

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Rendered is what a chart gives.
type Rendered struct {
	Documents []Document
	Notes     string

	generates bool // a template asked for something random, or for the time
}

// Document is one object of a chart.
type Document struct {
	Object manifest.Object `json:"object"`
	Source string          `json:"-"`
	// CRD is true of what comes from a crds/ folder.
	CRD bool `json:"crd,omitempty"`
	// Hidden are the fields that hold, or derive from, a sensitive or generated value.
	Hidden manifest.Mask `json:"hidden,omitempty"`
	// Generated are those of them that differ from one render to the next.
	Generated     []manifest.Path `json:"-"`
	GeneratedName bool            `json:"-"`
}

// Mask hides the same values in a live object, whose lists may have other elements.
func (d Document) Mask() manifest.Mask {
	mask := slices.Clone(d.Hidden)
	for i, at := range mask {
		if parent, _ := at[:len(at)-1].Get(d.Object); isList(parent) {
			mask[i] = at[:len(at)-1] // an element such as an argument has only its position
		}
	}
	return mask.Following(d.Object)
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

// The marks by which Helm knows the objects of a release.
var (
	managedBy        = manifest.Keys("metadata", "labels", "app.kubernetes.io/managed-by")
	releaseName      = manifest.Keys("metadata", "annotations", "meta.helm.sh/release-name")
	releaseNamespace = manifest.Keys("metadata", "annotations", "meta.helm.sh/release-namespace")
)

// finish drops what is never sent, post-renders the rest, and marks it as Helm does.
func (out *Rendered) finish(r Release) error {
	out.Documents = slices.DeleteFunc(out.Documents, func(d Document) bool { return d.IsHook() && !d.everRuns() })
	regular := map[string]int{}
	var kept []Document
	for _, d := range out.Documents {
		if prefix := d.Object.Str("metadata", "generateName"); d.IsHook() && d.Object.Ref().Name == "" && prefix != "" {
			d.Object = d.Object.WithMetadata("name", prefix+manifest.Digest([]any{r.Name, r.Revision, d.Source, len(kept)})[:5]).WithMetadata("generateName", "")
		}
		if err := d.Object.Validate(); err != nil {
			return fmt.Errorf("%s: %w", d.Source, err)
		}
		// A template takes the place of a CRD, and may repeat another template.
		if i, seen := regular[d.Object.Key()]; seen && !d.IsHook() && (kept[i].CRD || manifest.Equal(kept[i].Object, d.Object)) {
			kept[i].Object = d.Object
			continue
		} else if !d.IsHook() {
			regular[d.Object.Key()] = len(kept)
		}
		kept = append(kept, d)
	}
	out.Documents = kept
	if r.PostRender != nil {
		if err := out.postRender(r.PostRender); err != nil {
			return err
		}
	}
	out.mark(r.Name, r.Namespace)
	return nil
}

func (out *Rendered) mark(name, namespace string) {
	for _, d := range out.Documents {
		if !d.CRD && !d.IsHook() {
			managedBy.Set(d.Object, "Helm")
			releaseName.Set(d.Object, name)
			releaseNamespace.Set(d.Object, namespace)
		}
	}
}

func (out *Rendered) has(ref manifest.Ref, namespace string) bool {
	return out != nil && slices.ContainsFunc(out.Documents, func(d Document) bool {
		own := d.Object.Ref()
		return own.GroupKind() == ref.GroupKind() && own.Name == ref.Name && (ref.Namespace == "" || cmp.Or(own.Namespace, namespace) == ref.Namespace)
	})
}

// pairs matches the documents of two renders: by name, and the rest by their
// file, kind and order.
func pairs(a, b []Document) iter.Seq2[*Document, Document] {
	return func(yield func(*Document, Document) bool) {
		pairedA, pairedB := make([]bool, len(a)), make([]bool, len(b))
		for _, key := range []func(Document) string{
			func(d Document) string { return d.Object.Key() + " " + d.annotation(hookAnnotation) },
			func(d Document) string {
				return d.Source + " " + d.Object.Ref().Kind + " " + d.annotation(hookAnnotation)
			},
		} {
			waiting := map[string][]int{}
			for j, d := range b {
				if !pairedB[j] {
					waiting[key(d)] = append(waiting[key(d)], j)
				}
			}
			for i, d := range a {
				if twins := waiting[key(d)]; !pairedA[i] && len(twins) > 0 {
					pairedA[i], pairedB[twins[0]], waiting[key(d)] = true, true, twins[1:]
					if !yield(&a[i], b[twins[0]]) {
						return
					}
				}
			}
		}
	}
}

func (out *Rendered) equalsButGenerated(other *Rendered) bool {
	same := 0
	for d, twin := range pairs(out.Documents, other.Documents) {
		if d.Object.Key() == twin.Object.Key() && !slices.ContainsFunc(slices.Concat(differences(d.Object, twin.Object), differences(twin.Object, d.Object)), d.isNotGenerated) {
			same++
		}
	}
	return same == len(out.Documents) && same == len(other.Documents)
}

func (d *Document) isNotGenerated(at manifest.Path) bool {
	return !slices.ContainsFunc(d.Generated, at.HasPrefix)
}

// keepGenerated gives generated fields the values that they had in an earlier
// render of the same chart and values.
func (out *Rendered) keepGenerated(earlier []Document) {
	for d, twin := range pairs(out.Documents, earlier) {
		d.Generated = slices.DeleteFunc(slices.Clone(d.Generated), func(at manifest.Path) bool {
			value, found := at.Get(twin.Object)
			if found {
				at.Set(d.Object, value)
			}
			return found
		})
	}
}
