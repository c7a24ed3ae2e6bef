package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// dryRun has the server check a write without acting on it. What cannot be checked
// yet, for want of a cluster, a kind or a namespace, passes.
func (a *Applier) dryRun(ctx context.Context, c change.Case, force bool) error {
	r := newRequest(ctx, c)
	r.ForceConflicts = r.ForceConflicts || force
	var w write
	err := a.Client.Retry(ctx, func() error {
		target, err := a.Client.Resolve(ctx, r.object.Ref())
		var live manifest.Object
		if err == nil {
			live, err = a.Client.Get(ctx, target)
		}
		if err == nil && !live.Terminating() {
			w = prepare(ctx, r, target, live)
			_, err = a.send(ctx, &w, true)
		} else if r.uid == "" && cluster.Status(err).Code == 0 {
			return nil // only an object that exists shows that a cluster is there to wait for
		}
		if cluster.IsMissing(err) || cluster.IsWebhookDown(err) || errors.Is(err, errNeedsClearing) {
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
	return refusal == nil || apierrors.IsAlreadyExists(refusal) || IsAllocated(refusal) || strings.Contains(refusal.Error(), "exceeded quota")
}

// IsAllocated reports whether a Service is refused for a port or an address that another has.
func IsAllocated(err error) bool {
	return err != nil && strings.Contains(err.Error(), "already allocated")
}

// isImmutable reports whether err refuses an update that only a new object can have.
func isImmutable(err error) bool {
	_, ok := errors.AsType[immutableError](err)
	return ok
}

// Blocks reports whether an object to be pruned has a port or an address that the
// desired Service names.
func (a *Applier) Blocks(ctx context.Context, pruned change.Change, service manifest.Object) bool {
	if pruned.Ref().GroupKind() != service.Ref().GroupKind() {
		return false
	}
	_, live, _ := a.Client.Find(ctx, pruned.Record.Ref) // if that fails, the refusal stands
	return slices.ContainsFunc(allocations(live), func(value string) bool { return slices.Contains(allocations(service), value) })
}

func allocations(service manifest.Object) (values []string) {
	spec := service.Map("spec")
	all := append([]any{spec["clusterIP"], spec["healthCheckNodePort"]}, spec.List("clusterIPs")...)
	for _, port := range spec.Maps("ports") {
		all = append(all, port["nodePort"])
	}
	for _, value := range all {
		if !isBlank(value) && value != "None" {
			values = append(values, manifest.Text(value))
		}
	}
	return values
}
