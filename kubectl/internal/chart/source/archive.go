package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	maxArchive  = 32 << 20  // as downloaded
	maxExpanded = 100 << 20 // with all the archives inside it
	maxNesting  = 10
	maxIndex    = 256 << 20
)

// Chart is the files of one version of a chart.
type Chart struct {
	Name, Version, AppVersion string
	// Digest covers the names and contents of the files, and not how they were packed.
	Digest string

	files []*common.File
}

// Open returns a copy for Helm, which changes a chart as it renders it.
func (c *Chart) Open() (*helm.Chart, error) {
	files := make([]*archive.BufferedFile, len(c.files))
	for i, file := range c.files {
		files[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(files)
}

func newChart(loaded *helm.Chart, err error) (*Chart, error) {
	if err != nil {
		return nil, fmt.Errorf("it is not a valid chart: %w", err)
	}
	about := loaded.Metadata
	switch {
	case about.Type == "library":
		return nil, problem.New("it is a library chart, which has no objects", "Install a chart that depends on it.")
	case about.APIVersion != helm.APIVersionV1 && about.APIVersion != helm.APIVersionV2:
		return nil, problem.New(fmt.Sprintf("Chart.yaml has the apiVersion %q", about.APIVersion), "Only v1 and v2 are supported.")
	}
	for _, needed := range about.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *helm.Chart) bool { return sub.Name() == needed.Name }) {
			return nil, problem.New(fmt.Sprintf("its dependency %s is not in its charts/ folder", needed.Name), "Run `helm dependency build` in the chart's folder.")
		}
	}
	digest := sha256.New()
	for _, file := range slices.SortedStableFunc(slices.Values(loaded.Raw), func(a, b *common.File) int { return strings.Compare(a.Name, b.Name) }) {
		fmt.Fprintf(digest, "%q %d\n%s", file.Name, len(file.Data), file.Data)
	}
	return &Chart{about.Name, about.Version, about.AppVersion, fmt.Sprintf("sha256:%x", digest.Sum(nil)), loaded.Raw}, nil
}

func loadPath(name string) (*Chart, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		content, err := readAll(file, maxArchive)
		if err != nil {
			return nil, err
		}
		return loadArchive(content)
	}
	if _, err := os.Stat(filepath.Join(name, "Chart.yaml")); err != nil {
		return nil, problem.Advise(err, "A chart's folder holds a Chart.yaml.")
	}
	left, folder := budget(maxExpanded), os.DirFS(name)
	err := fs.WalkDir(folder, "charts", func(at string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isSubchart(at) {
			return nil // Helm's loader reports what cannot be read
		}
		file, err := folder.Open(at)
		if err != nil {
			return err
		}
		defer file.Close()
		return left.inspect(file, 1)
	})
	if err != nil {
		return nil, err
	}
	return newChart(loader.LoadDir(name))
}

func loadArchive(content []byte) (*Chart, error) {
	if err := new(budget(maxExpanded)).inspect(bytes.NewReader(content), 0); err != nil {
		return nil, err
	}
	return newChart(loader.LoadArchive(bytes.NewReader(content)))
}

func isSubchart(name string) bool {
	return path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts"
}

// budget is how many more bytes a chart may expand to. Helm's own limit starts
// afresh in each archive inside an archive, and does not count headers.
type budget int64

var errTooLarge = fmt.Errorf("the archive expands to more than the limit of %d MiB", maxExpanded>>20)

type spending struct {
	io.Reader
	left *budget
}

func (s spending) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if *s.left -= budget(n); *s.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

// inspect reads through an archive, and keeps none of it.
func (left *budget) inspect(packed io.Reader, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("its archives are nested deeper than the limit of %d", maxNesting)
	}
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return problem.New("it is not a gzipped archive", "A chart is a folder with a Chart.yaml, or the .tgz that `helm package` makes of one.")
	}
	for files := tar.NewReader(spending{unzipped, left}); ; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLarge):
			return errTooLarge
		case err != nil:
			return fmt.Errorf("the archive is damaged: %w", err)
		case budget(header.Size) > *left:
			return errTooLarge
		}
		name := strings.ReplaceAll(header.Name, `\`, "/")
		if escapes(name) || header.Linkname != "" && (path.IsAbs(header.Linkname) || escapes(path.Dir(name)+"/"+header.Linkname)) {
			return fmt.Errorf("the archive's entry %q leads out of the chart's folder", header.Name)
		}
		if header.Typeflag == tar.TypeReg && isSubchart(path.Clean(name)) {
			if err := left.inspect(files, depth+1); err != nil {
				return err
			}
		}
	}
}

func escapes(name string) bool {
	top, rest, _ := strings.Cut(name, "/")
	return top == "" || top == ".." || strings.HasPrefix(path.Clean(rest)+"/", "../")
}

// tooLarge is input past a limit in bytes.
type tooLarge int64

func (limit tooLarge) Error() string {
	return fmt.Sprintf("it is larger than the limit of %d MiB", limit>>20)
}

func readAll(from io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(content)) > limit {
		return nil, tooLarge(limit)
	}
	return content, err
}
