package bundle

import (
	"context"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// listFrom is the number of objects in one collection from which a list is
// cheaper than reading each.
const listFrom = 8

// survey reads large groups of objects with one list each, and returns what it
// saw by item key. It leaves out whatever it could not settle cheaply.
func survey(ctx context.Context, client *cluster.Client, items []Item) map[string]*apply.Seen {
	collections := map[manifest.Ref][]Item{}
	for _, item := range items {
		ref := item.Object.Ref()
		ref.Name = ""
		collections[ref] = append(collections[ref], item)
	}
	seen := map[string]*apply.Seen{}
	for ref, members := range collections {
		if len(members) < listFrom {
			continue
		}
		objects, complete := list(ctx, client, ref, len(members))
		for _, item := range members {
			if object := objects[item.Object.Ref().Name]; object != nil || complete {
				seen[item.Key] = &apply.Seen{Object: object}
			}
		}
	}
	return seen
}

// list gives up on a collection that is mostly other people's objects, and on
// any failure: the reads that take its place have retries and messages.
func list(ctx context.Context, client *cluster.Client, ref manifest.Ref, wanted int) (objects map[string]manifest.Object, complete bool) {
	target, err := client.Resolve(ctx, ref)
	objects = map[string]manifest.Object{}
	budget := 2*wanted + 20
	for query := (cluster.Query{Limit: min(budget, 500)}); err == nil && len(objects) < budget; {
		var page cluster.Page
		page, err = client.List(ctx, target, query)
		for _, object := range page.Items {
			objects[object.Ref().Name] = object
		}
		if query.Continue = page.Continue; page.Continue == "" {
			return objects, err == nil
		}
	}
	return objects, false
}

// Refresh checks every applied item for drift, and returns the findings by key.
// It updates the records in the inventory.
func Refresh(ctx context.Context, applier *apply.Applier, s Spec, engine, show string) (map[string]string, error) {
	var items []Item
	for _, item := range s.Items {
		if item.current() { // any other is written anyway
			items = append(items, item)
		}
	}
	seen := survey(ctx, applier.Client, items)
	var mu sync.Mutex
	found := map[string]string{}
	err := each(ctx, items, writers, itemRef, func(item Item) (err error) {
		in := apply.Inspection{Request: s.request(item), Engine: engine, Show: show}
		if listed := seen[item.Key]; listed != nil {
			in.Live = listed.Object
			in.Target, err = applier.Client.Resolve(ctx, item.Entry.Ref)
		} else {
			in.Target, in.Live, err = applier.Client.Find(ctx, item.Entry.Ref)
		}
		expired := false
		if err == nil {
			expired, err = applier.Expired(ctx, in.Request, in.Live)
		}
		report := "the object was deleted"
		switch {
		case err != nil:
			return apply.Advise(err)
		case expired:
			return nil
		case in.Live != nil:
			applier.Refreshed(ctx, in.Target.Ref, in.Live.UID())
			report, item.Entry.Record, err = applier.Drift(ctx, in)
		}
		mu.Lock()
		defer mu.Unlock()
		if report != "" {
			found[item.Key] = report
		}
		return err
	})
	return found, err
}
