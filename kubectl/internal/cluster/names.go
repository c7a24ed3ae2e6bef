package cluster

import (
	"context"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

const namesPerPage = 500

// Names returns at most limit objects of a kind that have the labels. If kind has
// no namespace, it looks in all of them.
func (c *Client) Names(ctx context.Context, kind manifest.Ref, labels string, limit int) (found []manifest.Ref, err error) {
	var target Target
	err = c.Retry(ctx, func() (err error) {
		if target, err = c.Resolve(ctx, kind); IsMissing(err) {
			return Final(c.ExplainKind(ctx, kind))
		}
		return err
	})
	if kind.Namespace == "" {
		target.Namespace = ""
	}
	for query := (Query{Labels: labels, MetadataOnly: true}); err == nil && len(found) < limit; {
		var page Page
		query.Limit = min(limit-len(found), namesPerPage)
		err = c.Retry(ctx, func() (err error) {
			page, err = c.List(ctx, target, query)
			return err
		})
		for _, object := range page.Items {
			found = append(found, object.Ref())
		}
		if query.Continue = page.Continue; page.Continue == "" {
			break
		}
	}
	return found[:min(len(found), limit)], err // an aggregated API may ignore the limit
}
