package wait

import (
	"context"
	"fmt"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// Ready waits until an object that was just written meets the criteria, and
// returns the version that did. With an error, it returns the last one seen.
func Ready(ctx context.Context, source Source, written manifest.Object, criteria readiness.Criteria) (manifest.Object, error) {
	if !criteria.Applies(written) {
		return written, nil
	}
	patient := newPatience(criteria)
	objects, err := until(ctx, source, goal{
		ref: written.Ref(), awaited: criteria.Awaited(written.Ref()), mask: criteria.Mask, seed: written, patience: patient,
		judge: func(objects []manifest.Object) readiness.Verdict {
			if len(objects) == 0 || objects[0].UID() != written.UID() {
				return readiness.Failure("somebody deleted the object")
			}
			// A Job's TTL may delete it in the instant that it completes.
			if objects[0].Terminating() && !objects[0].Expires() {
				return readiness.Failure("somebody deleted the object, and it is terminating")
			}
			return patient.judge(objects[0])
		},
	})
	if len(objects) == 0 {
		return written, err
	}
	return objects[0], err
}

// Gone waits until a terminating object no longer exists under its UID.
func Gone(ctx context.Context, source Source, terminating manifest.Object) error {
	_, err := until(ctx, source, goal{
		// No seed: the reply to a delete can show an object that is already gone.
		ref: terminating.Ref(), awaited: awaitedDeletion,
		judge: func(objects []manifest.Object) readiness.Verdict {
			if len(objects) == 0 || objects[0].UID() != terminating.UID() {
				return readiness.Verdict{}
			}
			return readiness.Waiting("%s", readiness.Lingering(objects[0]))
		},
	})
	return err
}

// Selection names objects that somebody else makes: one by name, or at least
// MinCount by label.
type Selection struct {
	Ref      manifest.Ref
	Labels   string
	MinCount int
}

// Selected waits until the selected objects exist and all meet the criteria,
// and returns them in order of name. Terminating objects do not count.
func Selected(ctx context.Context, source Source, selection Selection, criteria readiness.Criteria) ([]manifest.Object, error) {
	alive := func(objects []manifest.Object) (found []manifest.Object) {
		for _, object := range objects {
			if !object.Terminating() || object.Expires() {
				found = append(found, object)
			}
		}
		return found
	}
	patient := newPatience(criteria)
	objects, err := until(ctx, source, goal{
		ref: selection.Ref, selector: selection.Labels, awaited: criteria.Awaited(selection.Ref), mask: criteria.Mask, patience: patient,
		judge: func(objects []manifest.Object) readiness.Verdict {
			return selection.judge(alive(objects), patient.judge)
		},
	})
	return alive(objects), err
}

func (s Selection) judge(objects []manifest.Object, each func(manifest.Object) readiness.Verdict) readiness.Verdict {
	if s.Ref.Name != "" {
		if len(objects) == 0 {
			return readiness.Waiting("the object does not exist, or is terminating")
		}
		return each(objects[0])
	}
	var verdicts []readiness.Verdict
	if len(objects) < s.MinCount {
		verdicts = append(verdicts, readiness.Waiting("%d objects match, fewer than min_count (%d)", len(objects), s.MinCount))
	}
	for _, object := range objects {
		verdict := each(object)
		verdict.Message = fmt.Sprintf("%s: %s", object.Ref().Name, verdict.Message)
		verdicts = append(verdicts, verdict)
	}
	return readiness.All(verdicts...)
}
