package sdkx

import (
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
)

// Call is one create, read, update, delete or import.
type Call[P any] struct {
	*schema.ResourceData
	// Private is stored as the call leaves it. A data source has none.
	Private *P
}

// Prior returns the state before the call.
func (c Call[P]) Prior() Values {
	if state := c.GetRawState(); !state.IsNull() {
		return Values{state}
	}
	return Values{cty.NullVal(c.GetRawPlan().Type())} // the SDK's has no id and no timeouts
}

// Planned returns the plan: the configuration with its defaults.
func (c Call[P]) Planned() Values { return Values{c.GetRawPlan()} }

// Config returns the configuration, which alone has write-only values.
func (c Call[P]) Config() Values { return Values{c.GetRawConfig()} }

// Attributes are values to store, by name.
type Attributes map[string]any

// Store sets attributes of the new state.
func (c Call[P]) Store(attributes Attributes) (err error) {
	for name, value := range attributes {
		err = errors.Join(err, c.Set(name, value))
	}
	return err
}

// KeepPrior stores the attributes as they were, so that their change is planned again.
func (c Call[P]) KeepPrior(names ...string) (err error) {
	for _, name := range names {
		if old, _ := c.GetChange(name); c.HasChange(name) {
			err = errors.Join(err, c.Set(name, old))
		}
	}
	return err
}

// Operation adapts a create, read, update or delete to the SDK.
func Operation[M, P any](run func(context.Context, M, Call[P]) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		ctx = diagnostics.Start(ctx)
		private, _ := ctx.Value(privateKey{}).(*P)
		err := run(ctx, meta.(M), Call[P]{d, private})
		if t, ok := ctx.Value(turnKey{}).(*turn); ok && t.reading && d.Id() != "" {
			t.noteRefreshed(d.Id())
		}
		return Diagnostics(ctx, err)
	}
}

type importFailureKey struct{}

// Importer adapts an import to the SDK.
func Importer[M, P any](run func(context.Context, M, Call[P]) error) *schema.ResourceImporter {
	return &schema.ResourceImporter{StateContext: func(ctx context.Context, d *schema.ResourceData, meta any) ([]*schema.ResourceData, error) {
		failure := ctx.Value(importFailureKey{}).(*error)
		*failure = run(ctx, meta.(M), Call[P]{d, ctx.Value(privateKey{}).(*P)})
		return []*schema.ResourceData{d}, *failure
	}}
}

// Validator adapts a check of a configuration to the SDK.
func Validator(check func(context.Context, Values) error) []schema.ValidateRawResourceConfigFunc {
	return []schema.ValidateRawResourceConfigFunc{
		func(ctx context.Context, req schema.ValidateResourceConfigFuncRequest, resp *schema.ValidateResourceConfigFuncResponse) {
			ctx = diagnostics.Start(ctx)
			resp.Diagnostics = Diagnostics(ctx, check(ctx, Values{req.RawConfig}))
		},
	}
}
