package wait

import (
	"sync"
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// patience judges objects during one wait. It holds back a failure that may be
// left over from before the wait, for as long as readiness.Grace allows.
type patience struct {
	criteria readiness.Criteria

	mu    sync.Mutex            // refresh may still run while a failure is explained
	first map[string]firstSight // by UID
	// due is when the next failure that is held back has to be judged again.
	due time.Time
}

type firstSight struct {
	object manifest.Object
	at     time.Time
}

func newPatience(criteria readiness.Criteria) *patience {
	return &patience{criteria: criteria, first: map[string]firstSight{}}
}

func (p *patience) judge(o manifest.Object) readiness.Verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	first, seen := p.first[o.UID()]
	if !seen {
		first = firstSight{o, now}
		p.first[o.UID()] = first
	}
	verdict := p.criteria.Judge(o)
	end := first.at.Add(readiness.Grace(first.object, o))
	if verdict.State != readiness.Failed || !end.After(now) {
		return verdict
	}
	if !p.due.After(now) || end.Before(p.due) {
		p.due = end
	}
	return readiness.Waiting("%s, which may be left over from the previous rollout", verdict.Message)
}

// left returns the time until a failure that is held back is due, if there is one.
func (p *patience) left() (time.Duration, bool) {
	if p == nil {
		return 0, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	left := time.Until(p.due)
	return left, left > 0
}
