package kubectl

import (
	"context"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file is about the value that a document loses if its text is trimmed.

// trimmings is what one run learns of them in one call, and needs in another.
type trimmings struct {
	// offered says, by the digest of a document in `documents`, where it is from.
	offered sync.Map
	// inherited holds, by key, the trimming that a replacement's delete leaves to
	// its create, which Terraform hands no private state.
	inherited sync.Map
}

func digestOf(object manifest.Object) string {
	return change.NewDesired(object, change.Settings{}).Digest
}

// offer notes a text in `documents` that is not exact. A data source cannot tell
// whether anything uses it.
func (t *trimmings) offer(document manifest.Document, text string) {
	if object, err := firstObject(text, ""); err == nil {
		t.offered.Store(digestOf(object), document.Where())
	}
}

// warn is for the changes of a plan that write such a text.
func (t *trimmings) warn(ctx context.Context, changes ...change.Change) {
	for _, c := range changes {
		if !c.Writes() {
			continue
		}
		if where, ok := t.offered.Load(c.Desired.Digest); ok {
			diagnostics.Warn(ctx, "A value is trimmed in documents",
				"%s: documents trims %s, which takes away a block scalar's last newline or a no-break or other Unicode space. Use manifests, which keeps it.", where, c.Ref())
		}
	}
}

// noteForeign must see the private state of an existing kubectl_manifest before a
// record is stored in it. Every release of ours stores one.
func (p *privateState) noteForeign() { p.Foreign = p.Foreign || p.Record == nil }

// trimmingOf returns the value of a planned yaml_body that stays as another provider trimmed it.
func trimmingOf(prior, planned sdkx.Values, private privateState) compat.Trimming {
	if private.noteForeign(); prior.IsNull() || !private.Foreign && private.Trimmed == nil {
		return nil
	}
	if !prior.Differs(planned, "yaml_body", "override_namespace") {
		return private.Trimmed
	}
	before, after := sdkx.Decode[manifestState](prior), sdkx.Decode[manifestArgs](planned)
	last, _ := firstObject(before.Body, before.OverrideNamespace)
	next, _ := firstObject(after.Body, after.OverrideNamespace)
	switch record := before.record(&private); {
	case record.Place(next.Ref()).Key() != record.Ref.Key():
		return nil // a new object gets the exact value
	case private.Foreign:
		return compat.FindTrimming(last, next)
	}
	return compat.FollowTrimming(private.Trimmed, last, next)
}

// keepTrimmedBody plans yaml_body as it is in state, if the trimming is all that sets it apart.
func keepTrimmedBody(p *plan, trimmed compat.Trimming) {
	if trimmed == nil || p.Private.Trimmed != nil {
		return
	}
	last, _ := firstObject(sdkx.Decode[manifestArgs](p.Prior).Body, "")
	next, _ := firstObject(sdkx.Decode[manifestArgs](p.Planned()).Body, "")
	if manifest.Equal(compat.Trim(next, trimmed), last) {
		p.Keep("yaml_body")
	}
}

// storeTrimming is for the moment at which state takes the planned yaml_body.
func storeTrimming(c call, trimmed compat.Trimming) {
	c.Private.Trimmed = trimmed
	c.Private.Foreign = c.Private.Foreign && !c.Prior().Differs(c.Planned(), "yaml_body")
}

// bequeath is for the delete of a replacement.
func (t *trimmings) bequeath(plan planned) {
	if plan.Trimmed != nil {
		t.inherited.Store(plan.Keys[0], plan.Trimmed)
	}
}

// inherit is for its create.
func (t *trimmings) inherit(planned sdkx.Values) compat.Trimming {
	args := sdkx.Decode[manifestArgs](planned)
	object, _ := firstObject(args.Body, args.OverrideNamespace)
	stored, _ := t.inherited.LoadAndDelete(object.Key())
	trimmed, _ := stored.(compat.Trimming)
	return trimmed
}
