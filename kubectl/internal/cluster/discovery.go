package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Target is a reference that the cluster can serve. Its namespace is the real
// one: empty for a cluster-scoped kind, and never empty otherwise.
type Target struct {
	manifest.Ref
	Resource string
}

func apiPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

func (t Target) collection() string {
	if t.Namespace == "" {
		return apiPath(t.APIVersion) + "/" + t.Resource
	}
	return apiPath(t.APIVersion) + "/namespaces/" + t.Namespace + "/" + t.Resource
}

func (t Target) path() string { return t.collection() + "/" + t.Name }

// ErrKindNotServed means that the server does not serve a kind in the API
// version asked for. It proves nothing about the kind's objects.
var ErrKindNotServed = errors.New("the cluster does not serve this kind")

// errVersionAbsent is ErrKindNotServed where the whole API version answered 404.
var errVersionAbsent = fmt.Errorf("%w", ErrKindNotServed)

// shared runs fetch once for all concurrent callers with the same key. It
// outlives a caller that gives up, since the others still wait for it.
func shared[T any](ctx context.Context, c *Client, key string, fetch func(context.Context) (T, error)) (T, error) {
	select {
	case result := <-c.flights.DoChan(key, func() (any, error) { return fetch(context.WithoutCancel(ctx)) }):
		value, _ := result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}

// resource finds the first resource of one API version that fits. Only a hit is
// answered from memory: a kind that was missing may have been installed since.
func (c *Client) resource(ctx context.Context, apiVersion string, fits func(metav1.APIResource) bool) (metav1.APIResource, error) {
	isWanted := func(r metav1.APIResource) bool { return !strings.Contains(r.Name, "/") && fits(r) }
	c.mu.Lock()
	resources := c.kinds[apiVersion]
	c.mu.Unlock()
	if i := slices.IndexFunc(resources, isWanted); i >= 0 {
		return resources[i], nil
	}
	resources, err := c.discover(ctx, apiVersion)
	if i := slices.IndexFunc(resources, isWanted); i >= 0 {
		return resources[i], nil
	}
	return metav1.APIResource{}, cmp.Or(err, Missing(ErrKindNotServed))
}

// discover asks for the resources of one API version, and remembers them.
func (c *Client) discover(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	return shared(ctx, c, apiVersion, func(ctx context.Context) ([]metav1.APIResource, error) {
		var list metav1.APIResourceList
		switch err := c.do(ctx, request{verb: "GET", path: apiPath(apiVersion), timeout: c.settings.discoveryTimeout}, &list); {
		case apierrors.IsNotFound(err):
			return nil, Missing(errVersionAbsent)
		case apierrors.IsServiceUnavailable(err):
			return nil, fmt.Errorf("the API %s is unavailable (%w): check `kubectl get apiservices`", apiVersion, err)
		case err != nil:
			return nil, err
		}
		// Two resources may share a kind, as OpenShift's processedtemplates and templates
		// do. The one that can be read holds the objects.
		slices.SortStableFunc(list.APIResources, func(a, b metav1.APIResource) int { return cmp.Compare(rank(a), rank(b)) })
		c.mu.Lock()
		defer c.mu.Unlock()
		c.kinds[apiVersion] = list.APIResources
		return list.APIResources, nil
	})
}

// groups returns the API groups that the server lists, and the core one.
func (c *Client) groups(ctx context.Context) ([]metav1.APIGroup, error) {
	list, err := shared(ctx, c, "/apis", func(ctx context.Context) (list metav1.APIGroupList, err error) {
		err = c.do(ctx, request{verb: "GET", path: "/apis", timeout: c.settings.discoveryTimeout}, &list)
		return list, err
	})
	if apierrors.IsNotFound(err) || err == nil && len(list.Groups) == 0 {
		return nil, errors.New("the server lists no API groups: check that the provider points at an API server")
	}
	return append(slices.Clip(list.Groups), metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: "v1"}}}), err
}

func rank(resource metav1.APIResource) int {
	if slices.Contains(resource.Verbs, "get") {
		return 0
	}
	return 1
}

// Resolve maps a reference to its resource, in exactly the API version it names.
func (c *Client) Resolve(ctx context.Context, ref manifest.Ref) (Target, error) {
	resource, err := c.resource(ctx, ref.APIVersion, func(r metav1.APIResource) bool { return r.Kind == ref.Kind })
	if ref.Namespace = cmp.Or(ref.Namespace, manifest.DefaultNamespace); !resource.Namespaced {
		ref.Namespace = ""
	}
	return Target{ref, resource.Name}, err
}

// KindOf returns the kind whose plural in an ID, or in a URL, is the given one.
func (c *Client) KindOf(ctx context.Context, apiVersion, plural string) (kind string, err error) {
	err = c.Retry(ctx, func() error {
		resource, err := c.resource(ctx, apiVersion, func(r metav1.APIResource) bool { return manifest.IDPlural(r.Kind) == plural || r.Name == plural })
		if kind = resource.Kind; IsMissing(err) {
			return Final(fmt.Errorf("the cluster has no %s in %s: check the ID with `kubectl api-resources`", plural, apiVersion))
		}
		return err
	})
	return kind, err
}

// checkServed turns a 404 for a whole resource into ErrKindNotServed, and
// forgets the discovery result that led to it.
func (c *Client) checkServed(t Target, err error) error {
	if !apierrors.IsNotFound(err) || isAbsent(err) {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.kinds, t.APIVersion)
	return Missing(ErrKindNotServed)
}
