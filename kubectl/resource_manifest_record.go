package kubectl

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file translates between a kubectl_manifest's values and package change.

type manifestArgs struct {
	applyArgs
	waitArgs
	fieldsArgs
	Body              string `tf:"yaml_body"`
	OverrideNamespace string `tf:"override_namespace"`
	OverlayVersion    int    `tf:"yaml_overlay_wo_version"`
	ForceNew          bool   `tf:"force_new"`
	UpgradeAPIVersion *bool  `tf:"upgrade_api_version"`
	AdoptExisting     bool   `tf:"adopt_existing"`
	Wait              bool   `tf:"wait"`
	DeleteCascade     string `tf:"delete_cascade"`
}

type manifestState struct {
	manifestArgs
	refArgs
	ID              string `tf:"id"`
	UID             string `tf:"uid"`
	LiveUID         string `tf:"live_uid"`
	Shown           string `tf:"yaml_body_parsed"`
	Drift           string `tf:"drift"`
	Fingerprint     string `tf:"yaml_incluster"`
	LiveFingerprint string `tf:"live_manifest_incluster"`
}

var manifestHolder = change.Holder{ID: change.ManifestID}

func (a manifestArgs) settings() (change.Settings, error) {
	s, err := a.applyArgs.settings()
	s.RefuseExisting, s.ReplaceOnEdit, s.ReplaceOnVersion = !a.AdoptExisting, a.ForceNew, a.UpgradeAPIVersion != nil && !*a.UpgradeAPIVersion
	err = errors.Join(err, a.addTo(&s))
	return s, err
}

func validateManifest(ctx context.Context, config sdkx.Values) error {
	args := sdkx.Decode[manifestArgs](config)
	_, settingsErr := args.settings()
	_, fieldsErr := args.paths()
	if config.Known(sdkx.Names[waitArgs]()...) {
		args.warnIfEmpty(ctx)
	}
	return errors.Join(settingsErr, fieldsErr, args.Timeouts.validate())
}

// desired has no overlay, which only a configuration holds.
func (a manifestArgs) desired(trimmed compat.Trimming) (*change.Desired, error) {
	settings, settingsErr := a.settings()
	object, err := firstObject(a.Body, a.OverrideNamespace)
	if err = cmp.Or(err, settingsErr); err != nil {
		return nil, err
	}
	d := change.NewDesired(compat.Trim(object, trimmed), settings)
	d.OverlayVersion, d.OverlayUnread = a.OverlayVersion, true
	return d, nil
}

// addOverlay reads yaml_overlay_wo.
func addOverlay(d *change.Desired, config sdkx.Values) error {
	const name = "yaml_overlay_wo"
	d.OverlayUnread, d.OverlayUnknown = false, !config.Known(name)
	stream, err := manifest.Parse(name, sdkx.Decode[struct {
		Text string `tf:"yaml_overlay_wo"`
	}](config).Text)
	switch {
	case err != nil || len(stream.Documents) == 0:
		return err
	case len(stream.Documents) > 1:
		return errors.New(name + " holds several documents: give it one fragment")
	}
	d.Overlay, err = apply.NewOverlay(stream.Documents[0].Object, d.Object)
	return problem.About(name, err)
}

// record puts together what attributes and private state say, or what another
// provider's apply would have left.
func (s manifestState) record(private *privateState) *change.Record {
	record := change.Record{Written: compat.LastWrite(s.ServerSideApply, s.FieldManager)}
	if private.Record != nil {
		record = *private.Record
	}
	record.Ref, record.Borrowed = placed(s.ref(), s.ID), strings.Contains(s.Drift, borrowedReport)
	if record.Key = record.Ref.Key(); !record.Pending {
		record.UID = s.UID
	}
	// An imported body is full of defaults, which are not ours to prune. And another
	// provider may have taken a body that we do not.
	if applied, err := s.desired(private.Trimmed); err == nil && record.Origin != change.Imported {
		record.Digest = applied.Digest
		record.SetApplied(applied)
	}
	return &record
}

// storeRecord keeps what the attributes do not say, since Terraform writes out the
// whole state again after each resource.
func storeRecord(private *privateState, record change.Record) {
	record.Key, record.Ref, record.Digest, record.Template, record.Defines, record.Keep, record.Borrowed = "", manifest.Ref{}, "", "", "", false, false
	if !record.Pending {
		record.UID = ""
	}
	private.Record = &record
}

// manifestCase reads a change from prior, which is null for a new resource.
func manifestCase(prior, planned, config sdkx.Values, private *privateState, trimmed compat.Trimming) (c change.Case, err error) {
	c.Holder = manifestHolder
	if c.Desired, err = sdkx.Decode[manifestArgs](planned).desired(trimmed); err != nil {
		return c, err
	}
	if !prior.IsNull() {
		state := sdkx.Decode[manifestState](prior)
		c.Record = state.record(private)
		c.Observed = c.Record.Found
		if c.Observed.Drift = realDrift(state.Drift); state.UID != state.LiveUID {
			c.Observed.Drift, c.Observed.Gone = cmp.Or(c.Observed.Drift, "the object is not the one that was applied"), true
		}
	}
	return c, problem.About(c.Ref(), addOverlay(c.Desired, config))
}

// removal decides on the object of a state, as its destroy does.
func (s manifestState) removal(private *privateState) change.Change {
	holder := manifestHolder
	holder.Forgets = s.ApplyOnly
	return change.Decide(private.Planned.destroyCase(holder, s.record(private)))
}

// resultMask hides what the arguments and the overlay do.
func (a manifestArgs) resultMask(record *change.Record) manifest.Mask {
	settings, _ := a.applyArgs.settings() // a mistake there is reported by the plan
	return apply.WithOverlay(settings.Mask, slices.Concat(record.Overlay, record.Hidden))
}

// fingerprint is yaml_incluster. It must not depend on an overlay's values.
func (a manifestArgs) fingerprint(written manifest.Object, record *change.Record, live manifest.Object) string {
	written = written.WithMetadata("namespace", live.Ref().Namespace)
	if overlaid := slices.Concat(record.Overlay, record.Hidden); len(overlaid) > 0 {
		live = manifest.Mask(overlaid).Apply(live)
	}
	return compat.Fingerprint(written, live, a.IgnoreFields)
}
