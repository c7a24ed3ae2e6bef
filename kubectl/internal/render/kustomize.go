package render

import (
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Kustomization is a target and how to build it.
type Kustomization struct {
	Target         string
	LoadAnywhere   bool // files may lie outside the target's folder
	ManagedByLabel bool
}

// kustomize keeps its OpenAPI schema in package variables.
var kustomizing sync.Mutex

// Build returns the text of each object, in kustomize's order.
func (k Kustomization) Build() ([]string, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	options.AddManagedbyLabel = k.ManagedByLabel
	if k.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), k.Target)
	if err != nil {
		return nil, err
	}
	var documents []string
	for _, resource := range built.Resources() {
		text, err := resource.AsYAML()
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(text))
	}
	return documents, nil
}
