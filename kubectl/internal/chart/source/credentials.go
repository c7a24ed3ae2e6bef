package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// repositoryEntry is what `helm repo add` has stored.
type repositoryEntry struct {
	Name, URL                 string
	Username, Password        string
	CAFile, CertFile, KeyFile string
}

// helmRepository finds a repository by its name, or by a URL in it. The entry is empty if there is none.
func helmRepository(address string) (found repositoryEntry, err error) {
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	var file struct{ Repositories []repositoryEntry }
	if err != nil || yaml.Unmarshal(content, &file) != nil { // the parser may quote a password
		return found, problem.New(path+" cannot be read", "Repair it, or point HELM_REPOSITORY_CONFIG elsewhere.")
	}
	for _, entry := range file.Repositories {
		holds := entry.URL != "" && strings.HasPrefix(address+"/", strings.TrimSuffix(entry.URL, "/")+"/")
		if (entry.Name == address || holds) && len(entry.URL) > len(found.URL) {
			found = entry
		}
	}
	return found, nil
}

// registryCredential asks Helm's file and then Docker's, with their credential helpers.
func (r *server) registryCredential(ctx context.Context, host string) (auth.Credential, error) {
	own := r.url.Host
	if own == "docker.io" {
		own = "registry-1.docker.io"
	}
	if r.username+r.password != "" && strings.EqualFold(host, own) {
		return auth.Credential{Username: r.username, Password: r.password}, nil
	}
	path := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	failed := problem.New(fmt.Sprintf("the credentials for %s cannot be read from %s or from Docker's config.json", host, path),
		"Check those files and the credential helpers that they name, or set repository_username and repository_password.")
	var store credentials.Store
	store, err := credentials.NewStore(path, credentials.StoreOptions{DetectDefaultNativeStore: true})
	if err != nil {
		return auth.EmptyCredential, failed
	}
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil { // a user may have no home
		store = credentials.NewStoreWithFallbacks(store, docker)
	}
	credential, err := credentials.Credential(store)(ctx, host)
	if err != nil {
		return auth.EmptyCredential, failed // the cause may quote them
	}
	return credential, nil
}
