package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/lru"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render"
)

// This file reads yaml_body.

type parsedBody struct {
	manifest.Stream
	warnings []diagnostics.Warning
	err      error
}

// recentBodies saves parsing a text again for each of the calls that Terraform
// makes about one resource. It has room for the resources in flight.
var recentBodies = lru.New(32)

func parseBody(text string) parsedBody {
	if cached, ok := recentBodies.Get(text); ok {
		return cached.(parsedBody)
	}
	stream, err := manifest.Parse("yaml_body", text)
	parsed := parsedBody{stream, parseWarnings(stream), err}
	recentBodies.Add(text, parsed)
	return parsed
}

func parseWarnings(stream manifest.Stream) (warnings []diagnostics.Warning) {
	for _, warning := range stream.Warnings {
		warnings = append(warnings, diagnostics.Warning{Summary: "Repeated key", Detail: warning + "."})
	}
	return warnings
}

func warnOfParse(ctx context.Context, stream manifest.Stream) {
	for _, warning := range parseWarnings(stream) {
		diagnostics.Warn(ctx, warning.Summary, "%s", warning.Detail)
	}
}

// kustomized returns the documents of a text, with a kustomization applied if there is one.
func kustomized(ctx context.Context, text, kustomization string) (parsed parsedBody) {
	if kustomization == "" {
		return parseBody(text)
	}
	key := [2]string{text, kustomization}
	if cached, ok := recentBodies.Get(key); ok {
		return cached.(parsedBody)
	}
	plain := parseBody(text)
	if plain.err != nil {
		return parsedBody{err: plain.err}
	}
	out, warnings, err := render.OverlayStream(ctx, plain.Stream, kustomization)
	if err != nil {
		return parsedBody{err: err}
	}
	parsed.Stream, parsed.err = manifest.Parse("the output of kustomization", out)
	for _, warning := range warnings {
		parsed.warnings = append(parsed.warnings, diagnostics.Warning{Summary: "Check the kustomization", Detail: warning})
	}
	recentBodies.Add(key, parsed)
	return parsed
}

// idleHooks are the events of Helm's that are no install and no upgrade.
var idleHooks = []string{"pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "test-failure"}

// withoutIdleHooks leaves out what `helm template` prints, and `helm install` would not create.
func withoutIdleHooks(documents []manifest.Document) (kept []manifest.Document, skipped []string) {
	for _, document := range documents {
		events := strings.Split(document.Object.Str("metadata", "annotations", "helm.sh/hook"), ",")
		if slices.ContainsFunc(events, func(event string) bool { return !slices.Contains(idleHooks, strings.ToLower(strings.TrimSpace(event))) }) {
			kept = append(kept, document)
		} else {
			skipped = append(skipped, document.Object.Ref().String())
		}
	}
	return kept, skipped
}

// firstObject returns the first object of yaml_body, in its namespace. That there is
// no more than one is for the plan to check.
func firstObject(body, namespace string) (manifest.Object, error) {
	parsed := parseBody(body)
	if len(parsed.Documents) == 0 {
		return nil, cmp.Or(parsed.err, errors.New("yaml_body holds no object: give it a manifest with apiVersion, kind and metadata.name"))
	}
	object := parsed.Documents[0].Object
	if namespace != "" {
		object = object.WithMetadata("namespace", namespace)
	}
	if err := object.Validate(); err != nil {
		return nil, problem.About(parsed.Documents[0].Where(), err)
	}
	return object, nil
}

// checkSingle refuses a planned yaml_body that holds more than its first object.
func checkSingle(ctx context.Context, p *plan, body string, first manifest.Ref) error {
	parsed := parseBody(body)
	warnOfParse(ctx, parsed.Stream)
	err := parsed.err
	if count := len(parsed.Documents); count > 1 {
		err = problem.New(fmt.Sprintf("yaml_body holds %d documents, and this resource takes one", count),
			"Use kubectl_bundle, or for_each over provider::kubectl::split_documents() or the manifests of kubectl_file_documents.")
	}
	if err != nil && !p.Creating() && !p.Changed("yaml_body") {
		// Other providers dropped the rest in silence; their state must still plan.
		diagnostics.Warn(ctx, "Only the first document is applied", "%s is all that this resource manages: %s", first, problem.Text(err))
		return nil
	}
	return err
}

// shownBody is yaml_body_parsed. A value that it has hidden stays hidden.
func shownBody(object manifest.Object, sensitiveFields []string, record *change.Record, shownBefore string) string {
	mask, _ := patterns("sensitive_fields", sensitiveFields) // a mistake there is reported by the plan
	before, _ := firstObject(shownBefore, "")
	for _, pattern := range record.Mask() {
		if value, _ := pattern.Get(before); value == manifest.Masked {
			mask = append(mask, pattern)
		}
	}
	return manifest.Mask(mask).Apply(object).YAML()
}

// placed returns a reference with the namespace that it has in the cluster,
// given the ID of an object of the same kind.
func placed(ref manifest.Ref, id string) manifest.Ref {
	ref.Namespace = cmp.Or(ref.Namespace, manifest.DefaultNamespace)
	if known, _, ok := manifest.ParseID(id); ok && known.Namespace == "" {
		ref.Namespace = ""
	}
	return ref
}

// The lines of `drift` that have a failed apply planned again. The second also tells
// the delete of a tainted resource, which gets no private state, to leave the object.
const (
	unreadyReport  = "the last apply ended before the object was ready"
	borrowedReport = "the object was there before the create that failed, and is not deleted"
)

// driftReport is the drift attribute of a resource of one object.
func driftReport(found string, record *change.Record) string {
	for line, holds := range map[string]bool{unreadyReport: record.Unready && !record.Borrowed, borrowedReport: record.Borrowed} {
		if holds {
			found = strings.TrimSpace(strings.TrimSpace(found) + "\n" + line)
		}
	}
	return found
}

// realDrift is the reverse.
func realDrift(report string) string {
	return strings.TrimSpace(strings.NewReplacer(unreadyReport, "", borrowedReport, "").Replace(report))
}
