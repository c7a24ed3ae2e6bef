package apply

import (
	"context"
	"maps"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// request is a case, as the code that builds a write reads it.
type request struct {
	change.Settings
	object manifest.Object
	holder change.Holder
	// previous is the manifest of the last apply, and last what that left. uid is the
	// object on record, and origin that of Record. All are zero for a new object.
	previous    manifest.Object
	last        change.Written
	uid, origin string
	// overlay is merged over object. Unless newOverlay is set, the fields of the
	// last one keep their live values.
	overlay    manifest.Object
	newOverlay bool
}

// newRequest also keeps the case's secrets out of all later messages.
func newRequest(ctx context.Context, c change.Case) request {
	d := c.Desired
	r := request{Settings: d.Settings, object: d.Object, holder: c.Holder, overlay: d.Overlay, newOverlay: c.SendsOverlay()}
	r.Mask = c.Mask()
	if c.Record != nil {
		r.last, r.uid, r.origin = c.Record.Written, c.Record.UID, c.Record.Origin
		if c.Record.Applied != nil {
			r.previous = c.Record.Applied.Object
		}
	}
	diagnostics.Hide(ctx, r.secrets(), r.object, r.previous, r.overlay)
	return r
}

// secrets returns the mask for the request's object, the overlay's fields included.
func (r request) secrets() manifest.Mask {
	return WithOverlay(r.Mask, slices.Concat(r.last.Overlay, r.overlayPaths()))
}

// WithOverlay returns a mask that also hides the fields of an overlay.
func WithOverlay(mask manifest.Mask, fields []manifest.Path) manifest.Mask {
	// A masked key would keep every other path from finding its list element.
	return slices.Concat(mask, slices.DeleteFunc(slices.Clone(fields), manifest.Path.IsElementKey))
}

// checkSecret refuses what the server would, since its message quotes the value.
func checkSecret(o manifest.Object) error {
	if !o.IsSecret() {
		return nil
	}
	for _, field := range []string{"data", "stringData"} {
		if o[field] != nil && o.Map(field) == nil {
			return problem.New(field+" is not a map", "Write each entry as `key: value`, with no dash.")
		}
		for _, key := range slices.Sorted(maps.Keys(o.Map(field))) {
			if _, isText := o.Field(field, key).(string); !isText && o.Field(field, key) != nil {
				return problem.New(manifest.Keys(field, key).String()+" is not a string", "Put the value in quotes, or build the manifest with yamlencode().")
			}
		}
	}
	return malformed(o)
}

var formatAdvice = map[drift.Format]string{
	drift.Base64:      "Encode the value with base64encode(), or in a Secret write it under stringData.",
	drift.Quantity:    "Write it like 500m, 2 or 128Mi.",
	drift.Time:        "Write it like 2030-01-31T12:00:00Z.",
	drift.Integer:     "Write it with no quotes and no fraction. Most fields take up to 2147483647.",
	drift.IntOrString: "Write it like 8080, http or 25%.",
}

// malformed names a value that the server cannot decode, which its own message does not.
func malformed(o manifest.Object) error {
	at, format := drift.Malformed(o)
	if at == nil {
		return nil
	}
	return problem.New(at.String()+" is not "+string(format), formatAdvice[format])
}
