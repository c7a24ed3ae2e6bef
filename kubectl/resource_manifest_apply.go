package kubectl

import (
	"cmp"
	"context"
	"errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// applyManifest is a create or an update.
func applyManifest(ctx context.Context, s *providerMeta, c call) error {
	creating := c.Prior().IsNull()
	trimmed := trimmingOf(c.Prior(), c.Planned(), *c.Private)
	if c.Partial(!creating); creating { // until the write has worked, state stays as it was
		trimmed = s.trimmings.inherit(c.Planned())
		*c.Private = privateState{Trimmed: trimmed} // a replacement is handed its predecessor's
	} else {
		c.Private.noteForeign()
	}
	facts, err := manifestCase(c.Prior(), c.Planned(), c.Config(), c.Private, trimmed)
	if err != nil {
		return err
	}
	if observed, ok := c.Private.Planned.Observed[facts.Key()]; ok && !creating {
		facts.Observed = observed
	}
	args, decided := sdkx.Decode[manifestArgs](c.Planned()), change.Decide(facts)
	if decided.Op == change.Replace { // Terraform replaces, and not this call
		decided.Op = change.Update
	}
	return problem.About(facts.Ref(), args.Timeouts.within(ctx, verb(c), func(ctx context.Context) error {
		live, err := writeManifest(ctx, s, c, args, &decided)
		if decided.Record == nil {
			return err
		}
		if err == nil {
			c.Partial(false)
			c.Private.Alekc3 = false
			storeTrimming(c, trimmed)
			err = awaitManifest(ctx, s, c, args, decided, live)
		}
		decided.Record.Borrowed = decided.Record.Borrowed && err != nil
		storeRecord(c.Private, *decided.Record)
		return errors.Join(err, c.Set("drift", driftReport("", decided.Record)))
	}))
}

// writeManifest executes the change, if that is a write, and leaves the new record in it.
func writeManifest(ctx context.Context, s *providerMeta, c call, args manifestArgs, decided *change.Change) (manifest.Object, error) {
	stored := sdkx.Attributes{}
	if namespace := decided.Ref().Namespace; namespace != sdkx.Decode[refArgs](c.Planned()).Namespace {
		stored["namespace"] = namespace
	}
	if !decided.Writes() {
		s.Hold(ctx, decided.Record.Ref, decided.Record.UID)
		decided.Record.TakeSettings(decided.Desired)
		decided.Record.Origin, decided.Record.Unready = "", false
		return nil, errors.Join(c.Store(stored), storeIdentity(c, decided.Record.Ref))
	}
	result, err := s.Write(ctx, *decided, nil)
	if decided.Record = result.Record; result.Record == nil || err != nil && !c.Prior().IsNull() {
		return nil, err
	}
	// The object is in state from here on: whatever becomes of the wait, and even if
	// the create has only perhaps landed.
	s.noteCluster(c.Private, err)
	c.SetId(result.Record.Ref.ID())
	stored["uid"], stored["live_uid"] = result.Record.UID, result.Record.UID
	if err == nil {
		fingerprint := args.fingerprint(decided.Desired.Object, result.Record, result.Live)
		stored["yaml_incluster"], stored["live_manifest_incluster"] = fingerprint, fingerprint
	}
	if result.Adopted && c.Prior().IsNull() && !args.ApplyOnly {
		diagnostics.Warn(ctx, "Existing object adopted",
			"%s existed already. It is now managed by this resource, and destroy will delete it. Set apply_only = true to keep it, or adopt_existing = false to make this an error.", result.Record.Ref)
	}
	return result.Live, errors.Join(err, c.Store(stored), storeIdentity(c, result.Record.Ref))
}

// awaitManifest waits for the object, and stores what is read from it afterwards.
func awaitManifest(ctx context.Context, s *providerMeta, c call, args manifestArgs, decided change.Change, live manifest.Object) error {
	if decided.Op == change.None && c.Planned().Known("results") {
		return nil
	}
	live, waitErr := s.Await(ctx, decided.Case, live)
	results, err := args.results(ctx, live, args.resultMask(decided.Record), waitErr == nil && live != nil)
	return errors.Join(waitErr, err, c.Set("results", results))
}

func deleteManifest(ctx context.Context, s *providerMeta, c call) error {
	state := sdkx.Decode[manifestState](c.Prior())
	removal := state.removal(c.Private)
	s.trimmings.bequeath(c.Private.Planned)
	if removal.Reason == change.NotPruning {
		return nil
	}
	deletion := apply.Deletion{Cascade: apply.Background, Leaving: c.Private.Planned.Leaving}
	if state.Wait {
		deletion.Cascade = apply.Foreground
	}
	deletion.Cascade = cmp.Or(state.DeleteCascade, deletion.Cascade)
	return problem.About(state.ref(), state.Timeouts.within(ctx, "delete", func(ctx context.Context) error {
		if applied := removal.Record.Applied; applied != nil {
			diagnostics.Hide(ctx, removal.Mask(), applied.Object)
		}
		if err := s.checkClusterOfDelete(ctx, c.Private); err != nil {
			return err
		}
		done, terminating, err := s.Delete(ctx, removal, deletion)
		if err != nil {
			return err
		}
		if apply.WarnOfLeft(ctx, []change.Change{done}, "was"); terminating == nil || !state.Wait {
			return nil
		}
		return s.AwaitGone(ctx, terminating)
	}))
}
