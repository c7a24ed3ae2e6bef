package apply

import (
	"errors"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// strategicPatch computes the three-way patch of a built-in kind. If a list has to
// be replaced whole, the result is a JSON merge patch that is pinned to live.
func strategicPatch(original, modified, live manifest.Object, goType reflect.Type) (kind types.PatchType, patch []byte, pinned bool, err error) {
	defer func() {
		if recover() != nil { // the library compares merge keys with ==, whatever their type
			err = errors.New("a merge key is not a scalar")
		}
	}()
	leaves := drift.Leaves(modified)
	original = withLeaves(original, editedPorts(leaves, modified, live))
	// A strategic merge takes 53/TCP and 53/UDP for one port, and would delete
	// both or add neither. Such a list is kept out of it, and replaced whole.
	ambiguous := slices.DeleteFunc(slices.Concat(drift.Leaves(original), leaves), func(leaf drift.Leaf) bool { return !leaf.Ambiguous })
	without := func(o manifest.Object) []byte {
		if len(ambiguous) > 0 {
			o = o.Copy()
		}
		for _, list := range ambiguous {
			list.Path.Delete(o)
		}
		return manifest.JSON(o)
	}
	schema, current := lenient{strategicpatch.PatchMetaFromStruct{T: goType}}, manifest.JSON(live)
	patch, err = strategicpatch.CreateThreeWayMergePatch(without(original), without(modified), current, schema, true)
	if err != nil || len(ambiguous) == 0 {
		return types.StrategicMergePatchType, patch, false, err
	}
	var merged map[string]any
	text, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, schema)
	if err = errors.Join(err, json.Unmarshal(text, &merged)); err != nil {
		return "", nil, false, err
	}
	for _, list := range ambiguous {
		wanted, _ := list.Path.Get(modified)
		put(merged, list.Path, wanted)
	}
	patch, err = jsonpatch.CreateMergePatch(current, manifest.JSON(merged))
	return types.MergePatchType, patch, true, err
}

// editedPorts returns the live ports, among those that modified's leaves name, whose
// number somebody changed. Ports merge by number, so unless such a one counts as ours
// to prune, it stays beside the new one, and the server refuses two of one name.
func editedPorts(leaves []drift.Leaf, modified, live manifest.Object) (ports []drift.Leaf) {
	for _, leaf := range leaves {
		element := leaf.Path.Element()
		if field, _ := leaf.Path.LastKey(); field != "name" || element == nil || len(element) != len(leaf.Path)-1 {
			continue
		}
		list := element[:len(element)-1]
		if field, _ := list.LastKey(); field != "ports" {
			continue
		}
		namesake := list.Select(manifest.Match{Field: "name", Value: manifest.Text(leaf.Value)})
		for _, key := range []string{"port", "containerPort"} {
			number, found := namesake.Key(key).Get(live)
			if edited := list.Select(manifest.Match{Field: key, Value: manifest.Text(number)}); found && edited.Find(modified) == nil {
				ports = append(ports, drift.Leaf{Path: edited.Key(key), Value: number})
			}
		}
	}
	return ports
}

// lenient merges a field that our Go types lack, a typo or a newer server's, as
// plain JSON. The library would refuse the whole object.
type lenient struct {
	known strategicpatch.LookupPatchMeta
}

func (l lenient) Name() string { return "" }

func (l lenient) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return l.lookup(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct)
}

func (l lenient) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return l.lookup(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice)
}

type lookup func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (l lenient) lookup(key string, find lookup) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if l.known != nil {
		if child, meta, err := find(l.known, key); err == nil {
			return lenient{child}, meta, nil
		}
	}
	return lenient{}, strategicpatch.PatchMeta{}, nil
}
