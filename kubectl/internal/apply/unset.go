package apply

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file decides what null and empty values mean. Templates write them for "not set".

// filledIn names the fields that the cluster fills in where a manifest leaves them blank.
var filledIn = []string{"caBundle", "claimRef", "clusterIP", "clusterIPs", "healthCheckNodePort", "nodeName", "nodePort", "volumeName"}

// isBlank also takes Cg==, a newline in base64, which generators write for a CA to come.
func isBlank(value any) bool {
	return manifest.IsVoid(value) || value == "" || value == int64(0) || value == "Cg=="
}

func isBuiltIn(ref manifest.Ref) bool {
	group := ref.GroupKind().Group
	return drift.GoType(ref) != nil || group == manifest.CRDKind.Group || group == "apiregistration.k8s.io"
}

// blanks returns where o has a null, or a blank that the cluster fills in.
func blanks(o manifest.Object) (places []manifest.Path) {
	var at []any // keys and indexes: a path is built only for a find
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				if at = append(at, key); child == nil || slices.Contains(filledIn, key) && isBlank(child) {
					places = append(places, pathOf(at))
				} else {
					visit(child)
				}
				at = at[:len(at)-1]
			}
		case []any:
			for i, child := range value {
				at = append(at, i)
				visit(child)
				at = at[:len(at)-1]
			}
		}
	}
	visit(map[string]any(o))
	return places
}

func pathOf(steps []any) (at manifest.Path) {
	for _, step := range steps {
		if key, ok := step.(string); ok {
			at = at.Key(key)
		} else {
			at = at.Index(step.(int))
		}
	}
	return at
}

// settleBlanks rewrites what is sent so that a blank never erases a value that the
// manifest did not set.
func (w *write) settleBlanks() {
	places := blanks(w.sent)
	if places == nil {
		return
	}
	written := w.sent
	w.sent = w.sent.Copy()
	for _, at := range places {
		anchored := at.Anchor(written)
		value, _ := at.Get(written)
		live, _ := anchored.Get(w.live)
		previous, wasWritten := anchored.Get(w.previous)
		name, _ := at.LastKey()
		switch {
		case slices.Contains(filledIn, name) && !isBlank(live) && isBlank(previous):
			at.Set(w.sent, runtime.DeepCopyJSONValue(live))
			w.pinned = w.pinned || w.serverSide || at.Element() != nil
		case value != nil:
		case len(at) == 2 && at.HasPrefix(manifest.Keys("data")) && written.Str("apiVersion") == "v1":
			at.Set(w.sent, "") // an entry of a ConfigMap or Secret, with nothing after its colon
		case !w.serverSide && w.isShared(anchored, previous):
			at.Set(w.sent, map[string]any{}) // prunes our entries, where its absence would erase the map
		case !w.keepsNull(at, live, previous, wasWritten):
			at.Delete(w.sent)
		}
	}
}

// isShared reports whether others have entries in a map that the manifest used to have.
func (w write) isShared(at manifest.Path, previous any) bool {
	_, isMap := previous.(map[string]any)
	return isMap && slices.ContainsFunc(drift.Managers(w.live, at), func(manager string) bool { return !w.mayTakeFrom(manager) })
}

// keepsNull reports whether a null is sent as it is, and not left out.
func (w write) keepsNull(at manifest.Path, live, previous any, wasWritten bool) bool {
	// In a custom resource, null may be a value, as it is in a chart's values.
	custom := !isBuiltIn(w.target.Ref) && !at.HasPrefix(manifest.Keys("metadata"))
	switch {
	case w.serverSide && custom:
		// A field that is ours in spite of the null holds the schema's default for it.
		return live == nil || previous != nil || slices.Contains(drift.Managers(w.live, at.Anchor(w.sent)), w.FieldManager)
	case w.serverSide:
		return live == "" && previous == nil // what the server has made of this very null
	case custom && (w.live == nil || at.Element() != nil):
		return true
	}
	// As with kubectl, a null that is new in the manifest removes somebody else's value.
	return live != nil && !wasWritten
}

// withoutNulls returns what was applied last, less the nulls, which set nothing
// and so leave nothing to prune.
func withoutNulls(original manifest.Object) manifest.Object {
	places := blanks(original)
	if places != nil {
		original = original.Copy()
	}
	for _, at := range places {
		if value, _ := at.Get(original); value == nil {
			at.Delete(original)
		}
	}
	return original
}

// dropRefusedNulls leaves out the nulls that a custom resource's schema refuses,
// and reports whether there were any.
func (w *write) dropRefusedNulls(err error) (dropped bool) {
	for _, cause := range cluster.Status(err).Details.Causes {
		at, _ := manifest.ParsePattern(cause.Field)
		for _, place := range at.Find(w.sent) {
			if value, _ := place.Get(w.sent); value != nil || cause.Type == metav1.CauseTypeFieldManagerConflict {
				continue
			}
			if !dropped {
				w.sent, dropped = w.sent.Copy(), true
			}
			place.Delete(w.sent)
		}
	}
	return dropped
}
