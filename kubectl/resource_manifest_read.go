package kubectl

import (
	"context"
	"errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func refreshManifest(ctx context.Context, s *providerMeta, state manifestState, private *privateState, record *change.Record) (apply.Finding, error) {
	in := s.inspection(private, state.DriftEngine, state.ShowDriftValues)
	in.Untouched = func(live manifest.Object) bool {
		return state.fingerprint(record.Applied.Object, record, live) == state.Fingerprint
	}
	return s.Refresh(ctx, change.Case{Holder: manifestHolder, Record: record, Desired: record.Applied}, in, nil)
}

func readManifest(ctx context.Context, s *providerMeta, c call) error {
	state := sdkx.Decode[manifestState](c.Prior())
	c.Private.noteForeign()
	records := []change.Record{*state.record(c.Private)}
	record := &records[0]
	if err := storeIdentity(c, record.Ref); err != nil || !s.refreshable(ctx) {
		return err
	}
	found, err := refreshManifest(ctx, s, state, c.Private, record)
	switch {
	case err != nil:
		return problem.About(record.Ref, err)
	case found.Lost:
		c.SetId("")
		return nil
	case found.Live == nil && found.Drift != "":
		return c.Store(sdkx.Attributes{"drift": driftReport(found.Drift, record), "live_uid": ""}) // so that the plan expects a new one
	case found.Live == nil:
		return c.Set("drift", "")
	}
	s.FindShared(ctx, records)
	s.learnCluster(ctx, c.Private, found.Confirmed)
	storeRecord(c.Private, *record)
	results, err := state.results(ctx, found.Live, state.resultMask(record), false)
	stored := sdkx.Attributes{"drift": driftReport(found.Drift, record), "results": results, "uid": record.UID, "live_uid": found.Live.UID()}
	fingerprint := ""
	if record.Applied != nil {
		fingerprint = state.fingerprint(record.Applied.Object, record, found.Live)
	}
	stored["yaml_incluster"], stored["live_manifest_incluster"] = compat.Fingerprints(state.Fingerprint, fingerprint, found.Drift != "")
	if found.Live.Terminating() && found.Drift != "" {
		stored["live_uid"] = ""
	}
	return errors.Join(err, c.Store(stored))
}
