package change

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Format is the version of Record's JSON. Format 0 had a shape for each resource.
const Format = 1

// Inventory is a resource's records, as an attribute of its state holds them.
type Inventory struct {
	Format int `json:"format"`
	// Unfinished is set if the resource's create failed.
	Unfinished bool `json:"unfinished,omitempty"`
	// Kustomization is that argument's text, if its attribute conceals it.
	Kustomization string   `json:"kustomization,omitempty"`
	Records       []Record `json:"objects"`
}

// CheckFormat refuses records that a later release has written.
func CheckFormat(format int) error {
	if format > Format {
		return problem.New(fmt.Sprintf("the state has records of format %d, and this release reads up to %d", format, Format), "Use the later release of the provider that wrote it.")
	}
	return nil
}

// ReadInventory reads the inventory of any release, or none from "".
func ReadInventory(text string) (Inventory, error) {
	var inventory Inventory
	var err error
	switch {
	case text == "" || text == "null":
	case strings.HasPrefix(text, "["):
		inventory.Records, err = readFormat0(text)
	default:
		err = json.Unmarshal([]byte(text), &inventory)
	}
	if err != nil {
		return inventory, problem.New("the record of the objects in state cannot be read",
			"Restore the state from a backup, or remove the resource from it and apply, which adopts the objects.")
	}
	return inventory, CheckFormat(inventory.Format)
}

// readFormat0 reads a bundle's list of objects, or a patch's list of fields.
func readFormat0(text string) ([]Record, error) {
	var entries []struct {
		Key     string       `json:"key"`
		Ref     manifest.Ref `json:"ref"`
		UID     string       `json:"uid"`
		Digest  string       `json:"digest"`
		Written Written      `json:"record"`
		Unready bool         `json:"unready"`
	}
	if err := json.Unmarshal([]byte(text), &entries); err != nil || len(entries) == 0 {
		return nil, err
	}
	if entries[0].Key == "" {
		patch := make([]Record, 1)
		return patch, json.Unmarshal([]byte(text), &patch[0].Undo)
	}
	records := make([]Record, len(entries))
	for i, e := range entries {
		records[i] = Record{Key: e.Key, Ref: e.Ref, UID: e.UID, Digest: e.Digest, Written: e.Written, Unready: e.Unready}
	}
	return records, nil
}

// String renders the inventory in today's format.
func (i Inventory) String() string {
	i.Format = Format
	i.Records = slices.SortedFunc(slices.Values(i.Records), func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	return string(manifest.JSON(i))
}
