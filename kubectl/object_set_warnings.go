package kubectl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file has what a plan of many objects says beside `changes`. Terraform demands
// the same `changes` when it plans again during apply, by when other resources have
// altered the cluster, and so what the cluster says goes into warnings.

// warn says what holds whether or not anything changes.
func (w wanted) warn(ctx context.Context, changes []change.Change) {
	for _, warning := range w.warnings {
		diagnostics.Warn(ctx, warning.Summary, "%s", warning.Detail)
	}
	if len(changes) > 0 {
		w.rules.warnOfUnused(ctx, changes)
	}
}

// warnOfText says what is surprising in a text that is about to be applied.
func (w wanted) warnOfText(ctx context.Context) {
	if w.skipped != nil {
		diagnostics.Warn(ctx, "Helm hooks are skipped", "Helm runs these only at a delete, a rollback or a test, so they are not applied: %s. kubectl_chart runs delete hooks.",
			manifest.Enumerate(w.skipped, ", ", 10))
	}
	if stranded := strandedReferences(w.documents, w.placement.Override); stranded != nil {
		diagnostics.Warn(ctx, "override_namespace leaves references behind",
			"It moves objects, but not the references to them, and these still name the old namespace: %s. Use kustomization = %q in its place, which moves both.",
			manifest.Enumerate(stranded, ", ", 10), "namespace: "+w.placement.Override)
	}
}

// strandedReferences names the objects that refer to one of the text's service
// accounts or Services in a namespace that it is moved out of.
func strandedReferences(documents []manifest.Document, namespace string) (stranded []string) {
	if namespace == "" {
		return nil
	}
	own := map[manifest.Ref]bool{}
	for _, document := range documents {
		own[document.Object.Ref()] = true
	}
	for _, document := range documents {
		o := document.Object
		services := []manifest.Object{o.Map("spec", "service"), o.Map("spec", "conversion", "webhook", "clientConfig", "service")}
		for _, webhook := range o.Maps("webhooks") {
			services = append(services, webhook.Map("clientConfig", "service"))
		}
		if slices.ContainsFunc(append(services, o.Maps("subjects")...), func(to manifest.Object) bool {
			ref := manifest.Ref{APIVersion: "v1", Kind: cmp.Or(to.Str("kind"), "Service"), Namespace: to.Str("namespace"), Name: to.Str("name")}
			return ref.Namespace != "" && ref.Namespace != namespace && (own[ref] || own[manifest.Ref{APIVersion: "v1", Kind: ref.Kind, Name: ref.Name}])
		}) {
			stranded = append(stranded, o.Ref().Kind+" "+o.Ref().Name)
		}
	}
	return stranded
}

// warnOfUnknownText names what an update may delete, since `changes` cannot.
func warnOfUnknownText(ctx context.Context, p *plan, prior stored) {
	args := sdkx.Decode[setArgs](p.Planned())
	var data, others, jobs []string
	for _, record := range prior.inventory.Records {
		switch {
		case record.Keep:
		case record.Ref.HoldsData():
			data = append(data, record.Key)
		case record.Ref.GroupKind() == manifest.JobKind:
			jobs = append(jobs, record.Key)
			fallthrough
		default:
			others = append(others, record.Key)
		}
	}
	var risks []string
	if jobs != nil {
		risks = append(risks, "Any of these Jobs whose template changes will be replaced: "+manifest.Enumerate(jobs, ", ", 8)+".")
	}
	if args.ReplaceImmutable || slices.ContainsFunc(args.Rules, func(r ruleArgs) bool { return r.ReplaceImmutable == "true" }) {
		risks = append(risks, `No other object is replaced: if one has to be, Terraform stops with "inconsistent final plan" before anything is written, and the next plan names it.`)
	}
	if all := append(data, others...); all != nil && (args.Prune || !p.Config.Known("prune")) {
		risks = append(risks, "Any object that the text no longer has will be pruned. Those are the keys of objects above: "+manifest.Enumerate(all, ", ", 15)+".")
	}
	if risks != nil && !args.ApplyOnly && !p.Creating() {
		diagnostics.Warn(ctx, "The objects are not known until apply", "%s", strings.Join(risks, " "))
	}
}

func warnOfReplace(ctx context.Context, c change.Change, pass sdkx.Pass) {
	if c.Reason != change.Immutable {
		return
	}
	detail := strings.Join(c.Observed.Immutable, ", ") + " cannot be changed, so the object will be deleted and created again."
	if pass == sdkx.WithoutRefresh {
		detail += ` If the plan did not say so, Terraform stops with "inconsistent final plan". The object is untouched then: apply again.`
	}
	diagnostics.Warn(ctx, c.Ref().String()+" will be replaced", "%s", detail)
}

func warnOfAdoptions(ctx context.Context, diffs map[string]string) {
	const most = 15
	var same, changed []string
	for _, key := range slices.Sorted(maps.Keys(diffs)) {
		if diffs[key] == "" {
			same = append(same, key)
		} else {
			changed = append(changed, key)
		}
	}
	for _, key := range changed[:min(len(changed), most)] {
		diagnostics.Warn(ctx, key+" exists, and will be adopted", "The adoption changes:\n%s", diffs[key])
	}
	if len(changed) > most {
		diagnostics.Warn(ctx, change.Count(len(changed)-most, "more object")+" will be adopted and changed", "%s.", manifest.Enumerate(changed[most:], ", ", 25))
	}
	if same != nil {
		diagnostics.Warn(ctx, change.Count(len(same), "existing object")+" will be adopted with no change", "%s.", manifest.Enumerate(same, ", ", 25))
	}
}

// warnOfResuming says what Terraform's "replace" of a failed create comes to.
func warnOfResuming(ctx context.Context, changes []change.Change) {
	detail := "Terraform calls it a replacement, but the objects that it made stay as they are."
	if attention := change.Describe(changes, drift.ShowNone).Attention; attention != nil {
		detail += " Apart from that:\n" + strings.Join(attention, "\n")
	}
	diagnostics.Warn(ctx, "The create that failed will be carried on", "%s", detail)
}
