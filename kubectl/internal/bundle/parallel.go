package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

const (
	// writers is how many requests are in flight. The token bucket sets their rate.
	writers = 16
	// together is for waits, which must all run at once and cost nothing meanwhile.
	together = -1
	// maxFailures ends a stage in which everything fails alike, each after its retries.
	maxFailures = writers
)

// each runs work on all things, and reports the failures under their objects' names.
func each[T any](ctx context.Context, things []T, limit int, ref func(T) manifest.Ref, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	var failed atomic.Int32
	failures := make([]error, len(things))
	for i, thing := range things {
		if failed.Load() >= maxFailures {
			break
		}
		group.Go(func() error {
			if err := work(thing); err != nil {
				failures[i] = fmt.Errorf("%s: %w", ref(thing), err)
				failed.Add(1)
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are collected above
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) < 2 {
		return errors.Join(failures...)
	}
	var others []string
	for _, err := range failures[1:] {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		others = append(others, diagnostics.Shorten(ctx, cause, 150))
	}
	return fmt.Errorf("%s\nAlso failed:\n%s", diagnostics.Shorten(ctx, failures[0].Error(), 900), manifest.Enumerate(others, "\n", 3))
}

func itemRef(item Item) manifest.Ref    { return item.Object.Ref() }
func entryRef(entry Entry) manifest.Ref { return entry.Ref }
