package source

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v2"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// home keeps the user's own credentials out of a test.
func home(t testing.TB) string {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "HELM_CONFIG_HOME", "HELM_REPOSITORY_CONFIG", "HELM_REGISTRY_CONFIG", "DOCKER_CONFIG"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", dir)
	t.Setenv("PATH", "") // and their credential helpers
	return dir
}

func write(t *testing.T, path, content string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func helmCLI(t *testing.T, home string, args ...string) string {
	output, err := testcluster.Helm(t.Context(), home, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("helm %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func about(version string) string { return "apiVersion: v2\nname: app\nversion: " + version + "\n" }

func app(version string) []byte {
	return testcluster.Pack(map[string]string{"app/Chart.yaml": about(version)})
}

var versions = []string{"1.2.0", "1.9.0", "1.10.0+b.1", "2.0.0", "3.0.0-rc.1"}

func repository() *testcluster.ChartRepository {
	r := &testcluster.ChartRepository{}
	for _, version := range versions {
		r.Add("app", version, app(version))
	}
	return r
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func guarded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// expect wants a version, or a part of the error.
func expect(t *testing.T, s Source, want string) {
	t.Helper()
	chart, err := new(Loader).Load(t.Context(), s)
	if err == nil && chart.Version != want || err != nil && (want[0] <= '9' || !strings.Contains(problem.Text(err), want) || strings.Contains(problem.Text(err), "hunter2")) {
		t.Errorf("%v, version %q: got %+v, %v; want %s", s, s.Version, chart, err, want)
	}
}

func TestVersionsAreChosenAsByHelm(t *testing.T) {
	dir := home(t)
	index, registry := serve(t, repository().ServeHTTP)+"/stable", strings.Replace(serve(t, new(testcluster.Registry).ServeHTTP), "http", "oci", 1)+"/charts"
	for _, version := range versions {
		helmCLI(t, dir, "push", "--plain-http", write(t, dir+"/app.tgz", string(app(version))), registry)
	}
	for version, want := range map[string]string{"": "2.0.0", "1.2.0": "1.2.0", "^1": "1.10.0+b.1", "1.10.0+b.1": "1.10.0+b.1", "~1.9": "1.9.0", ">= 2.0.0-0": "3.0.0-rc.1"} {
		if shown := helmCLI(t, dir, "show", "chart", "app", "--repo", index, "--version", version); !strings.Contains(shown, "version: "+want) {
			t.Errorf("for %q Helm takes %s", version, shown)
		}
		expect(t, Source{Repository: index, Chart: "app", Version: version}, want)
		expect(t, Source{Repository: registry, Chart: "app", Version: version}, want)
	}
	expect(t, Source{Chart: registry + "/app", Version: "1.9.0"}, "1.9.0")
	expect(t, Source{Chart: registry + "/app:1.2.0"}, "1.2.0")
	expect(t, Source{Chart: index + "/app-1.9.0.tgz"}, "1.9.0")
	expect(t, Source{Chart: index + "/app-1.9.0.tgz", Version: "2"}, "no version fits")
	expect(t, Source{Repository: index, Chart: "app", Version: "^4"}, "the newest is 3.0.0-rc.1")
	expect(t, Source{Repository: index, Chart: "app", Version: "latest"}, "neither a version nor a range")
	expect(t, Source{Repository: index, Chart: "ap"}, "no such chart")
	expect(t, Source{Repository: registry, Chart: "app", Version: "4.0.0"}, "HTTP 404")
	expect(t, Source{Repository: "s3://bucket", Chart: "app"}, "plugins")
	expect(t, Source{Chart: "./absent"}, "no such folder")
	pointer := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"entries": {"app": [{"version": "1.9.0", "urls": ["%s/app:1.9.0"]}]}}`, registry)
	})
	expect(t, Source{Repository: pointer, Chart: "app"}, "1.9.0")
}

func TestCredentials(t *testing.T) {
	dir := home(t)
	server := httptest.NewTLSServer(guarded(repository()))
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	expect(t, Source{Repository: server.URL, Chart: "app"}, "repository_ca_certificate")
	expect(t, Source{Repository: server.URL, Chart: "app", CA: "ca.pem"}, "holds no certificate")
	expect(t, Source{Repository: server.URL, Chart: "app", CA: ca}, "repository_password")
	expect(t, Source{Repository: server.URL, Chart: "app", CA: ca, Username: "me", Password: "hunter2"}, "2.0.0")
	inURL := strings.Replace(server.URL, "://", "://me:hunter2@", 1)
	expect(t, Source{Repository: inURL, Chart: "app", CA: ca}, "2.0.0")
	expect(t, Source{Repository: inURL + "?token=hunter2", Chart: "app"}, "certificate")
	helmCLI(t, dir, "repo", "add", "mine", server.URL, "--username=me", "--password=hunter2", "--ca-file", write(t, dir+"/ca.pem", ca))
	expect(t, Source{Repository: server.URL + "/", Chart: "app"}, "2.0.0")
	expect(t, Source{Repository: "mine", Chart: "app"}, "2.0.0")
	expect(t, Source{Chart: "mine/app"}, "2.0.0")

	host := strings.TrimPrefix(serve(t, guarded(new(testcluster.Registry))), "http://")
	private := Source{Repository: "oci://" + host, Chart: "app"}
	expect(t, private, "helm registry login")
	helmCLI(t, dir, "registry", "login", host, "--plain-http", "--username=me", "--password=hunter2")
	helmCLI(t, dir, "push", "--plain-http", write(t, dir+"/app.tgz", string(app("1.0.0"))), private.Repository)
	expect(t, private, "1.0.0")
	if err := os.Rename(dir+"/.config/helm/registry", dir+"/.docker"); err != nil {
		t.Fatal(err)
	}
	expect(t, private, "1.0.0")
	private.Username, private.Password = "me", "wrong"
	expect(t, private, "HTTP 401")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	home(t)
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s got the credentials", r.URL)
		}
		_, _ = w.Write(app("1.0.0"))
	})
	own := serve(t, guarded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			http.Redirect(w, r, elsewhere+"/redirected.tgz", http.StatusFound)
			return
		}
		fmt.Fprintf(w, "entries: {linked: [{version: 1.0.0, urls: ['%s/a.tgz']}], moved: [{version: 1.0.0, urls: [a.tgz]}], swapped: [{version: 1.0.0, urls: [a.tgz], digest: %s}]}", elsewhere, strings.Repeat("a", 64))
	})))
	for name, want := range map[string]string{"linked": "1.0.0", "moved": "1.0.0", "swapped": "does not have the digest"} {
		expect(t, Source{Repository: own, Chart: name, Username: "me", Password: "hunter2"}, want)
	}
}

func TestDownloads(t *testing.T) {
	home(t)
	var requests atomic.Int32
	charts, loader := repository(), new(Loader)
	flaky := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "cut short")
		default:
			charts.ServeHTTP(w, r)
		}
	})
	for _, version := range []string{"1.2.0", "1.2.0", "2.0.0"} {
		if _, err := loader.Load(t.Context(), Source{Repository: flaky, Chart: "app", Version: version}); err != nil {
			t.Error(err)
		}
	}
	if requests.Load() != 5 {
		t.Errorf("%d requests for an index, two archives and two failures", requests.Load())
	}

	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	expect(t, Source{Chart: endless + "/app.tgz"}, "limit of 32 MiB")
	page := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
	expect(t, Source{Repository: page, Chart: "app"}, "not an index")
	expect(t, Source{Chart: page + "/app.tgz"}, "not a gzipped archive")

	ctx, interrupt := context.WithCancel(t.Context())
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) { interrupt(); <-r.Context().Done() })
	if _, err := loader.Load(ctx, Source{Repository: hung, Chart: "app"}); !errors.Is(err, context.Canceled) {
		t.Errorf("after Ctrl-C: %v", err)
	}
}

func TestLocalCharts(t *testing.T) {
	dir := home(t)
	digest := func(path string) string {
		chart, err := new(Loader).Load(t.Context(), Source{Chart: path})
		if err != nil {
			t.Fatal(err)
		}
		return chart.Digest
	}
	write(t, dir+"/app/Chart.yaml", about("1.0.0"))
	first := digest(dir + "/app")
	if packed := digest(write(t, dir+"/app.tgz", string(app("1.0.0")))); packed != first {
		t.Error("packing changed the digest")
	}
	if write(t, dir+"/app/templates/a.yaml", "#"); digest(dir+"/app") == first {
		t.Error("a new template left the digest as it was")
	}
	expect(t, Source{Repository: dir, Chart: "app", Version: "^1"}, "1.0.0")
	expect(t, Source{Chart: dir + "/app", Version: "2.0.0"}, "no version fits")
	expect(t, Source{Chart: dir}, "holds a Chart.yaml")

	big := string(testcluster.Pack(map[string]string{"big/Chart.yaml": about("1.0.0"), "big/zeros": strings.Repeat("0", 40<<20)}))
	deep := app("1.0.0")
	for range maxNesting + 1 {
		deep = testcluster.Pack(map[string]string{"app/Chart.yaml": about("1.0.0"), "app/charts/a.tgz": string(deep)})
	}
	for _, c := range []struct {
		want  string
		files map[string]string
	}{
		{"leads out", map[string]string{"app/../../x": ""}},
		{"leads out", map[string]string{"../x": ""}},
		{"leads out", map[string]string{"/tmp/x": ""}},
		{"leads out", map[string]string{`app\..\x`: ""}},
		{"limit of 100 MiB", map[string]string{"app/charts/a.tgz": big, "app/charts/b.tgz": big, "app/charts/c.tgz": big}},
		{"nested deeper", map[string]string{"app/charts/a.tgz": string(deep)}},
		{"library chart", map[string]string{"app/Chart.yaml": about("1.0.0") + "type: library"}},
		{"helm dependency build", map[string]string{"app/Chart.yaml": about("1.0.0") + "dependencies: [{name: db, version: 1.0.0}]"}},
	} {
		if c.files["app/Chart.yaml"] == "" {
			c.files["app/Chart.yaml"] = about("1.0.0")
		}
		expect(t, Source{Chart: write(t, dir+"/bad.tgz", string(testcluster.Pack(c.files)))}, c.want)
	}
	write(t, dir+"/app/charts/a.tgz", string(deep))
	expect(t, Source{Chart: dir + "/app"}, "nested deeper")
}

func TestASectionReadsAsTheWholeIndexDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"app", "app-db", "entries", "urls", "1", "true", "a.b"}
	for range 200 {
		all := map[string][]map[string]any{}
		for range 6 {
			name, other := names[random.IntN(len(names))], names[random.IntN(len(names))]
			all[name] = append(all[name], map[string]any{"version": fmt.Sprint("1.0.", random.IntN(9)), "urls": []string{name}, "description": "a\n\n" + other + ":\n- b\n"})
		}
		index, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "annotations": map[string]any{"app": []int{1}}, "entries": all, "generated": "now"})
		var whole struct{ Entries map[string][]entry }
		if err := yaml.Unmarshal(index, &whole); err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			if got, _ := entriesOf(index, name); !reflect.DeepEqual(got, whole.Entries[name]) {
				t.Fatalf("%s is %v in\n%s", name, got, index)
			}
		}
		if part := section(index, "app"); (part != nil) != (all["app"] != nil) || bytes.Count(part, []byte("version:")) != len(all["app"]) {
			t.Fatalf("the section is\n%s", part)
		}
	}
}

func BenchmarkIndexOf30MB(b *testing.B) {
	home(b)
	charts := repository()
	for i := range 170_000 {
		charts.Add(fmt.Sprint("a-chart-", i/1000), fmt.Sprint("1.0.", i), nil)
	}
	index := httptest.NewRecorder()
	charts.ServeHTTP(index, httptest.NewRequest(http.MethodGet, "/index.yaml", nil))
	b.SetBytes(int64(index.Body.Len()))
	address := serve(b, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			_, _ = w.Write(index.Body.Bytes())
		} else {
			charts.ServeHTTP(w, r)
		}
	})
	for b.Loop() {
		if _, err := new(Loader).Load(b.Context(), Source{Repository: address, Chart: "app"}); err != nil {
			b.Fatal(err)
		}
	}
}
