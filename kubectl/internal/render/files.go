// Package render turns files into manifest text: globs, templates and kustomize.
// It reads files, and never a cluster.
package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Glob returns the sorted paths that match. ** spans folders only if recursive
// is set: otherwise it has always meant the same as *.
func Glob(pattern string, recursive bool) (paths []string, err error) {
	if recursive {
		paths, err = doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	} else {
		paths, err = filepath.Glob(pattern)
	}
	if err != nil {
		return nil, fmt.Errorf("the pattern %q cannot be matched: %w", pattern, err)
	}
	slices.Sort(paths)
	return paths, nil
}

// ReadFile returns a file's text as UTF-8, and reads no further than the input limit.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, manifest.MaxInput+1))
	if err != nil {
		return "", fmt.Errorf("%w: narrow the pattern to manifest files", err)
	}
	text, err := manifest.ToUTF8(string(content))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}
