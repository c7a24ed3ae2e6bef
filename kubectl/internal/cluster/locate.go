package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// This file reaches objects that may exist already, or proves that they do not.

// ErrKindAbsent means that no version of a kind exists, and so none of its objects.
var ErrKindAbsent = errors.New("the cluster has no such kind")

// otherVersions returns the API versions besides ref's that serve its kind. If it
// finds none, and one that the server lists has answered 404, the error says so.
func (c *Client) otherVersions(ctx context.Context, ref manifest.Ref) (targets []Target, err error) {
	groups, err := c.groups(ctx)
	if err != nil {
		return nil, err
	}
	var doubt error
	for _, group := range groups {
		if group.Name != ref.GroupKind().Group {
			continue
		}
		for _, served := range group.Versions { // the preferred one is first
			other := ref
			other.APIVersion = served.GroupVersion
			switch target, err := c.Resolve(ctx, other); {
			case err == nil:
				targets = append(targets, target)
			case errors.Is(err, errVersionAbsent):
				doubt = Missing(problem.New("the server lists the API "+other.APIVersion+" but answers 404 for it, so nothing proves that the object is gone",
					"Check the proxy in front of the API server, and `kubectl get apiservices`."))
			case !IsMissing(err):
				return nil, err
			}
		}
	}
	if targets != nil {
		return targets, nil
	}
	return nil, doubt
}

// Locate maps a reference to an object that may exist already. If its API
// version is not served, another is used. ErrKindAbsent is proof of absence.
func (c *Client) Locate(ctx context.Context, ref manifest.Ref) (Target, error) {
	target, err := c.Resolve(ctx, ref)
	if !IsMissing(err) {
		return target, err
	}
	others, doubt := c.otherVersions(ctx, ref)
	if doubt != nil && !IsMissing(doubt) {
		return target, doubt
	}
	if len(others) > 0 {
		if used := others[0].APIVersion; used != ref.APIVersion {
			diagnostics.Warn(ctx, "API version no longer served", "%s: the cluster does not serve %s, so the object was reached through %s. Change its apiVersion.", ref, ref.APIVersion, used)
		}
		return others[0], nil
	}
	crd, err := c.definition(ctx, ref)
	switch {
	case err != nil:
		return target, err
	case crd != nil && !crd.Terminating():
		return target, Missing(fmt.Errorf("%w: %w", ErrKindNotServed, explainCRD(crd, ref)))
	case crd == nil && doubt != nil:
		return target, doubt
	}
	return target, ErrKindAbsent
}

// With runs use on the object's target, with retries. It returns ErrKindAbsent
// if there is no such kind.
func (c *Client) With(ctx context.Context, ref manifest.Ref, use func(Target) error) error {
	attempt := func() error {
		target, err := c.Locate(ctx, ref)
		if err != nil {
			return err
		}
		return use(target)
	}
	return c.Retry(ctx, func() error {
		if err := attempt(); !errors.Is(err, ErrKindNotServed) {
			return err
		}
		return attempt() // discovery was out of date, and has been forgotten
	})
}

// Find returns an object, or nil if it or its whole kind is proven absent.
func (c *Client) Find(ctx context.Context, ref manifest.Ref) (target Target, object manifest.Object, err error) {
	err = c.With(ctx, ref, func(t Target) (err error) {
		target = t
		object, err = c.Get(ctx, t)
		return err
	})
	if errors.Is(err, ErrKindAbsent) {
		return target, nil, nil
	}
	return target, object, err
}
