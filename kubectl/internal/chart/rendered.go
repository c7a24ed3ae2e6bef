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
	Object manifest.Object
	Source string
	// CRD is true of what comes from a crds/ folder.
	CRD bool
	// Hidden are the fields that hold, or derive from, a sensitive or generated value.
	Hidden manifest.Mask
	// Generated are those of them that differ from one render to the next.
	Generated []manifest.Path

	generatedName bool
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

// origin follows a document through the post-renderer, which may rename it.
var origin = manifest.Keys("metadata", "annotations", "kubectl.terraform.io/document")

// postRender passes everything at once, so that a patch finds its target. A hook
// may share its name with another object, and then has to pass alone.
func (out *Rendered) postRender(process func([]manifest.Object) ([]manifest.Object, error)) error {
	var first, repeats []manifest.Object
	seen, before := map[string]bool{}, map[string]Document{}
	for _, hooks := range []bool{false, true} {
		for i, d := range out.Documents {
			if d.IsHook() != hooks {
				continue
			}
			before[fmt.Sprint("d", i)] = d
			origin.Set(d.Object, fmt.Sprint("d", i))
			if key := d.Object.Key(); seen[key] && hooks {
				repeats = append(repeats, d.Object)
			} else {
				seen[key], first = true, append(first, d.Object)
			}
		}
	}
	processed, err := process(first)
	for _, repeat := range repeats {
		if err != nil {
			break
		}
		var again []manifest.Object
		again, err = process(append(slices.DeleteFunc(slices.Clone(first), func(o manifest.Object) bool { return o.Key() == repeat.Key() }), repeat))
		id, _ := origin.Get(repeat)
		processed = append(processed, slices.DeleteFunc(again, func(o manifest.Object) bool { got, _ := origin.Get(o); return got != id })...)
	}
	out.Documents = nil
	for _, object := range processed {
		id, _ := origin.Get(object)
		d := before[manifest.Text(id)]
		d.Object, d.Source = object.Copy(), cmp.Or(d.Source, "kustomization")
		if origin.Delete(d.Object); len(d.Object.Map("metadata", "annotations")) == 0 {
			d.Object = d.Object.WithMetadata("annotations", "")
		}
		out.Documents = append(out.Documents, d)
	}
	return err
}

func (out *Rendered) has(ref manifest.Ref, namespace string) bool {
	return out != nil && slices.ContainsFunc(out.Documents, func(d Document) bool {
		own := d.Object.Ref()
		return own.GroupKind() == ref.GroupKind() && own.Name == ref.Name && (ref.Namespace == "" || cmp.Or(own.Namespace, namespace) == ref.Namespace)
	})
}

// pairs matches the documents of two renders: by name, and the rest by their
// file, kind and order.
func pairs(a, b *Rendered) iter.Seq2[*Document, Document] {
	return func(yield func(*Document, Document) bool) {
		if b == nil {
			return
		}
		pairedA, pairedB := make([]bool, len(a.Documents)), make([]bool, len(b.Documents))
		for _, key := range []func(Document) string{
			func(d Document) string { return d.Object.Key() + " " + d.annotation(hookAnnotation) },
			func(d Document) string { return d.Source + " " + d.Object.Ref().Kind },
		} {
			waiting := map[string][]int{}
			for j, d := range b.Documents {
				if !pairedB[j] {
					waiting[key(d)] = append(waiting[key(d)], j)
				}
			}
			for i, d := range a.Documents {
				if twins := waiting[key(d)]; !pairedA[i] && len(twins) > 0 {
					pairedA[i], pairedB[twins[0]], waiting[key(d)] = true, true, twins[1:]
					if !yield(&a.Documents[i], b.Documents[twins[0]]) {
						return
					}
				}
			}
		}
	}
}

func (out *Rendered) equalsButGenerated(other *Rendered) bool {
	same := 0
	for d, twin := range pairs(out, other) {
		if d.Object.Key() == twin.Object.Key() && !slices.ContainsFunc(slices.Concat(differences(d.Object, twin.Object), differences(twin.Object, d.Object)), d.isNotGenerated) {
			same++
		}
	}
	return same == len(out.Documents) && same == len(other.Documents)
}

func (d *Document) isNotGenerated(at manifest.Path) bool {
	return !slices.ContainsFunc(d.Generated, at.HasPrefix)
}

// KeepGenerated gives generated fields the values that they had in an earlier
// render of the same chart and values.
func (out *Rendered) KeepGenerated(earlier *Rendered) {
	for d, twin := range pairs(out, earlier) {
		d.Generated = slices.DeleteFunc(slices.Clone(d.Generated), func(at manifest.Path) bool {
			value, found := at.Get(twin.Object)
			if found {
				at.Set(d.Object, value)
			}
			return found
		})
	}
}
