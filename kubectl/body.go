package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-cty/cty"
	"k8s.io/utils/lru"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

type parsedBody struct {
	manifest.Stream
	err error
}

// recentBodies saves parsing a text again for each of the calls that Terraform
// makes about one resource. It has room for the resources in flight.
var recentBodies = lru.New(32)

func parseBody(text string) (manifest.Stream, error) {
	if cached, ok := recentBodies.Get(text); ok {
		return cached.(parsedBody).Stream, cached.(parsedBody).err
	}
	stream, err := manifest.Parse("yaml_body", text)
	recentBodies.Add(text, parsedBody{stream, err})
	return stream, err
}

func warnOfParse(ctx context.Context, stream manifest.Stream) {
	for _, warning := range stream.Warnings {
		diagnostics.Warn(ctx, "Repeated key", "%s.", warning)
	}
}

// object returns the first object of yaml_body, in its namespace. That there is
// no more than one is for the plan to check.
func (v values) object() (manifest.Object, error) {
	stream, err := parseBody(v.str("yaml_body"))
	if len(stream.Documents) == 0 {
		return nil, cmp.Or(err, errors.New("yaml_body holds no object: give it a manifest with apiVersion, kind and metadata.name"))
	}
	object := stream.Documents[0].Object
	if namespace := v.str("override_namespace"); namespace != "" {
		object = object.WithMetadata("namespace", namespace)
	}
	if err := object.Validate(); err != nil {
		return nil, about(stream.Documents[0].Where(), err)
	}
	return object, nil
}

// object returns the one object that the planned yaml_body may hold.
func (p *plan) object(ctx context.Context) (manifest.Object, error) {
	args := p.args()
	object, err := args.object()
	if err != nil {
		return nil, err
	}
	stream, err := parseBody(args.str("yaml_body"))
	warnOfParse(ctx, stream)
	if count := len(stream.Documents); count > 1 {
		err = fmt.Errorf("yaml_body holds %d documents, and this resource takes one\n"+
			"Use kubectl_bundle, or for_each over provider::kubectl::split_documents() or the manifests of kubectl_file_documents.", count)
	}
	if err != nil && !p.creating() && !p.changed("yaml_body") {
		// Other providers dropped the rest in silence; their state must still plan.
		diagnostics.Warn(ctx, "Only the first document is applied", "%s is all that this resource manages: %v", object.Ref(), err)
		err = nil
	}
	return object, err
}

// shownBody is yaml_body_parsed.
func (v values) shownBody(object manifest.Object) (string, error) {
	mask, err := v.patterns("sensitive_fields")
	return manifest.Mask(mask).Apply(object).YAML(), err
}

// planShownBody leaves another provider's rendering alone until its source changes.
func (p *plan) planShownBody(object manifest.Object) error {
	switch {
	case object == nil || !p.config.known("sensitive_fields"):
		p.unknown("yaml_body_parsed")
	case p.changed("yaml_body", "override_namespace", "sensitive_fields") || p.memo.Origin != "":
		shown, err := p.args().shownBody(object)
		p.planned["yaml_body_parsed"] = cty.StringVal(shown)
		return err
	}
	return nil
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

// isOther reports whether two references in the life of one resource name different objects.
func (p *plan) isOther(before, after manifest.Ref) bool {
	id := p.prior.str("id")
	return placed(before, id).Key() != placed(after, id).Key()
}
