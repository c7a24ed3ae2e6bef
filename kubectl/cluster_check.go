package kubectl

import (
	"context"
	"fmt"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file notices that the provider points at another cluster than the one that
// a resource was applied to.

// Values of on_cluster_change.
const (
	warnOfClusterChange   = "warn"
	refuseOnClusterChange = "error"
)

// otherCluster reports whether the cluster has changed, and warns or fails if it has.
func (s *providerMeta) otherCluster(ctx context.Context, private *privateState) (bool, error) {
	if private.Cluster.UID == "" || !s.connectable() {
		return false, nil
	}
	now, err := s.Client.Identity(ctx)
	if err != nil && s.refusesOtherCluster {
		if err = s.Client.Retry(ctx, func() (err error) { now, err = s.Client.Identity(ctx); return err }); err != nil {
			return false, problem.About("the cluster's identity", err)
		}
	}
	if now.UID == "" || now.UID == private.Cluster.UID {
		return false, nil
	}
	const summary = "The provider points at another cluster"
	both := fmt.Sprintf("This resource was applied to %s, and the provider now points at %s.", private.Cluster, now)
	if s.refusesOtherCluster {
		return true, &problem.Problem{Summary: summary, Details: []string{both},
			Advice: `Check the kubeconfig and its context. If the cluster has been rebuilt, apply once with on_cluster_change = "warn".`}
	}
	diagnostics.Warn(ctx, summary, "%s An apply writes the objects there, and a destroy leaves those of the first cluster as they are. "+
		`Check the kubeconfig and its context. To have this refused, set on_cluster_change = "error" on the provider.`, both)
	return true, nil
}

// checkClusterOfPlan covers a plan that no refresh has gone before.
func (s *providerMeta) checkClusterOfPlan(ctx context.Context, p *plan) (err error) {
	if p.Pass == sdkx.WithoutRefresh {
		_, err = s.otherCluster(ctx, p.Private)
	}
	return err
}

// checkClusterOfDelete covers a saved plan, whose destroys Terraform does not plan again.
func (s *providerMeta) checkClusterOfDelete(ctx context.Context, private *privateState) (err error) {
	if s.refusesOtherCluster {
		_, err = s.otherCluster(ctx, private)
	}
	return err
}

// inspection returns how a resource's objects are refreshed.
func (s *providerMeta) inspection(private *privateState, engine, show string) apply.Inspection {
	return apply.Inspection{Engine: engine, Show: show, OtherCluster: func(ctx context.Context) (bool, error) { return s.otherCluster(ctx, private) }}
}

// learnCluster gives state that has no cluster the one in which its objects were found.
func (s *providerMeta) learnCluster(ctx context.Context, private *privateState, found bool) {
	if found && private.Cluster.UID == "" {
		private.Cluster, _ = s.Client.Identity(ctx) // otherwise the next refresh learns it
	}
}

// noteCluster stores the cluster that an apply has written to. After a failure,
// some objects may be only in the one on record.
func (s *providerMeta) noteCluster(private *privateState, failure error) {
	if now, asked := s.Client.KnownIdentity(); asked && now.UID != "" && (failure == nil || private.Cluster.UID == "") {
		private.Cluster = now
	}
}
