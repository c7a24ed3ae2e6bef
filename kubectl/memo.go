package kubectl

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// memo is a resource's private state: what the provider must remember,
// and no plan should show. All of it may be absent, as it is in another
// provider's state.
type memo struct {
	Record *apply.Record `json:"record,omitempty"`
	// Hidden lists the fields of an overlay whose write failed, but may have landed.
	Hidden []manifest.Path `json:"hidden,omitempty"`
	// Origin lasts until the first update, which never replaces the object.
	Origin string `json:"origin,omitempty"`
	// Unready is set if the last update was written, but its wait failed.
	Unready bool `json:"unready,omitempty"`
	// Inherited is set while drift_engine and show_drift_values may hold the
	// defaults of alekc/kubectl 3, which are not ours.
	Inherited bool `json:"inherited,omitempty"`
	// StateOnly tells an apply that its plan found nothing to write. No attribute
	// can say so, since ignore_changes may undo whatever is planned for one.
	StateOnly bool `json:"stateOnly,omitempty"`
}

const (
	originImport    = "import"
	originHashiCorp = "kubernetes_manifest"

	// memoKey sits beside the SDK's own keys in the private JSON object.
	memoKey = "kubectl"
)

type memoContextKey struct{}

func withMemo(ctx context.Context, private []byte) (context.Context, *memo) {
	var stored struct {
		Memo memo `json:"kubectl"`
	}
	_ = json.Unmarshal(private, &stored) // none, or another provider's
	return context.WithValue(ctx, memoContextKey{}, &stored.Memo), &stored.Memo
}

func memoOf(ctx context.Context) *memo { return ctx.Value(memoContextKey{}).(*memo) }

// storeIn returns private state with this memo in place of any earlier one.
func (m *memo) storeIn(private []byte) []byte {
	var fields map[string]any
	if json.Unmarshal(private, &fields) != nil || fields == nil {
		fields = map[string]any{}
	}
	if _, had := fields[memoKey]; !had && reflect.ValueOf(*m).IsZero() {
		return private
	}
	fields[memoKey] = m
	return manifest.JSON(fields)
}
