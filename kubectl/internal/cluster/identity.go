package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Identity tells one cluster from another: by the UID of kube-system, which lasts
// as long as the cluster does. Server is only for messages.
type Identity struct {
	UID    string `json:"uid"`
	Server string `json:"server"`
}

func (i Identity) String() string { return fmt.Sprintf("%s (kube-system %s)", i.Server, i.UID) }

// Identity asks the cluster once. It is zero if the user may not read it.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	return shared(ctx, c, "identity", func(ctx context.Context) (Identity, error) {
		if identity, asked := c.KnownIdentity(); asked {
			return identity, nil
		}
		namespace, err := c.Get(ctx, Target{manifest.Ref{APIVersion: "v1", Kind: "Namespace", Name: metav1.NamespaceSystem}, "namespaces"})
		if err != nil && !apierrors.IsForbidden(err) && !IsMissing(err) {
			return Identity{}, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.identity = (&Identity{}); namespace != nil {
			*c.identity = Identity{namespace.UID(), withoutPassword(c.conn.config.Host)}
		}
		return *c.identity, nil
	})
}

// KnownIdentity returns what Identity has found, and sends no request.
func (c *Client) KnownIdentity() (identity Identity, asked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.identity == nil {
		return identity, false
	}
	return *c.identity, true
}
