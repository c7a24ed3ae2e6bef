package source

import (
	"context"
	"sync"
)

// memo keeps the first success for each key. Callers with one key take turns,
// so that one's timeout or failure is not another's.
type memo[K comparable, V any] struct{ entries sync.Map }

type memoEntry[V any] struct {
	turn  chan struct{}
	value V
	done  bool
}

func (m *memo[K, V]) get(ctx context.Context, key K, fetch func() (V, error)) (value V, err error) {
	stored, _ := m.entries.LoadOrStore(key, &memoEntry[V]{turn: make(chan struct{}, 1)})
	entry := stored.(*memoEntry[V])
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
	if !entry.done {
		entry.value, err = fetch()
		entry.done = err == nil
	}
	return entry.value, err
}
