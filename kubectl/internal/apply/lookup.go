package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait"
)

// listFrom is the number of objects in one collection from which a list is
// cheaper than reading each.
const listFrom = 8

// Lookups holds objects that were read together, by key. A nil object is proven absent.
type Lookups map[string]manifest.Object

// LookUp reads large groups of objects with one list each. It leaves out whatever
// it could not settle cheaply.
func (a *Applier) LookUp(ctx context.Context, changes []change.Change) Lookups {
	collections := map[manifest.Ref][]change.Change{}
	for _, c := range changes {
		ref := c.Ref()
		ref.Name = ""
		collections[ref] = append(collections[ref], c)
	}
	lookups := Lookups{}
	for ref, members := range collections {
		if len(members) < listFrom {
			continue
		}
		objects, complete := a.list(ctx, ref, len(members))
		for _, c := range members {
			if object := objects[c.Ref().Name]; object != nil || complete {
				lookups[c.Key()] = object
			}
		}
	}
	return lookups
}

// list gives up on a collection that is mostly other people's objects, and on
// any failure: the reads that take its place have retries and messages.
func (a *Applier) list(ctx context.Context, ref manifest.Ref, wanted int) (objects map[string]manifest.Object, complete bool) {
	target, err := a.Client.Resolve(ctx, ref)
	objects = map[string]manifest.Object{}
	budget := 2*wanted + 20
	for query := (cluster.Query{Limit: min(budget, 2000)}); err == nil && len(objects) < budget; {
		var page cluster.Page
		page, err = a.Client.List(ctx, target, query)
		for _, object := range page.Items {
			objects[object.Ref().Name] = object
		}
		if query.Continue = page.Continue; page.Continue == "" {
			return objects, err == nil
		}
	}
	return objects, false
}

// read returns an object from the lookups, unless this run has touched it since.
func (a *Applier) read(ctx context.Context, target cluster.Target, key string, lookups Lookups) (manifest.Object, error) {
	if object, ok := lookups[key]; ok && !a.ledger.touched(target) {
		return object, nil
	}
	return a.Client.Get(ctx, target)
}

// find returns the object on record, or nil if it or its kind is proven absent.
func (a *Applier) find(ctx context.Context, record *change.Record, lookups Lookups) (target cluster.Target, live manifest.Object, err error) {
	if live, ok := lookups[record.Key]; ok {
		target, err = a.Client.Resolve(ctx, record.Ref)
		return target, live, Advise(err)
	}
	target, live, err = a.Client.Find(ctx, record.Ref)
	return target, live, Advise(err)
}

// Verify checks that an object which the plan took to be there still is.
func (a *Applier) Verify(ctx context.Context, c change.Change, lookups Lookups) error {
	_, live, err := a.find(ctx, c.Record, lookups)
	if err == nil && (live.UID() != c.Record.UID || live.Terminating()) && !c.Desired.Object.Expires() {
		return ErrVanished
	}
	return err
}

// MustFind returns an object that has to exist.
func (a *Applier) MustFind(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	target, live, err := a.Client.Find(ctx, ref)
	switch {
	case err != nil || live != nil:
		return live, Advise(err)
	case target.Resource == "":
		return nil, a.Client.ExplainKind(ctx, ref)
	case target.Namespace != "":
		return nil, problem.New("the object was not found in the namespace "+target.Namespace, "Check its name and namespace, and that the provider points at the right cluster.")
	}
	return nil, problem.New("the object was not found", "Check its name, and that the provider points at the right cluster.")
}

// EnsureNamespace creates a namespace that is missing. It goes on no record, so
// nothing deletes it.
func (a *Applier) EnsureNamespace(ctx context.Context, name string) (created bool, err error) {
	namespace := manifest.Object{"apiVersion": "v1", "kind": manifest.NamespaceKind.Kind}.WithMetadata("name", name)
	target, live, err := a.Client.Find(ctx, namespace.Ref())
	if err == nil && live.Terminating() {
		live, err = nil, wait.Gone(ctx, a.Client, live)
	}
	if err == nil && live == nil {
		err = a.Client.Retry(ctx, func() error {
			if _, err := a.Client.Create(ctx, target, namespace, cluster.Write{Manager: ClientSideManager}); !apierrors.IsAlreadyExists(err) {
				return err
			}
			return nil
		})
	}
	return live == nil, problem.About(namespace.Ref(), Advise(err))
}
