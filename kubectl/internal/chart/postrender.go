package chart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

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
			before[fmt.Sprint("d", i)], before[d.Object.Key()] = d, d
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
		d, known := before[manifest.Text(id)]
		if !known { // a patch has replaced all the annotations
			d = before[object.Key()]
		}
		d.Object, d.Source = object.Copy(), cmp.Or(d.Source, "kustomization")
		if origin.Delete(d.Object); len(d.Object.Map("metadata", "annotations")) == 0 {
			d.Object = d.Object.WithMetadata("annotations", "")
		}
		out.Documents = append(out.Documents, d)
	}
	return err
}
