package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// ExplainKind says why a kind is not served, and what to do about it.
func (c *Client) ExplainKind(ctx context.Context, ref manifest.Ref) error {
	if others, _ := c.otherVersions(ctx, ref); len(others) > 0 && others[0].APIVersion != ref.APIVersion {
		return problem.New(fmt.Sprintf("the cluster does not serve %s in %s", ref.Kind, ref.APIVersion), "Change apiVersion to "+others[0].APIVersion+".")
	}
	if crd, _ := c.definition(ctx, ref); crd != nil {
		return explainCRD(crd, ref)
	}
	text := fmt.Sprintf("the cluster has no kind %s in %s", ref.Kind, ref.APIVersion)
	similar, err := c.resource(ctx, ref.APIVersion, func(r metav1.APIResource) bool {
		return strings.EqualFold(r.Kind, ref.Kind) || strings.EqualFold(r.Name, ref.Kind)
	})
	if err == nil {
		return fmt.Errorf("%s: did you mean %s?", text, similar.Kind)
	}
	if apiVersion := c.builtInVersion(ctx, ref); apiVersion != "" {
		return fmt.Errorf("%s: did you mean %s?", text, apiVersion)
	}
	return problem.New(text, "Check kind and apiVersion against `kubectl api-resources`. If this run installs its CRD, add depends_on for that, or put both in a kubectl_bundle.")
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
func explainCRD(crd manifest.Object, ref manifest.Ref) error {
	name := crd.Ref().Name
	if crd.Terminating() {
		return problem.New("the CRD "+name+" is terminating", "Apply again once it is gone and installed anew.")
	}
	var served []string
	for _, version := range crd.Maps("spec", "versions") {
		if version["served"] == true {
			served = append(served, ref.GroupKind().Group+"/"+version.Str("name"))
		}
	}
	if !slices.Contains(served, ref.APIVersion) {
		return problem.New(fmt.Sprintf("the CRD %s does not serve %s, only [%s]", name, ref.APIVersion, strings.Join(served, ", ")), "Change apiVersion, or serve that version.")
	}
	return problem.New("the CRD "+name+" is not established yet", "See `kubectl describe crd "+name+"`.")
}
