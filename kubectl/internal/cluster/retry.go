package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
)

// retryUnit is what each step of apply_retry_count adds to the time spent retrying.
const retryUnit = 30 * time.Second

// patience returns how long failures of one class are retried.
func patience(class class, retryCount int) time.Duration {
	switch {
	case retryCount == 0, class == permanent, class == denied && retryCount == 1:
		return 0
	case class == missing:
		// Short, because the resource holds one of Terraform's ten slots, and ten
		// such resources would starve the one that they wait for.
		return time.Duration(retryCount) * retryUnit
	}
	return time.Duration(retryCount+1) * retryUnit
}

// Retry runs attempt until it succeeds, fails for good, or has failed in the
// same way for too long. attempt must be safe to repeat after a lost reply.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	pauses := utilwait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.2, Cap: 5 * time.Second, Steps: 10}
	began := map[class]time.Time{}
	var last error
	for {
		start := time.Now()
		err := attempt()
		if err != nil && last != nil && errors.Is(err, context.Cause(ctx)) {
			return fmt.Errorf("%w (%w while retrying)", last, err)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		last = err
		class := classify(err)
		since, seen := began[class]
		if !seen {
			since = c.failingSince(class, start)
			began[class] = since
		}
		left := patience(class, c.settings.retryCount) - time.Since(since)
		// One more try for a request that hung for all the time there was, and after a
		// 401, when client-go has asked the credential plugin for a new token.
		if since.Equal(start) && !seen && c.settings.retryCount > 0 && (IsPassing(err) || apierrors.IsUnauthorized(err)) {
			left = max(left, time.Millisecond)
		}
		if left <= 0 {
			return err
		}
		pause := pauses.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause = max(pause, time.Duration(seconds)*time.Second)
		}
		diagnostics.Log(ctx, "retrying after a failure (%s)", describeForLog(err))
		if !sleep(ctx, min(pause, left)) {
			return fmt.Errorf("%w (%w while retrying)", err, context.Cause(ctx))
		}
	}
}

// failingSince lets requests share the time that a cluster has been down, so
// that a hundred resources do not each wait their own minute for it.
func (c *Client) failingSince(class class, start time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if class == unreachable && !c.downSince.IsZero() && c.downSince.Before(start) {
		return c.downSince
	}
	return start
}

// describeForLog leaves out the server's text, which may quote the request.
func describeForLog(err error) string {
	if status := Status(err); status.Code != 0 {
		return fmt.Sprintf("HTTP %d %s", status.Code, status.Reason)
	}
	return err.Error()
}
