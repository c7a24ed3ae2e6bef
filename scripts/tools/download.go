package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// download fetches a release, and unpacks the program if its checksum is the published one.
func download(ctx context.Context, root string, p program) (string, error) {
	release, file := p.expand(p.release), p.expand(p.file)
	checksums, err := get(ctx, release+"/"+p.expand(p.checksums))
	if err != nil {
		return "", err
	}
	content, err := get(ctx, release+"/"+file)
	if err != nil {
		return "", err
	}
	if got, want := fmt.Sprintf("%x", sha256.Sum256(content)), published(string(checksums), file); got != want {
		return "", fmt.Errorf("%s has the checksum %s, but the published one is %q", file, got, want)
	}
	if content, err = unpack(file, content, p.name); err != nil {
		return "", fmt.Errorf("%s in %s: %w", p.name, file, err)
	}
	target := filepath.Join(root, "downloads", p.name+"-"+p.version)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return "", err
	}
	return target, os.WriteFile(target, content, 0o755)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: 15 * time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// published reads sha256sum's format, or a file that holds one bare checksum.
func published(checksums, file string) string {
	for line := range strings.Lines(checksums) {
		if part := strings.Fields(line); len(part) == 1 || len(part) == 2 && strings.TrimPrefix(part[1], "*") == file {
			return part[0]
		}
	}
	return ""
}

func unpack(file string, content []byte, name string) ([]byte, error) {
	switch {
	case strings.HasSuffix(file, ".zip"):
		archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return nil, err
		}
		return fs.ReadFile(archive, name)
	case strings.HasSuffix(file, ".tar.gz"):
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		for archive := tar.NewReader(unzipped); ; {
			header, err := archive.Next()
			if err != nil {
				return nil, err
			}
			if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
				return io.ReadAll(archive)
			}
		}
	}
	return content, nil
}
