package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v2"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// entry is one version of a chart in a repository's index.
type entry struct {
	Version string
	URLs    []string
	Digest  string
}

func (l *Loader) fromIndex(ctx context.Context, r *server, s Source, wanted *semver.Constraints, name string) ([]byte, error) {
	key := Source{Repository: r.url.String(), Username: r.username, Password: r.password, CA: s.CA}
	index, err := l.indexes.get(ctx, key, func() ([]byte, error) { return r.get(ctx, r.url.JoinPath("/index.yaml"), maxIndex) })
	if err != nil {
		return nil, err
	}
	entries, err := entriesOf(index, name)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return len(e.URLs) == 0 })
	versions := make([]string, len(entries))
	for i, e := range entries {
		versions[i] = e.Version
	}
	version, err := choose(versions, s.Version, wanted)
	if err != nil {
		return nil, err
	}
	chosen := entries[slices.Index(versions, version)]
	at, err := url.Parse(chosen.URLs[0])
	switch {
	case err != nil:
		return nil, fmt.Errorf("the repository's index has a malformed URL for version %s", version)
	case at.Scheme == "oci":
		return r.pull(ctx, at, version, wanted)
	case !at.IsAbs():
		at = r.url.JoinPath("/").ResolveReference(at)
		if at.RawQuery == "" && sameHost(r.url, at) {
			at.RawQuery = r.url.RawQuery
		}
	}
	archive, err := r.get(ctx, at, maxArchive)
	if listed := strings.TrimPrefix(chosen.Digest, "sha256:"); err == nil && len(listed) == 2*sha256.Size && !strings.EqualFold(listed, fmt.Sprintf("%x", sha256.Sum256(archive))) {
		return nil, problem.New(fmt.Sprintf("the archive of version %s does not have the digest that the repository's index lists", version),
			"Tell the repository's owner. To take the archive as it is, give its URL as chart, with no repository.")
	}
	return archive, err
}

// entriesOf returns the versions of one chart. An index can be JSON too.
func entriesOf(index []byte, name string) ([]entry, error) {
	var file struct{ Entries map[string][]entry }
	if json.Unmarshal(index, &file) != nil {
		// A section that refers to an anchor outside itself needs the whole.
		if err := yaml.Unmarshal(section(index, name), &file); err != nil || file.Entries[name] == nil {
			if yaml.Unmarshal(index, &file) != nil || file.Entries == nil {
				return nil, problem.New("the repository's index.yaml is not an index of charts", "Check repository: it is the URL that `helm repo add` takes.")
			}
		}
	}
	if file.Entries[name] == nil {
		return nil, problem.New("the repository has no such chart", "Check the name with `helm search repo`.")
	}
	return file.Entries[name], nil
}

// section cuts an index, as Helm lays it out, down to one chart. Parsing all of
// a large one takes seconds, and twenty times its size in memory.
func section(index []byte, name string) []byte {
	_, rest, _ := bytes.Cut(index, []byte("entries:\n"))
	_, rest, found := bytes.Cut(index[max(0, len(index)-len(rest)-1):], []byte("\n  "+name+":\n"))
	if !found {
		return nil
	}
	end := 0
	for line := range bytes.Lines(rest) {
		if !bytes.HasPrefix(line, []byte("   ")) && !bytes.HasPrefix(line, []byte("  - ")) {
			if text := bytes.TrimSpace(line); len(text) > 0 && text[0] != '#' {
				break
			}
		}
		end += len(line)
	}
	return append([]byte("entries:\n  "+name+":\n"), rest[:end]...)
}
