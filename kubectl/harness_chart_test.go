package kubectl_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// chartFiles is a chart "app" with the given templates, and no namespace in them.
func (e *env) chartFiles(version string, templates ...string) map[string]string {
	return map[string]string{
		"app/Chart.yaml":          "{apiVersion: v2, name: app, version: " + version + ", appVersion: v" + version + "}",
		"app/templates/all.yaml":  e.expand(strings.ReplaceAll(strings.Join(templates, "\n---\n"), ", namespace: $NS", "")),
		"app/templates/NOTES.txt": "Revision {{ .Release.Revision }} of {{ .Release.Name }}",
	}
}

// writeChart puts such a chart in the folder "app".
func (e *env) writeChart(version string, templates ...string) {
	for name, text := range e.chartFiles(version, templates...) {
		e.write(name, text)
	}
}

func chartResource(arguments ...string) string {
	return block("kubectl_chart", "app", append([]string{`name = "app"`, `namespace = "$NS"`}, arguments...)...)
}

func localChart(arguments ...string) string {
	return chartResource(append([]string{`chart = "./app"`}, arguments...)...)
}

func (e *env) serve(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	e.Cleanup(server.Close)
	return server
}

func (e *env) helm(args ...string) output {
	e.Helper()
	command := testcluster.Helm(e.Context(), filepath.Join(e.Dir, ".home"), append(args, "--namespace", e.ns)...)
	command.Dir = e.Dir
	text, err := command.CombinedOutput()
	if err != nil {
		e.Fatalf("helm %s: %v\n%s", args, err, text)
	}
	return output{e, string(text)}
}

// hook makes a hook of a manifest. more is further annotations, without their "helm.sh/hook-".
func hook(text, events string, more ...string) string {
	annotations := fmt.Sprintf("helm.sh/hook: %q", events)
	for _, annotation := range more {
		annotations += ", helm.sh/hook-" + annotation
	}
	return strings.Replace(text, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

// passwords has one that is new at each render, and one that is looked up.
var passwords = object("Secret", "passwords", `stringData: {fresh: "{{ randAlphaNum 16 }}"},
  data: {kept: "{{ dig "data" "kept" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "passwords") }}"}`)

func (e *env) password(key string) string {
	plain, err := base64.StdEncoding.DecodeString(e.get("Secret/passwords").Str("data", key))
	e.must(err)
	return string(plain)
}

var objectInURI = regexp.MustCompile(`/([^/?]+)(\?|$)`)

// written lists the objects that have been applied or, with a dash, deleted since the last call.
func (e *env) written() string {
	var names []string
	for _, request := range e.requests() {
		name := objectInURI.FindStringSubmatch(request.URI)
		switch {
		case strings.Contains(request.URI, "dryRun"):
		case request.Verb == "patch":
			names = append(names, name[1])
		case request.Verb == "delete":
			names = append(names, "-"+name[1])
		}
	}
	return strings.Join(names, " ")
}
