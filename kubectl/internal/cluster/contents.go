package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file lists what a Namespace or a CRD holds.

// listers is how many of a namespace's collections are read at once.
const listers = 16

// Contents calls visit, from one goroutine at a time, with the metadata of each
// object that would be deleted along with a Namespace or CRD. After an error there
// may be more.
func (c *Client) Contents(ctx context.Context, container manifest.Object, visit func(manifest.Object)) error {
	if container.Ref().GroupKind() == manifest.CRDKind {
		return c.instances(ctx, container, visit)
	}
	var groups []metav1.APIGroup
	if err := c.Retry(ctx, func() (err error) { groups, err = c.groups(ctx); return err }); err != nil {
		return err
	}
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(listers)
	for _, group := range groups {
		all.Go(func() error {
			return c.groupContents(ctx, group, container.Ref().Name, func(object manifest.Object) {
				mu.Lock()
				defer mu.Unlock()
				visit(object)
			})
		})
	}
	return all.Wait()
}

func (c *Client) groupContents(ctx context.Context, group metav1.APIGroup, namespace string, visit func(manifest.Object)) (failed error) {
	listed := map[string]bool{}
	for _, version := range group.Versions {
		var resources []metav1.APIResource
		err := c.briefly(ctx, func() (err error) { resources, err = c.discover(ctx, version.GroupVersion); return err })
		if IsMissing(errors.Unwrap(err)) && strings.Contains(group.Name, ".") {
			continue // its last CRD has just been deleted
		}
		failed = cmp.Or(failed, err)
		for _, r := range resources {
			if r.Namespaced && !listed[r.Name] && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") {
				listed[r.Name] = true
				failed = cmp.Or(failed, c.each(ctx, Target{manifest.Ref{APIVersion: version.GroupVersion, Kind: r.Kind, Namespace: namespace}, r.Name}, visit))
			}
		}
	}
	return failed
}

func (c *Client) instances(ctx context.Context, crd manifest.Object, visit func(manifest.Object)) error {
	spec, version := crd.Map("spec"), ""
	for _, v := range spec.Maps("versions") {
		if v["served"] == true && (version == "" || v["storage"] == true) { // the stored one needs no conversion
			version = v.Str("name")
		}
	}
	if version == "" {
		return errors.New("the CRD serves no version")
	}
	return c.each(ctx, Target{manifest.Ref{APIVersion: spec.Str("group") + "/" + version, Kind: spec.Str("names", "kind")}, spec.Str("names", "plural")}, visit)
}

func (c *Client) each(ctx context.Context, t Target, visit func(manifest.Object)) error {
	for query := (Query{Limit: 1000, MetadataOnly: true}); ; {
		var page Page
		err := c.briefly(ctx, func() (err error) { page, err = c.List(ctx, t, query); return err })
		if t.Namespace != "" && errors.Is(err, ErrKindNotServed) && strings.Contains(t.GroupKind().Group, ".") {
			return nil // its CRD has just been deleted
		}
		for _, item := range page.Items {
			visit(item)
		}
		if query.Continue = page.Continue; err != nil || page.Continue == "" {
			return err
		}
	}
}

// briefly retries a few times only: a count that fails is unknown, and no error.
func (c *Client) briefly(ctx context.Context, attempt func() error) error {
	const most = 4
	tries := 0
	return c.Retry(ctx, func() error {
		err := attempt()
		if tries++; err != nil && (tries == most || IsMissing(err) || IsDenied(err)) {
			return Final(err)
		}
		return err
	})
}
