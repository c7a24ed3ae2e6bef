package apply

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Values of delete_cascade.
const (
	Background = "Background"
	Foreground = "Foreground"
)

// Delete deletes the object with the given UID, and no other. It returns the
// object while that is terminating, and nil if there is nothing to wait for.
func (a *Applier) Delete(ctx context.Context, ref manifest.Ref, uid, cascade string) (terminating manifest.Object, err error) {
	err = a.Client.With(ctx, ref, func(target cluster.Target) error {
		defer a.ledger.lock(target)()
		defines, err := a.definedKind(ctx, target)
		if err != nil {
			return err
		}
		if written, ok := a.ledger.protects(target, uid, defines); ok {
			diagnostics.Warn(ctx, "Object not deleted", "%s was left in the cluster, because another resource applied %s in this run. To rename a resource, use a moved block.", target, written)
			return nil
		}
		terminating, err = a.Client.Delete(ctx, target, uid, cascade)
		if !apierrors.IsConflict(err) {
			return err
		}
		live, readErr := a.Client.Get(ctx, target)
		switch {
		case readErr != nil || live == nil:
			return readErr
		case uid != "" && live.UID() != uid:
			diagnostics.Warn(ctx, "Object not deleted", "%s was left in the cluster, because it is not the object that this resource applied: somebody deleted that and created another. If it is not wanted, delete it with kubectl.", target)
			return nil
		case live.Terminating():
			terminating = live
			return nil
		}
		return err
	})
	if errors.Is(err, cluster.ErrKindAbsent) {
		return nil, nil
	}
	return terminating, Advise(err)
}

// definedKind returns the kind that a CRD defines, if this run may have written one.
func (a *Applier) definedKind(ctx context.Context, target cluster.Target) (schema.GroupKind, error) {
	_, group, _ := strings.Cut(target.Name, ".")
	if target.GroupKind() != manifest.CRDKind || !a.ledger.holdsGroup(group) {
		return schema.GroupKind{}, nil
	}
	crd, err := a.Client.Get(ctx, target)
	return schema.GroupKind{Group: group, Kind: crd.Str("spec", "names", "kind")}, err
}
