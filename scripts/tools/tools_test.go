package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func script(version string) []byte { return []byte("#!/bin/sh\necho tool v" + version + "\n") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packed(t *testing.T, file string, content []byte) []byte {
	var out bytes.Buffer
	switch {
	case strings.HasSuffix(file, ".zip"):
		archive := zip.NewWriter(&out)
		entry, err := archive.Create("tool")
		must(t, err)
		_, err = entry.Write(content)
		must(t, err)
		must(t, archive.Close())
	case strings.HasSuffix(file, ".tar.gz"):
		zipped := gzip.NewWriter(&out)
		archive := tar.NewWriter(zipped)
		must(t, archive.WriteHeader(&tar.Header{Name: "tool-1.2.3/tool", Size: int64(len(content)), Mode: 0o755}))
		_, err := archive.Write(content)
		must(t, err)
		must(t, archive.Close())
		must(t, zipped.Close())
	default:
		return content
	}
	return out.Bytes()
}

func release(t *testing.T, file string, content []byte, checksums string) program {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/1.2.3/" + file:
			_, _ = w.Write(content)
		case "/1.2.3/SUMS":
			_, _ = w.Write([]byte(checksums))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return program{name: "tool", version: "1.2.3", conda: "pkg", release: server.URL + "/{version}", file: file, checksums: "SUMS"}
}

func TestDownloadIsChecked(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for file, format := range map[string]string{"tool.zip": "00  other.zip\n%x  tool.zip\n", "tool.tar.gz": "%x *tool.tar.gz\n", "tool": "%x"} {
		t.Run(file, func(t *testing.T) {
			root, content := t.TempDir(), packed(t, file, script("1.2.3"))
			tampered := release(t, file, content, fmt.Sprintf(format, sha256.Sum256(nil)))
			if err := install(t.Context(), root, tampered); err == nil || !strings.Contains(err.Error(), "checksum") {
				t.Fatalf("a wrong checksum gave %v", err)
			}
			if left, _ := os.ReadDir(root); len(left) > 0 {
				t.Fatalf("a refused download left %v", left)
			}
			good := release(t, file, content, fmt.Sprintf(format, sha256.Sum256(content)))
			must(t, install(t.Context(), root, good))
			if !good.isAt(t.Context(), filepath.Join(root, "bin", "tool")) {
				t.Error("the program does not run")
			}
		})
	}
}

func TestOrderOfSources(t *testing.T) {
	// The fifth argument of `micromamba create` is the prefix.
	const micromamba = "#!/bin/sh\n/bin/mkdir -p $5/bin\nprintf '#!/bin/sh\\necho 1.2.3' >$5/bin/tool\n/bin/chmod +x $5/bin/tool\n"
	for name, c := range map[string]struct{ onPath, manager, want string }{
		"PATH first":                    {"1.2.3", micromamba, "/path/tool"},
		"conda if PATH has another one": {"1.2.30", micromamba, "/conda/pkg-1.2.3/bin/tool"},
		"download if conda fails":       {"1.2.30", "#!/bin/sh\nexit 1\n", "/downloads/tool-1.2.3"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			path := filepath.Join(root, "path")
			must(t, os.Mkdir(path, 0o755))
			must(t, os.WriteFile(filepath.Join(path, "tool"), script(c.onPath), 0o755))
			must(t, os.WriteFile(filepath.Join(path, "micromamba"), []byte(c.manager), 0o755))
			t.Setenv("PATH", path)
			must(t, install(t.Context(), root, release(t, "tool", script("1.2.3"), fmt.Sprintf("%x", sha256.Sum256(script("1.2.3"))))))
			if target, _ := os.Readlink(filepath.Join(root, "bin", "tool")); target != root+c.want {
				t.Errorf("linked to %s, want %s", target, c.want)
			}
		})
	}
}
