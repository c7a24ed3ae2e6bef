package render

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// buildTimeout is how long kustomize may take, unless the user says otherwise.
const buildTimeout = 5 * time.Minute

// turn is one use of kustomize. It keeps its OpenAPI schema in package
// variables, so there is only one at a time.
type turn struct {
	deadline time.Time
	ended    chan struct{}
}

var currentTurn atomic.Pointer[turn]

// takeTurn waits for the builds ahead, but not for one that is past its
// deadline: kustomize cannot be stopped, so that one may never end.
func takeTurn(ctx context.Context, timeout time.Duration) (*turn, error) {
	for ctx.Err() == nil {
		mine := &turn{time.Now().Add(timeout), make(chan struct{})}
		if currentTurn.CompareAndSwap(nil, mine) {
			return mine, nil
		}
		if ahead := currentTurn.Load(); ahead != nil {
			select {
			case <-ctx.Done():
			case <-ahead.ended:
			case <-time.After(time.Until(ahead.deadline)):
				return nil, problem.New("kustomize is still busy with another build, which has timed out", "Correct that one, and run again.")
			}
		}
	}
	return nil, ctx.Err()
}

// runKustomize calls build with kustomize in its initial state, and returns when
// it ends or panics, when the time is up, or when ctx is cancelled.
func runKustomize[T any](ctx context.Context, timeout time.Duration, build func() (T, error)) (T, error) {
	var none, result T
	mine, err := takeTurn(ctx, timeout)
	if err != nil {
		return none, err
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // how it reports a schema that it cannot parse, and some malformed objects
				err = errors.New("kustomize gave up: " + oneLine(withoutInput(fmt.Errorf("%v", cause))))
			}
			currentTurn.Store(nil)
			close(mine.ended)
		}()
		openapi.ResetOpenAPI()
		result, err = build()
	}()
	select {
	case <-mine.ended:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	case <-time.After(timeout):
		return none, &problem.Problem{Summary: fmt.Sprintf("kustomize did not finish within %s", timeout), Cause: context.DeadlineExceeded}
	}
}
