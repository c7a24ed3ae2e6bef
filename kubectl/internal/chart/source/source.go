// Package source gets a chart: from a folder, an archive, an HTTP repository or
// an OCI registry. It keeps nothing on disk.
package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Source says where a chart is, in the forms that the Helm CLI takes.
type Source struct {
	// Repository is a URL, a name from `helm repo add`, a folder, or "".
	Repository string
	// Chart is a name in the repository. Without one it is a path, a URL, or "repository/name".
	Chart string
	// Version is exact, a range, or "" for the newest release.
	Version string

	Username, Password string
	// CA is PEM text, trusted beside the system's certificates.
	CA string
}

var userinfo = regexp.MustCompile(`://.*@([^/@]*(/|$))`)

// String names the chart in a message, without the credentials that a URL may hold.
func (s Source) String() string {
	clean := func(text string) string {
		text, _, _ = strings.Cut(text, "@sha256:")
		text, _, _ = strings.Cut(userinfo.ReplaceAllString(text, "://$1"), "?")
		return text
	}
	if s.Repository == "" {
		return "chart " + clean(s.Chart)
	}
	return "chart " + clean(s.Chart) + " of " + clean(s.Repository)
}

func isURL(text string) bool { return strings.Contains(text, "://") }

// path returns where the chart would be on this machine, or "".
func (s Source) path() string {
	switch {
	case isURL(s.Repository) || isURL(s.Chart):
		return ""
	case s.Repository == "":
		return s.Chart
	}
	return s.Repository + "/" + s.Chart
}

// IsLocal reports whether the chart is on this machine, where it can change with no new version.
func (s Source) IsLocal() bool {
	_, err := os.Stat(s.path())
	return err == nil
}

// Loader remembers what it has downloaded, so that the charts of one repository
// share its index, and an apply gets the bytes that were planned.
type Loader struct {
	charts  memo[Source, *Chart]
	indexes memo[Source, []byte]
}

// Load returns the chart, in the newest version that fits.
func (l *Loader) Load(ctx context.Context, s Source) (chart *Chart, err error) {
	wanted, err := constraint(s.Version)
	switch {
	case err != nil:
	case s.IsLocal():
		chart, err = loadPath(s.path())
		err = checkVersion(chart, s.Version, wanted, err)
	default:
		chart, err = l.charts.get(ctx, s, func() (*Chart, error) { return l.download(ctx, s, wanted) })
	}
	return chart, problem.About(s, err)
}

func (l *Loader) download(ctx context.Context, s Source, wanted *semver.Constraints) (*Chart, error) {
	if isURL(s.Chart) && s.Repository != "" {
		return nil, problem.New("chart is a URL, and repository is set too", "Remove repository, or give only the chart's name.")
	}
	r, name, err := locate(s)
	if err != nil {
		return nil, err
	}
	defer r.client.CloseIdleConnections()
	var archive []byte
	switch {
	case r.url.Scheme == "oci":
		archive, err = r.pull(ctx, r.url.JoinPath(name), s.Version, wanted)
	case name == "":
		if archive, err = r.get(ctx, r.url, maxArchive); err == nil {
			chart, err := loadArchive(archive)
			return chart, checkVersion(chart, s.Version, wanted, err)
		}
	default:
		archive, err = l.fromIndex(ctx, r, s, wanted, name)
	}
	if err != nil {
		return nil, err
	}
	return loadArchive(archive)
}

// locate returns the server of a chart, and the chart's name there unless the URL has it.
func locate(s Source) (r *server, name string, err error) {
	address, name := s.Repository, s.Chart
	if isURL(s.Chart) {
		address, name = s.Chart, ""
	} else if address == "" {
		address, name, _ = strings.Cut(s.Chart, "/")
	}
	known, err := helmRepository(address)
	if err != nil {
		return nil, "", err
	}
	if !isURL(address) {
		if address = known.URL; address == "" || name == "" {
			return nil, "", problem.New("there is no such folder or file, and no such repository in Helm's repositories.yaml",
				"Start a local path with ${path.module}/, or set repository to an https:// or oci:// URL.")
		}
	}
	at, err := url.Parse(address)
	if err != nil || at.Host == "" || at.Scheme != "https" && at.Scheme != "http" && at.Scheme != "oci" {
		return nil, "", problem.New("the address is not an https://, http:// or oci:// URL", "Helm's downloader plugins, as for s3:// or git+https://, are not supported: fetch such a chart first, and give its path.")
	}
	r, err = newServer(at, s, known)
	return r, name, err
}

func constraint(version string) (*semver.Constraints, error) {
	if version == "" {
		version = "*"
	}
	wanted, err := semver.NewConstraint(version)
	if err != nil {
		return nil, problem.New(fmt.Sprintf("version %q is neither a version nor a range", version), `Write it like "1.2.3", "~1.2" or ">= 1.2, < 2".`)
	}
	return wanted, nil
}

// checkVersion holds a chart that has only one version to the version asked for.
func checkVersion(chart *Chart, version string, wanted *semver.Constraints, err error) error {
	if err != nil || version == "" {
		return err
	}
	_, err = choose([]string{chart.Version}, version, wanted)
	return err
}

var errNoVersion = errors.New("it has no versions")

// choose returns the exact version, or else the newest that fits.
func choose(versions []string, exact string, wanted *semver.Constraints) (string, error) {
	var best, newest *semver.Version
	for _, text := range versions {
		if text == exact && exact != "" {
			return text, nil
		}
		version, err := semver.NewVersion(text)
		if err != nil {
			continue
		}
		if newest == nil || version.GreaterThan(newest) {
			newest = version
		}
		if wanted.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	switch {
	case best != nil:
		return best.Original(), nil
	case newest == nil:
		return "", problem.Advise(errNoVersion, "Check the chart's name.")
	}
	return "", problem.New(fmt.Sprintf("no version fits %q: the newest is %s", wanted, newest.Original()), "Change version. A range takes a pre-release only if it names one, as \">= 1.0.0-0\" does.")
}
