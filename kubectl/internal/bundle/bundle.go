// Package bundle applies, checks and deletes many objects as one, in order.
package bundle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Entry is one object that a bundle has applied. The entries are its inventory.
type Entry struct {
	// Key names the object in plans. Ref is where it really is.
	Key string       `json:"key"`
	Ref manifest.Ref `json:"ref"`
	UID string       `json:"uid"`
	// Digest is of the document that was applied.
	Digest string       `json:"digest"`
	Record apply.Record `json:"record"`
	// Unready is set from the write until the rollout has been seen to finish.
	Unready bool `json:"unready,omitempty"`
}

// Refs returns where the entries' objects are.
func Refs(entries []Entry) []manifest.Ref {
	refs := make([]manifest.Ref, len(entries))
	for i, entry := range entries {
		refs[i] = entry.Ref
	}
	return refs
}

// Item is one object that a bundle's text asks for.
type Item struct {
	Key    string
	Object manifest.Object
	Digest string
	// Entry is the object's entry in the inventory, or nil.
	Entry *Entry
}

// Placement decides the namespace of documents.
type Placement struct{ Override, Default string }

// Items identifies the documents, and pairs them with the inventory. It needs no
// cluster, so that a plan and its apply agree.
func Items(documents []manifest.Document, placement Placement, inventory []Entry) ([]Item, error) {
	if len(documents) == 0 {
		return nil, errors.New("yaml_body holds no objects: check where the text comes from. To delete every object, remove the resource")
	}
	entries := make(map[string]*Entry, len(inventory))
	for i, entry := range inventory {
		entries[entry.Ref.Key()] = &inventory[i]
	}
	clusterScoped := clusterScopedKinds(documents, inventory)
	placed := slices.Clone(documents)
	items := make([]Item, len(documents))
	for i, document := range documents {
		if err := document.Object.Validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Where(), err)
		}
		ref, namespace := document.Object.Ref(), ""
		if !clusterScoped[ref.GroupKind()] {
			namespace = placement.namespace(ref)
		}
		object := document.Object.WithMetadata("namespace", namespace)
		placed[i].Object = object
		key := object.Key()
		items[i] = Item{Key: key, Object: object, Entry: entries[key]}
		// Without the namespace, which turns out to be void for some custom kinds.
		items[i].Digest = manifest.Digest(object.Stored().WithMetadata("namespace", ""))
		if items[i].Entry != nil {
			items[i].Key = items[i].Entry.Key
		}
	}
	_, err := manifest.Index(placed, manifest.Object.Key)
	return items, err
}

func (p Placement) namespace(ref manifest.Ref) string {
	for _, namespace := range []string{p.Override, ref.Namespace, p.Default} {
		if namespace != "" {
			return namespace
		}
	}
	return manifest.DefaultNamespace
}

// current reports whether the item's document is the one that was applied.
func (item Item) current() bool { return item.Entry != nil && item.Entry.Digest == item.Digest }

// Spec is a bundle's configuration, set against its state.
type Spec struct {
	Options   apply.Options
	Items     []Item
	Inventory []Entry
	// Previous holds the items of the text in state, and Drift what the last
	// refresh found, both by key.
	Previous map[string]Item
	Drift    map[string]string

	// Reapply is set if an option has changed that bears on every object.
	Reapply          bool
	Prune            bool
	WaitForRollout   bool
	ReplaceImmutable bool
}

// needsWrite reports whether an update applies the item.
func (s Spec) needsWrite(item Item) bool {
	if !item.current() || s.Drift[item.Key] != "" {
		return true
	}
	// What a failed update wrote is not in the text in state, so no refresh has checked it.
	unchecked := s.Previous[item.Key].Digest != item.Digest
	return (s.Reapply || unchecked) && !item.Object.Expires()
}

// left returns the entries whose objects are no longer in the text.
func (s Spec) left() []Entry {
	kept := make(map[string]bool, len(s.Items))
	for _, item := range s.Items {
		kept[item.Key] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Inventory), func(entry Entry) bool { return kept[entry.Key] })
}

func (s Spec) request(item Item) apply.Request {
	request := apply.Request{Options: s.Options, Object: item.Object}
	if item.Entry != nil {
		request.Record, request.UID = item.Entry.Record, item.Entry.UID
		request.Previous = s.Previous[item.Key].Object
	}
	return request
}
