package render

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// folder writes files, given as name and text, beside a Deployment and a Secret.
func folder(t *testing.T, files ...string) Kustomization {
	dir := t.TempDir()
	files = append(files, "web.yaml", web, "key.yaml", key)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Kustomization{Target: dir}
}

func built(t *testing.T, k Kustomization) string {
	t.Helper()
	documents, err := k.Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return compact(t, strings.Join(documents, "---\n"))
}

func TestEachBuildStandsAlone(t *testing.T) {
	const patch = `patches: [{target: {name: web}, patch: "{kind: A, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, image: c}]}}}}"}]`
	withSchema := func(schema string) Kustomization {
		return folder(t, "kustomization.yaml", "resources: [web.yaml]\nopenapi: {path: schema.json}\n"+patch, "schema.json", schema)
	}
	othersMergeByName := func() {
		t.Helper()
		out, _, err := Overlay(t.Context(), web, patch)
		if got := built(t, folder(t, "kustomization.yaml", "resources: [web.yaml]\n"+patch)); err != nil || got != compact(t, out) || !strings.Contains(got, "name:b") {
			t.Errorf("a patch of one container gave %s and %s, %v", got, out, err)
		}
	}
	for range 2 {
		if got := built(t, withSchema(`{"definitions": {}}`)); strings.Contains(got, "name:b") {
			t.Errorf("a schema that has no merge keys gave %s", got)
		}
		othersMergeByName()
	}
	if _, err := withSchema(`{"definitions": [`).Build(t.Context()); err == nil || !strings.Contains(err.Error(), "invalid schema file") {
		t.Errorf("a broken schema gave %v", err)
	}
	othersMergeByName()
}

func TestOrderOfDocuments(t *testing.T) {
	for options, first := range map[string]string{"": "{apiVersion:apps/v1", "sortOptions: {order: legacy}": "{apiVersion:v1"} {
		if got := built(t, folder(t, "kustomization.yaml", "resources: [web.yaml, key.yaml]\n"+options)); !strings.HasPrefix(got, first) {
			t.Errorf("%q gave %s", options, got)
		}
	}
}

func TestManagedByLabel(t *testing.T) {
	const option = "buildMetadata: [managedByLabel]"
	byArgument := folder(t, "kustomization.yaml", "resources: [web.yaml]")
	byArgument.ManagedByLabel = true
	out, _, _ := Overlay(t.Context(), web, option)
	for _, got := range []string{built(t, byArgument), built(t, folder(t, "kustomization.yaml", "resources: [web.yaml]\n"+option)), compact(t, out)} {
		if !strings.Contains(got, "{app.kubernetes.io/managed-by:kustomize-v5}") {
			t.Errorf("got %s", got)
		}
	}
}

func TestRemoteResourceThatNeverAnswers(t *testing.T) {
	asked, answer := make(chan bool), make(chan bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- true
		<-answer
		_, _ = w.Write([]byte(key))
	}))
	defer server.Close()
	release := func() {
		stuck := currentTurn.Load()
		answer <- true
		<-stuck.ended
	}
	remote, local := folder(t, "kustomization.yaml", "resources: ["+server.URL+"/a.yaml]"), folder(t, "kustomization.yaml", "resources: [web.yaml]")

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-asked; cancel() }()
	if _, err := remote.Build(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted build gave %v", err)
	}
	release()

	remote.Timeout = 20 * time.Millisecond
	if _, err := remote.Build(t.Context()); err == nil || !strings.Contains(problem.Text(err), "did not finish within 20ms\nCheck that its remote") {
		t.Errorf("a build that timed out gave %v", err)
	}
	<-asked
	if _, err := local.Build(t.Context()); err == nil || !strings.Contains(err.Error(), "still busy with another build") {
		t.Errorf("the next build gave %v", err)
	}
	release()
	built(t, local)
}

func TestErrorsOfAFolderHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	for _, k := range []Kustomization{
		{Target: url + "/org/repo.git//dir?ref=v1"},
		{Target: url},
		folder(t, "kustomization.yaml", "resources: [key.yaml, twin.yaml]\nnamespace: one", "twin.yaml", strings.Replace(key, "name: key", "name: key, namespace: other", 1)),
		folder(t, "kustomization.yaml", "resources: ['"+url+"/org/repo/a.yaml?private_token=hunter2']"),
		folder(t, "kustomization.yaml", "secretGenerator: [{name: a, literals: [a=hunter2, hunter2]}]"),
		folder(t, "kustomization.yaml", `patches: [{patch: "stringData: {p: hunter2}"}]`),
	} {
		if _, err := k.Build(t.Context()); err == nil || strings.Contains(problem.Text(err), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s gave %v", k.Target, err)
		}
	}
}

func TestWithoutCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p@ss@git.test/a/b?ref=v1":    "https://git.test/a/b?ref=v1",
		"git::https://token@git.test/a/b":        "git::https://git.test/a/b",
		"https://me:p/w@git.test/a":              "https://git.test/a",
		"'/cwd/https:/me:123@git.test/a' failed": "'/cwd/https:/git.test/a' failed",
		"https://git.test/a?ref=v1&token=t&x=y":  "https://git.test/a?ref=v1&token=xxxxx&x=y",
		"https://git.test:8443/a@v1":             "https://git.test:8443/a@v1",
		"ssh://git@git.test/a":                   "ssh://git@git.test/a",
		"./overlays/a@b":                         "./overlays/a@b",
	} {
		if got := WithoutCredentials(text); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}
