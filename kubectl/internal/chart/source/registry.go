package source

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// pull downloads the archive at an oci:// URL, which may end in a tag or a digest.
func (r *server) pull(ctx context.Context, at *url.URL, version string, wanted *semver.Constraints) (archive []byte, err error) {
	repository, err := remote.NewRepository(at.Host + "/" + strings.ReplaceAll(strings.Trim(at.Path, "/"), "+", "_"))
	if err != nil {
		return nil, problem.Advise(err, "Write it like oci://registry.example.com/charts, with the chart's name in lower case.")
	}
	client := &auth.Client{Client: r.client, Cache: auth.NewCache(), Credential: r.registryCredential}
	client.SetUserAgent(userAgent)
	repository.Client = client
	err = retry(ctx, at, func(ctx context.Context) error {
		archive, err = pullFrom(ctx, repository, version, wanted)
		// As for Docker, a registry on this machine needs no TLS.
		if host := at.Hostname(); errors.Is(err, http.ErrSchemeMismatch) && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
			repository.PlainHTTP = true
			archive, err = pullFrom(ctx, repository, version, wanted)
		}
		return err
	})
	return archive, err
}

func pullFrom(ctx context.Context, repository *remote.Repository, version string, wanted *semver.Constraints) ([]byte, error) {
	tag, err := tagFor(ctx, repository, version, wanted)
	if err != nil {
		return nil, err
	}
	_, text, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var described oci.Manifest
	_ = json.Unmarshal(text, &described) // what is no manifest has no layers
	for _, layer := range described.Layers {
		switch {
		case !slices.Contains(chartLayerTypes, layer.MediaType):
		case layer.Size > maxArchive:
			return nil, tooLarge(maxArchive)
		default:
			return content.FetchAll(ctx, repository, layer) // which checks the digest
		}
	}
	return nil, problem.New("what the registry holds there is not a chart", "Check that the URL is not that of a container image.")
}

// tagFor lists the tags only for a range: some registries allow nothing but pulls.
// A tag cannot hold a "+", so Helm writes "_".
func tagFor(ctx context.Context, repository *remote.Repository, version string, wanted *semver.Constraints) (string, error) {
	if pinned := repository.Reference.Reference; pinned != "" {
		return pinned, nil
	}
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err != nil {
		tags, err := registry.Tags(ctx, repository)
		if err != nil {
			return "", err
		}
		// A commit's hash of only digits would pass for a very high version.
		tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.Count(tag, ".") < 2 && tag != version })
		for i, tag := range tags {
			tags[i] = strings.ReplaceAll(tag, "_", "+")
		}
		if version, err = choose(tags, version, wanted); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(version, "+", "_"), nil
}
