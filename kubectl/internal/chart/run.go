package chart

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// Runner runs hooks. Their objects are on no record, and have no holder's mark.
type Runner struct {
	*apply.Applier
	Namespace string
	// Holder is the ID of the chart's resource, and Records are its objects.
	Holder  string
	Records []change.Record
	// Settings returns how the object with a key is written.
	Settings func(key string) change.Settings
}

// Run runs the hooks of an event one at a time, and stops at the first that fails.
func (r Runner) Run(ctx context.Context, documents []Document, event Event) (err error) {
	var succeeded []Document
	for _, hook := range Hooks(documents, event) {
		if r.yields(hook, documents) {
			continue
		}
		if err = r.run(ctx, hook); err != nil {
			err = problem.About(r.name(hook, event), err)
			break
		}
		succeeded = append(succeeded, hook)
	}
	// Not sooner: a Job needs the service account that an earlier hook has made.
	for _, hook := range slices.Backward(succeeded) {
		if hook.deleted(afterSuccess) && ctx.Err() == nil {
			err = errors.Join(err, problem.About(r.name(hook, event), r.remove(ctx, hook)))
		}
	}
	return err
}

func (r Runner) place(hook Document) manifest.Object {
	return hook.Object.WithMetadata("namespace", cmp.Or(hook.Object.Ref().Namespace, r.Namespace))
}

func (r Runner) name(hook Document, event Event) string {
	return string(event) + " hook " + hook.Object.Ref().Kind + " " + hook.Object.Ref().Name
}

var podKind = schema.GroupKind{Kind: "Pod"}

func (d Document) runsToAnEnd() bool {
	kind := d.Object.Ref().GroupKind()
	return kind == manifest.JobKind || kind == podKind
}

// yields reports whether a hook's name is that of an object on record, which it must
// not delete. A Job that the chart has turned into a hook is pruned anyway.
func (r Runner) yields(hook Document, documents []Document) bool {
	ref := r.place(hook).Ref()
	i := slices.IndexFunc(r.Records, func(record change.Record) bool { return record.Ref.Key() == record.Place(ref).Key() })
	return i >= 0 && (!hook.runsToAnEnd() || r.Records[i].Keep || (&Rendered{Documents: Objects(documents, true)}).has(ref, r.Namespace))
}

func (r Runner) run(ctx context.Context, hook Document) error {
	object := r.place(hook)
	settings := r.Settings(object.Key())
	settings.Mask, settings.ForceConflicts = slices.Concat(settings.Mask, hook.Mask()), true
	switch object.Ref().GroupKind() {
	case manifest.JobKind:
		settings.Criteria = readiness.Criteria{Jobs: true}
	case podKind:
		settings.Criteria = readiness.Criteria{Rules: readiness.AllRules, WaitFor: []readiness.Check{readiness.Field{Path: manifest.Keys("status", "phase"), Value: "Succeeded"}}}
	case manifest.CRDKind:
		settings.Criteria = readiness.Criteria{Rules: readiness.Rollouts}
	default:
		settings.Criteria = readiness.Criteria{}
	}
	// What an earlier run has left cannot run again, whatever its policy.
	if hook.runsToAnEnd() || hook.deleted(beforeCreation) {
		if err := r.remove(ctx, hook); err != nil {
			return err
		}
	}
	switch _, live, err := r.Client.Find(ctx, object.Ref()); {
	case err != nil:
		return apply.Advise(err)
	case live.Holder() == r.Holder && live != nil:
		return nil // the chart once had it as an ordinary object, and has kept it
	case live.Holder() != "":
		return problem.New("another resource holds an object of this name", "Remove it from that resource, or turn the hook off in the chart's values.")
	}
	c := change.Decide(change.Case{Desired: change.NewDesired(object, settings)})
	result, err := r.Write(ctx, c, nil)
	if err != nil {
		return err
	}
	r.LetGo(result.Record.UID)
	c.Record = result.Record
	if _, err = r.Await(ctx, c.Case, result.Live); err != nil && hook.deleted(afterFailure) && ctx.Err() == nil {
		if failure := r.remove(ctx, hook); failure != nil {
			diagnostics.Warn(ctx, "A failed hook was not deleted", "%s: %v", object.Ref(), failure)
		}
	}
	return err
}

// remove deletes a hook's object, unless another resource holds it.
func (r Runner) remove(ctx context.Context, hook Document) error {
	holder := ""
	if hook.runsToAnEnd() {
		holder = r.Holder
	}
	return Remove(ctx, r.Applier, r.place(hook).Ref(), holder)
}

// Remove deletes an object that has no mark but holder's, and waits until it is gone.
func Remove(ctx context.Context, applier *apply.Applier, ref manifest.Ref, holder string) error {
	unheld := change.Decide(change.Case{Holder: change.Holder{ID: holder, Destroying: true}, Record: &change.Record{Ref: ref}})
	_, terminating, err := applier.Delete(ctx, unheld, apply.Deletion{Cascade: apply.Background, Replacing: true})
	if err == nil && terminating != nil {
		err = applier.AwaitGone(ctx, terminating)
	}
	return err
}

// Leftovers names the hooks whose objects are in the cluster.
func (r Runner) Leftovers(ctx context.Context, documents []Document) (names []string) {
	for _, d := range documents {
		if !d.IsHook() {
			continue
		}
		if _, live, _ := r.Client.Find(ctx, r.place(d).Ref()); live != nil && !live.Terminating() && !slices.Contains(names, live.Ref().String()) {
			names = append(names, live.Ref().String())
		}
	}
	return names
}
