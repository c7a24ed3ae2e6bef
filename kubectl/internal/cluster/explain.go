package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// ExplainKind says why a kind is not served, and what to do about it.
func (c *Client) ExplainKind(ctx context.Context, ref manifest.Ref) string {
	if others, _ := c.otherVersions(ctx, ref); len(others) > 0 && others[0].APIVersion != ref.APIVersion {
		return fmt.Sprintf("the cluster does not serve %s in %s\nChange apiVersion to %s.", ref.Kind, ref.APIVersion, others[0].APIVersion)
	}
	if crd, _ := c.definition(ctx, ref); crd != nil {
		return explainCRD(crd, ref)
	}
	text := fmt.Sprintf("the cluster has no kind %s in %s", ref.Kind, ref.APIVersion)
	similar, err := c.resource(ctx, ref.APIVersion, func(r metav1.APIResource) bool {
		return strings.EqualFold(r.Kind, ref.Kind) || strings.EqualFold(r.Name, ref.Kind)
	})
	if err == nil {
		return fmt.Sprintf("%s: did you mean %s?", text, similar.Kind)
	}
	if apiVersion := c.builtInVersion(ctx, ref); apiVersion != "" {
		return fmt.Sprintf("%s: did you mean %s?", text, apiVersion)
	}
	return text + "\nCheck kind and apiVersion against `kubectl api-resources`. If this run installs its CRD, add depends_on for that, or put both in a kubectl_bundle."
}

// builtInVersion returns an API version that serves a built-in kind of ref's name, or "".
func (c *Client) builtInVersion(ctx context.Context, ref manifest.Ref) string {
	if strings.Contains(ref.GroupKind().Group, ".") {
		return "" // a CRD may share a built-in's name
	}
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind != ref.Kind {
			continue
		}
		if target, err := c.Resolve(ctx, manifest.Ref{APIVersion: known.GroupVersion().String(), Kind: known.Kind}); err == nil {
			return target.APIVersion
		}
	}
	return ""
}

// explainCRD says why a CRD that exists does not serve ref.
func explainCRD(crd manifest.Object, ref manifest.Ref) string {
	name := crd.Ref().Name
	if crd.Terminating() {
		return fmt.Sprintf("the CRD %s is terminating\nApply again once it is gone and installed anew.", name)
	}
	var served []string
	for _, version := range crd.Maps("spec", "versions") {
		if version["served"] == true {
			served = append(served, ref.GroupKind().Group+"/"+version.Str("name"))
		}
	}
	if !slices.Contains(served, ref.APIVersion) {
		return fmt.Sprintf("the CRD %s does not serve %s, only [%s]\nChange apiVersion, or serve that version.", name, ref.APIVersion, strings.Join(served, ", "))
	}
	return fmt.Sprintf("the CRD %s is not established yet\nSee `kubectl describe crd %s`.", name, name)
}
