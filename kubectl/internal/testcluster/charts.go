package testcluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Helm returns a command of the Helm CLI that knows no home but the given one.
func Helm(ctx context.Context, home string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, Tool("helm"), args...)
	command.Dir, command.Env = home, []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, ".kube", "config")}
	return command
}

// Pack returns a gzipped archive of files, by their paths.
func Pack(files map[string]string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) { // writes to memory do not fail
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = io.WriteString(archive, files[name])
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.Bytes()
}

// ChartRepository serves charts as an HTTP repository does.
type ChartRepository struct {
	mu       sync.Mutex
	entries  map[string]string
	archives map[string][]byte
}

// Add publishes an archive, in place of any with the same version.
func (r *ChartRepository) Add(name, version string, archive []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries, r.archives = map[string]string{}, map[string][]byte{}
	}
	file := name + "-" + version + ".tgz"
	r.archives[file] = archive
	r.entries[name+" "+version] = fmt.Sprintf("  - apiVersion: v2\n    digest: %x\n    name: %s\n    urls:\n    - %s\n    version: %s\n", sha256.Sum256(archive), name, file, version)
}

func (r *ChartRepository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	file := filepath.Base(request.URL.Path)
	if archive, ok := r.archives[file]; ok {
		_, _ = w.Write(archive)
		return
	}
	if file != "index.yaml" {
		http.NotFound(w, request)
		return
	}
	fmt.Fprint(w, "apiVersion: v1\nentries:\n")
	last := ""
	for _, key := range slices.Sorted(maps.Keys(r.entries)) {
		if name, _, _ := strings.Cut(key, " "); name != last {
			last = name
			fmt.Fprintf(w, "  %s:\n", name)
		}
		fmt.Fprint(w, r.entries[key])
	}
}

// Registry is enough of an OCI registry for `helm push` and for pulls.
type Registry struct {
	mu      sync.Mutex
	content map[string][]byte // by digest, and by "repository:tag"
}

var registryPath = regexp.MustCompile(`^/v2/(.+)/(blobs/uploads|blobs|manifests|tags)/(.*)$`)

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.content == nil {
		r.content = map[string][]byte{}
	}
	part := registryPath.FindStringSubmatch(request.URL.Path)
	if part == nil {
		return
	}
	repository, key := part[1]+":", part[3]
	if !strings.HasPrefix(key, "sha256:") {
		key = repository + key
	}
	digest := func(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
	switch content, found := r.content[key]; {
	case request.Method == http.MethodPost:
		w.Header().Set("Location", request.URL.Path)
		w.WriteHeader(http.StatusAccepted)
	case request.Method == http.MethodPut:
		content, _ = io.ReadAll(request.Body)
		if r.content[digest(content)] = content; part[2] == "manifests" {
			r.content[key] = content
		}
		w.WriteHeader(http.StatusCreated)
	case part[2] == "tags":
		var tags []string
		for key := range r.content {
			if tag, ok := strings.CutPrefix(key, repository); ok {
				tags = append(tags, tag)
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"tags": tags})
	case found:
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		w.Header().Set("Docker-Content-Digest", digest(content))
		_, _ = w.Write(content)
	default:
		http.NotFound(w, request)
	}
}
