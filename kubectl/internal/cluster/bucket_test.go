package cluster

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// getFor has 16 workers read an object for a time, with retries, and counts their reads.
func getFor(t *testing.T, client *Client, duration time.Duration) int64 {
	var group sync.WaitGroup
	var read atomic.Int64
	end := time.Now().Add(duration)
	for range 16 {
		group.Go(func() {
			for time.Now().Before(end) {
				if err := client.Retry(t.Context(), func() error { _, err := client.Get(t.Context(), configMap); return err }); err != nil {
					t.Error(err)
					return
				}
				read.Add(1)
			}
		})
	}
	group.Wait()
	return read.Load()
}

func TestTheWholeClientSlowsDownForABusyServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		capacity := rate.NewLimiter(100, 5)
		var refused atomic.Int64
		client := inMemory(t, "qps=1000 burst=2000", func(*http.Request) (int, string, error) {
			time.Sleep(time.Millisecond)
			if !capacity.Allow() {
				refused.Add(1)
				return 429, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":429,"details":{"retryAfterSeconds":1}}`, nil
			}
			return 200, "{}", nil
		})
		// Longer than any one request is retried.
		if read := getFor(t, client, 90*time.Second); read < 6000 || refused.Load() > read/20 {
			t.Errorf("%d reads of a possible 9000, and %d refused", read, refused.Load())
		}
		capacity.SetLimit(rate.Inf)
		time.Sleep(10 * time.Second)
		getFor(t, client, time.Millisecond)
		time.Sleep(2 * time.Second)
		if read := getFor(t, client, time.Second); read < 2900 || read > 3100 {
			t.Errorf("%d reads in a second, once the server is well: want the burst and the qps", read)
		}
	})
}

func TestHowA429ChangesTheRate(t *testing.T) {
	for _, c := range []struct {
		qps              float64
		rounds, together int
		want             rate.Limit
	}{{800, 1, 1, 400}, {800, 1, 16, 400}, {800, 3, 16, 100}, {800, 9, 1, slowestQPS}, {5, 2, 1, 5}} {
		synctest.Test(t, func(t *testing.T) {
			b := newBucket(c.qps, 100)
			for range c.rounds {
				asked := time.Now()
				time.Sleep(time.Millisecond)
				for range c.together {
					b.slowDown(asked)
				}
			}
			if b.limiter.Limit() != c.want {
				t.Errorf("%+v: the rate is %v", c, b.limiter.Limit())
			}
		})
	}
}
