package cluster

import (
	"context"
	"slices"
	"sync"

	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"

// APIs returns the resources of every API version that the cluster lists, as it
// is now. A version whose own server is down has none.
func (c *Client) APIs(ctx context.Context) (map[string][]metav1.APIResource, error) {
	apis := map[string][]metav1.APIResource{}
	var listed []string // by a server older than 1.30, which has to be asked for each
	for _, root := range []string{"/api", "/apis"} {
		var reply struct {
			Items    []apidiscovery.APIGroupDiscovery `json:"items"`
			Groups   []metav1.APIGroup                `json:"groups"`
			Versions []string                         `json:"versions"`
		}
		if err := c.Retry(ctx, func() error {
			return c.do(ctx, request{verb: "GET", path: root, header: [2]string{"Accept", aggregatedDiscovery}}, &reply)
		}); err != nil {
			return nil, err
		}
		for _, group := range reply.Items {
			for _, version := range group.Versions {
				apis[schema.GroupVersion{Group: group.Name, Version: version.Version}.String()] = flatten(version)
			}
		}
		listed = append(listed, reply.Versions...)
		for _, group := range reply.Groups {
			for _, version := range group.Versions {
				listed = append(listed, version.GroupVersion)
			}
		}
	}
	lists, errs := make([]metav1.APIResourceList, len(listed)), make([]error, len(listed))
	var all sync.WaitGroup
	for i, apiVersion := range listed {
		all.Go(func() {
			errs[i] = c.Retry(ctx, func() error {
				err := c.do(ctx, request{verb: "GET", path: apiPath(apiVersion), timeout: c.settings.discoveryTimeout}, &lists[i])
				if slices.Contains([]int32{403, 404, 503}, Status(err).Code) {
					return nil
				}
				return err
			})
		})
	}
	all.Wait()
	for i, apiVersion := range listed {
		if apis[apiVersion] = lists[i].APIResources; errs[i] != nil {
			return nil, errs[i]
		}
	}
	return apis, nil
}

func flatten(version apidiscovery.APIVersionDiscovery) (resources []metav1.APIResource) {
	for _, r := range version.Resources {
		add := func(name string, kind *metav1.GroupVersionKind, verbs []string) {
			if kind != nil && kind.Kind != "" {
				resources = append(resources, metav1.APIResource{Name: name, Kind: kind.Kind, Verbs: verbs, Namespaced: r.Scope == apidiscovery.ScopeNamespace})
			}
		}
		add(r.Resource, r.ResponseKind, r.Verbs)
		for _, sub := range r.Subresources {
			add(r.Resource+"/"+sub.Subresource, sub.ResponseKind, sub.Verbs)
		}
	}
	return resources
}
