package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// crdCaches maps a server and user to its *crdCache, for the whole process.
var crdCaches sync.Map

// crdCache holds the names of a cluster's CRDs. It is filled only when
// discovery misses a kind, to find the one CRD that can say why.
type crdCache struct {
	filling chan struct{} // one LIST at a time; the others then find it filled

	mu         sync.Mutex
	generation int // counts CRD writes, so that a LIST begun before one is not kept
	filled     bool
	names      []string
}

func (c *Client) crdCache() (*crdCache, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	config := conn.config
	key := manifest.Digest([]any{config.Host, config.Username, config.BearerToken, config.BearerTokenFile,
		config.CertData, config.CertFile, config.Impersonate, config.ExecProvider, config.AuthProvider})
	cache, _ := crdCaches.LoadOrStore(key, &crdCache{filling: make(chan struct{}, 1)})
	return cache.(*crdCache), nil
}

func (cache *crdCache) get(ctx context.Context, list func(context.Context) ([]string, error)) ([]string, error) {
	select {
	case cache.filling <- struct{}{}:
		defer func() { <-cache.filling }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	cache.mu.Lock()
	names, filled, generation := cache.names, cache.filled, cache.generation
	cache.mu.Unlock()
	if filled {
		return names, nil
	}
	names, err := list(ctx)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if err == nil && generation == cache.generation {
		cache.names, cache.filled = names, true
	}
	return names, err
}

func (cache *crdCache) invalidate() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.generation++
	cache.names, cache.filled = nil, false
}

// wrote is called after every write, a failed one too: it may have landed.
func (c *Client) wrote(t Target) {
	if t.GroupKind() != manifest.CRDKind {
		return
	}
	if cache, err := c.crdCache(); err == nil {
		cache.invalidate()
	}
	_, group, _ := strings.Cut(t.Name, ".")
	c.mu.Lock()
	defer c.mu.Unlock()
	for apiVersion := range c.kinds {
		if strings.HasPrefix(apiVersion, group+"/") {
			delete(c.kinds, apiVersion)
		}
	}
}

func crdTarget(name string) Target {
	return Target{manifest.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: manifest.CRDKind.Kind, Name: name}, "customresourcedefinitions"}
}

func (c *Client) listCRDNames(ctx context.Context) (names []string, err error) {
	for query := (Query{Limit: 2000, MetadataOnly: true}); ; {
		page, err := c.List(ctx, crdTarget(""), query)
		if apierrors.IsForbidden(err) {
			return nil, nil
		}
		for _, item := range page.Items {
			names = append(names, item.Ref().Name)
		}
		if query.Continue = page.Continue; err != nil || page.Continue == "" {
			return names, err
		}
	}
}

// definition returns the CRD of a kind, or nil if there is none that the user may see.
func (c *Client) definition(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	kind := ref.GroupKind()
	if !strings.Contains(kind.Group, ".") {
		return nil, nil // a CRD's group has a dot
	}
	cache, err := c.crdCache()
	if err != nil {
		return nil, err
	}
	names, err := cache.get(ctx, c.listCRDNames)
	if err != nil {
		return nil, err
	}
	// The usual name is tried whatever the cache says, since Helm installs CRDs
	// too. An irregular plural still starts like its kind.
	usual, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	candidates := []string{usual.GroupResource().String()}
	stem := strings.ToLower(kind.Kind[:(len(kind.Kind)+1)/2])
	for _, name := range names {
		if plural, group, _ := strings.Cut(name, "."); group == kind.Group && strings.HasPrefix(plural, stem) && !slices.Contains(candidates, name) {
			candidates = append(candidates, name)
		}
	}
	for _, name := range candidates {
		if (manifest.Ref{APIVersion: "v1", Kind: kind.Kind, Name: name}).Validate() != nil {
			continue
		}
		crd, err := c.Get(ctx, crdTarget(name))
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if crd.Str("spec", "names", "kind") == kind.Kind {
			return crd, nil
		}
	}
	return nil, nil
}
