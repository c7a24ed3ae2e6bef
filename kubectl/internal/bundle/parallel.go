// Package bundle puts the changes to many objects in order, and runs them in parallel.
package bundle

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	// writers is how many requests are in flight: enough for etcd to commit them in
	// batches, and far below what the server queues for one user. The token bucket sets their rate.
	writers = 64
	// together is for waits, which must all run at once and cost nothing meanwhile.
	together = -1
	// maxFailures ends a run in which everything fails alike, each after its retries.
	maxFailures = 16
)

// each runs work on all changes, and reports the failures under their objects' names.
func each(ctx context.Context, changes []change.Change, limit int, work func(i int, c change.Change) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	var failed atomic.Int32
	failures := make([]error, len(changes))
	for i, c := range changes {
		if failed.Load() >= maxFailures {
			break
		}
		group.Go(func() error {
			if failures[i] = problem.About(c.Ref(), work(i, c)); failures[i] != nil {
				failed.Add(1)
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are collected above
	return summarize(ctx, failures)
}

// summarize returns the first failure, with a line on each of the next few.
func summarize(ctx context.Context, failures []error) error {
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) < 2 {
		return append(failures, nil)[0]
	}
	var others []string
	for _, err := range failures[1:] {
		others = append(others, diagnostics.Shorten(ctx, err.Error(), 150))
	}
	return problem.Detail(failures[0], "Also failed: "+manifest.Enumerate(others, "; ", 3))
}

func filter(changes []change.Change, keep func(change.Change) bool) []change.Change {
	var kept []change.Change
	for _, c := range changes {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func isRemoval(c change.Change) bool { return c.Desired == nil }
