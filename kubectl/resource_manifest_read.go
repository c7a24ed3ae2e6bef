package kubectl

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// inspection is what a look at a kubectl_manifest's object found.
type inspection struct {
	request     apply.Request   // with no Object if the body in state cannot be read
	live        manifest.Object // nil if the object is proven absent
	expired     bool            // it is a Job that has run, and that its TTL has removed
	report      string
	fingerprint string
}

func inspectManifest(ctx context.Context, s *providerMeta, state values, m *memo) (found inspection, err error) {
	request, bodyErr := manifestRequest(state, state, values{cty.NilVal}, m)
	target, live, err := s.Client.Find(ctx, state.ref())
	if found = (inspection{request: request, live: live}); err == nil && !m.Unready {
		found.expired, err = s.Expired(ctx, request, live)
	}
	if err != nil || live == nil || found.expired || bodyErr != nil || m.Origin == originImport {
		return found, apply.Advise(err)
	}
	found.fingerprint = fingerprintOf(request, live, state)
	var record apply.Record
	found.report, record, err = s.Drift(ctx, apply.Inspection{
		Request: request, Target: target, Live: live,
		Engine: state.str("drift_engine"), Show: state.str("show_drift_values"),
		Untouched: found.fingerprint == state.str("yaml_incluster"),
	})
	m.Record = &record
	return found, err
}

func readManifest(ctx context.Context, s *providerMeta, d *schema.ResourceData) error {
	state, m := values{d.GetRawState()}, memoOf(ctx)
	ref := placed(state.ref(), d.Id())
	if err := storeIdentity(d, ref); err != nil || !s.refreshable(ctx) {
		return err
	}
	found, err := inspectManifest(ctx, s, state, m)
	if err != nil {
		return about(ref, err)
	}
	if found.live == nil {
		if !found.expired {
			d.SetId("")
		}
		return d.Set("drift", "")
	}
	s.Refreshed(ctx, ref, found.live.UID())
	if m.Unready {
		found.report = strings.TrimSpace(strings.TrimSpace(found.report) + "\n" + unreadyReport)
	}
	results, err := state.results(ctx, found.live, found.request.Secrets(), false)
	stored := attributes{"drift": found.report, "results": results, "uid": cmp.Or(state.str("uid"), found.live.UID()), "live_uid": found.live.UID()}
	// The two fingerprints are equal exactly if there is no drift. alekc/kubectl's
	// own form of them is kept until the next write, so that nothing seems to change.
	applied := state.str("yaml_incluster")
	switch {
	case found.report != "":
		stored["live_manifest_incluster"] = found.fingerprint
	case found.fingerprint == "" || strings.Contains(applied, "="):
		stored["live_manifest_incluster"] = applied
	default:
		stored["yaml_incluster"], stored["live_manifest_incluster"] = found.fingerprint, found.fingerprint
	}
	if found.live.Terminating() && found.report != "" {
		stored["live_uid"] = "" // so that the plan expects a new one
	}
	return errors.Join(err, stored.store(d))
}
