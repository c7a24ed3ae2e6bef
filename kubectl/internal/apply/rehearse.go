package apply

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Rehearse has the server check a request without acting on it. What cannot be
// checked yet, for want of a cluster, a kind or a namespace, passes.
func (a *Applier) Rehearse(ctx context.Context, r Request) error {
	diagnostics.Hide(ctx, r.Secrets(), r.Object, r.Previous, r.Overlay)
	var w write
	err := a.Client.Retry(ctx, func() error {
		target, err := a.Client.Resolve(ctx, r.Object.Ref())
		var live manifest.Object
		if err == nil {
			live, err = a.Client.Get(ctx, target)
		}
		if err == nil && !live.Terminating() {
			w = prepare(ctx, r, target, live)
			_, err = a.send(ctx, w, true)
		}
		// Only an object that exists shows that a cluster is there to wait for.
		if cluster.IsMissing(err) || r.UID == "" && cluster.Status(err).Code == 0 || isWebhookDown(err) {
			return nil
		}
		return err
	})
	if err == nil {
		return nil
	}
	if immutableFields(err) != nil {
		// Deleting the object helps only if the new one would be accepted.
		fresh := prepare(ctx, r, w.target, nil)
		_, refusal := a.Client.Create(ctx, w.target, fresh.sent, cluster.Write{Manager: ClientSideManager, Validation: r.Validation, DryRun: true})
		if !passesOnceDeleted(refusal) {
			diagnostics.Warn(ctx, "The object cannot be replaced", "%s has a change to an immutable field, but the server would refuse the new object too: %v", w.target, a.explain(ctx, r, refusal))
			err = refusal
		}
	}
	return a.explain(ctx, r, err)
}

// passesOnceDeleted reports whether a create is refused for nothing but what the
// old object holds: its name, its address or port, or its share of a quota.
func passesOnceDeleted(refusal error) bool {
	return refusal == nil || apierrors.IsAlreadyExists(refusal) ||
		strings.Contains(refusal.Error(), "already allocated") || strings.Contains(refusal.Error(), "exceeded quota")
}

// IsImmutable reports whether err refuses an update that only a new object can have.
func IsImmutable(err error) bool {
	_, ok := errors.AsType[immutableError](err)
	return ok
}
