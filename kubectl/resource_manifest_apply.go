package kubectl

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// unreadyReport is the drift that has a failed wait planned again.
const unreadyReport = "the last apply ended before the object was ready"

// manifestChange is one create or update.
type manifestChange struct {
	*providerMeta
	d           *schema.ResourceData
	prior, args values
	memo        *memo
	request     apply.Request
}

func createManifest(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	*memoOf(ctx) = memo{} // a replacement is handed its predecessor's
	return changeManifest(ctx, s, d, "create")
}

func updateManifest(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	d.Partial(true) // until the write has worked, state stays as it was
	return changeManifest(ctx, s, d, "update")
}

func changeManifest(ctx context.Context, s *providerMeta, d *schema.ResourceData, verb string) (err error) {
	c := manifestChange{providerMeta: s, d: d, prior: values{d.GetRawState()}, args: values{d.GetRawPlan()}, memo: memoOf(ctx)}
	if c.request, err = manifestRequest(c.prior, c.args, values{d.GetRawConfig()}, c.memo); err != nil {
		return err
	}
	if namespace := c.request.Object.Ref().Namespace; namespace != c.args.str("namespace") {
		if err := d.Set("namespace", namespace); err != nil {
			return err
		}
	}
	run := c.write
	if c.memo.StateOnly {
		run = c.storeSettings
	}
	return about(c.request.Object.Ref(), c.args.within(ctx, verb, run))
}

func (c manifestChange) write(ctx context.Context) error {
	result, err := c.Apply(ctx, c.request)
	if err != nil {
		c.memo.Hidden = append(c.memo.Hidden, c.request.OverlayPaths()...)
		return err
	}
	live := result.Live
	if result.Adopted && c.prior.IsNull() && !c.args.flag("apply_only") {
		diagnostics.Warn(ctx, "Existing object adopted",
			"%s existed already. It is now managed by this resource, and destroy will delete it. Set apply_only = true to keep it, or adopt_existing = false to make this an error.", live.Ref())
	}
	// The object is in state from here on, whatever becomes of the wait.
	c.d.Partial(false)
	c.d.SetId(live.Ref().ID())
	*c.memo, c.request.Record = memo{Record: &result.Record}, result.Record
	fingerprint := fingerprintOf(c.request, live, c.args)
	stored := attributes{"uid": live.UID(), "live_uid": live.UID(), "yaml_incluster": fingerprint, "live_manifest_incluster": fingerprint}
	return errors.Join(stored.store(c.d), storeIdentity(c.d, live.Ref()), c.await(ctx, live))
}

// storeSettings is an update that writes nothing to the cluster.
func (c manifestChange) storeSettings(ctx context.Context) error {
	ref := placed(c.request.Object.Ref(), c.d.Id())
	c.Hold(ctx, ref, c.request.UID)
	var live manifest.Object
	if !c.args.known("results") || c.d.HasChanges(waitArguments...) {
		var err error
		if _, live, err = c.Client.Find(ctx, ref); err != nil {
			return apply.Advise(err)
		} else if live == nil && !c.request.Object.Expires() {
			return errors.New("the object has been deleted since the plan\nApply again to create it.")
		}
	}
	c.d.Partial(false)
	*c.memo = memo{Record: &c.request.Record, Hidden: c.memo.Hidden}
	if live == nil {
		results, err := c.args.results(ctx, nil, nil, false)
		if !c.args.known("results") {
			err = errors.Join(err, c.d.Set("results", results))
		}
		return errors.Join(err, storeIdentity(c.d, ref))
	}
	return errors.Join(storeIdentity(c.d, ref), c.await(ctx, live))
}

// await waits for the object, and stores what is read from it afterwards.
func (c manifestChange) await(ctx context.Context, live manifest.Object) error {
	criteria, err := c.args.criteria()
	if err != nil {
		return err
	}
	criteria.Mask = c.request.Secrets()
	live, waitErr := wait.Ready(ctx, c.Client, live, criteria)
	results, err := c.args.results(ctx, live, criteria.Mask, waitErr == nil)
	stored := attributes{"results": results, "drift": ""}
	if c.memo.Unready = waitErr != nil; c.memo.Unready {
		stored["drift"] = unreadyReport
	}
	return errors.Join(waitErr, err, stored.store(c.d))
}

// fingerprintOf is yaml_incluster. It must not depend on an overlay's values.
func fingerprintOf(r apply.Request, live manifest.Object, args values) string {
	written := r.Object.WithMetadata("namespace", live.Ref().Namespace)
	if r.Record.Overlay != nil {
		live = manifest.Mask(r.Record.Overlay).Apply(live)
	}
	return drift.Fingerprint(written, live, args.strings("ignore_fields"))
}

func deleteManifest(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	state := values{d.GetRawState()}
	if state.flag("apply_only") {
		return nil
	}
	mask, _ := state.patterns("sensitive_fields", "mask_paths") // no mistake in these may block a destroy
	cascade := apply.Background
	if state.flag("wait") {
		cascade = apply.Foreground
	}
	return about(state.ref(), state.within(ctx, "delete", func(ctx context.Context) error {
		if object, err := state.object(); err == nil {
			diagnostics.Hide(ctx, mask, object)
		}
		terminating, err := s.Delete(ctx, state.ref(), state.str("uid"), cmp.Or(state.str("delete_cascade"), cascade))
		if err != nil || terminating == nil || !state.flag("wait") {
			return err
		}
		diagnostics.Hide(ctx, mask, terminating)
		return wait.Gone(ctx, s.Client, terminating)
	}))
}
