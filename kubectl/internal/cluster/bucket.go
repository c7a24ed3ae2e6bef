package cluster

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// slowestQPS is as far as 429s bring the rate down. Below it, what slows the
	// client is that each refused request waits out its Retry-After.
	slowestQPS = 50
	// doublingTime is how long a lowered rate takes to double, if no 429 comes.
	doublingTime = 2 * time.Second
)

// bucket is the client's one token bucket. While the server is short of capacity,
// it fills more slowly than the user's qps, and holds no burst.
type bucket struct {
	qps     float64
	burst   int
	limiter *rate.Limiter

	mu       sync.Mutex
	slowedTo float64 // 0 at full speed
	slowedAt time.Time
}

func newBucket(qps float64, burst int) *bucket {
	return &bucket{qps: qps, burst: burst, limiter: rate.NewLimiter(rate.Limit(qps), burst)}
}

// take waits for a token, and reports whether it came before ctx ended. It does not
// use Limiter.Wait, which fails early if the token would come after the deadline.
func (b *bucket) take(ctx context.Context) bool {
	b.speedUp()
	token := b.limiter.Reserve()
	if !sleep(ctx, token.Delay()) {
		token.Cancel()
		return false
	}
	return true
}

// slowDown halves the rate for a 429. Requests that were under way together count
// once: those that asked for their token before the last halving say nothing of its effect.
func (b *bucket) slowDown(asked time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if asked.Before(b.slowedAt) {
		return
	}
	b.slowedTo, b.slowedAt = max(float64(b.limiter.Limit())/2, min(b.qps, slowestQPS)), time.Now()
	b.limiter.SetLimit(rate.Limit(b.slowedTo))
	b.limiter.SetBurst(1)
}

func (b *bucket) speedUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.slowedTo == 0 {
		return
	}
	qps := min(b.qps, b.slowedTo*math.Exp2(time.Since(b.slowedAt).Seconds()/doublingTime.Seconds()))
	b.limiter.SetLimit(rate.Limit(qps))
	if qps == b.qps {
		b.slowedTo = 0
		b.limiter.SetBurst(b.burst)
	}
}
