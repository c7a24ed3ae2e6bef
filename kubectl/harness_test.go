package kubectl_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// env is one test's workspace, user and namespace. In configurations, manifests
// and expectations, $NS stands for the namespace.
type env struct {
	*testing.T
	*testcluster.Workspace
	ns   string
	user testcluster.User
}

var oldSources = []string{"gavinbunney/kubectl", "alekc/kubectl", "hashicorp/kubernetes"}

func newEnv(t *testing.T) *env {
	t.Parallel()
	return newSerialEnv(t)
}

func newSerialEnv(t *testing.T) *env {
	workspace, err := testcluster.NewWorkspace(t.TempDir(), providerDir, append(oldSources, testcluster.ProviderSource)...)
	e := &env{T: t, Workspace: workspace, user: shared.NewUser(true)}
	e.must(err)
	e.ns = strings.Replace(e.user.Name, "root-", "t", 1)
	e.CLI = testcluster.Tool(cmp.Or(os.Getenv("KUBECTL_TEST_CLI"), "terraform"))
	e.Env = append(e.Env, "TF_CLI_ARGS=-no-color", "GOGC=400", "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(shared.Dir, "race"))
	// The CLI starts the provider several times a run. Under the race detector,
	// making a key pair for each start would take half of the tests' time.
	e.Env = append(e.Env, "TF_DISABLE_PLUGIN_TLS=1")
	e.connect(shared.URL)
	e.create(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}`)
	return e
}

func (e *env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *env) expand(text string) string { return strings.ReplaceAll(text, "$NS", e.ns) }

func (e *env) connect(url string) { e.must(e.UseKubeconfig(shared.Kubeconfig(url, e.user))) }

func (e *env) write(name, text string) { e.must(e.Write(name, e.expand(text))) }

func (e *env) config(blocks ...string) {
	e.write("main.tf", testcluster.Requirements+strings.Join(blocks, "\n"))
}

func heredoc(text string) string { return "<<YAML\n" + text + "\nYAML" }

func block(kind, name string, arguments ...string) string {
	return fmt.Sprintf("resource %q %q {\n%s\n}\n", kind, name, strings.Join(arguments, "\n"))
}

func resource(name, body string, arguments ...string) string {
	return block("kubectl_manifest", name, append([]string{"yaml_body = " + heredoc(body)}, arguments...)...)
}

func provider(arguments ...string) string {
	return "provider \"kubectl\" {\n" + strings.Join(arguments, "\n") + "\n}\n"
}

func waitField(block, key, value string) string {
	return fmt.Sprintf("%s {\nfield {\nkey = %q\nvalue = %q\n}\n}", block, key, value)
}

func waitCondition(block, conditionType string) string {
	return fmt.Sprintf("%s {\ncondition {\ntype = %q\nstatus = \"True\"\n}\n}", block, conditionType)
}

func timeout(operation, limit string) string {
	return fmt.Sprintf("timeouts {\n%s = %q\n}", operation, limit)
}

// output is what a run of the CLI printed.
type output struct {
	e    *env
	text string
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (o output) has(parts ...string) output {
	o.e.Helper()
	for _, part := range parts {
		if !strings.Contains(squeeze(o.text), squeeze(o.e.expand(part))) {
			o.e.Fatalf("the output lacks %q:\n%s", part, o.text)
		}
	}
	return o
}

func (o output) lacks(parts ...string) output {
	o.e.Helper()
	for _, part := range parts {
		if strings.Contains(squeeze(o.text), squeeze(o.e.expand(part))) {
			o.e.Fatalf("the output has %q:\n%s", part, manifest.Shorten(o.text, 20000))
		}
	}
	return o
}

var plannedAction = regexp.MustCompile(`(?m)^  # \w+\.(\S+) (?:is tainted, so )?(?:will|must) be (created|updated|replaced|destroyed)`)

// plans checks every action of a plan, given as "name action".
func (o output) plans(want ...string) output {
	o.e.Helper()
	var got []string
	for _, match := range plannedAction.FindAllStringSubmatch(o.text, -1) {
		got = append(got, match[1]+" "+match[2])
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		o.e.Fatalf("planned %q, want %q:\n%s", got, want, o.text)
	}
	return o
}

// run is a CLI command in progress.
type run struct {
	e       *env
	command *exec.Cmd
	done    chan error

	mu     sync.Mutex
	output bytes.Buffer
}

func (r *run) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

func (r *run) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return regexp.MustCompile(`(?s)Warning: Provider development overrides.*?releases\.`).ReplaceAllString(r.output.String(), "")
}

func (e *env) start(args ...string) *run {
	if args[0] == "apply" || args[0] == "destroy" {
		args = slices.Insert(args, 1, "-auto-approve")
	}
	ctx, cancel := context.WithTimeout(e.Context(), 4*time.Minute)
	e.Cleanup(cancel)
	r := &run{e: e, command: e.Command(ctx, args...), done: make(chan error, 1)}
	r.command.Stdout, r.command.Stderr = r, r
	e.must(r.command.Start())
	go func() { r.done <- r.command.Wait() }()
	return r
}

func (r *run) succeeds() output {
	r.e.Helper()
	if err := <-r.done; err != nil {
		r.e.Fatalf("%s: %v\n%s", r.command.Args[1:], err, r.text())
	}
	return output{r.e, r.text()}
}

func (r *run) fails(parts ...string) output {
	r.e.Helper()
	if err := <-r.done; err == nil {
		r.e.Fatalf("%s succeeded:\n%s", r.command.Args[1:], r.text())
	}
	return output{r.e, r.text()}.has(parts...).lacks("panic", "bug in the provider")
}

// holds checks that the command has not ended, after giving it the chance to.
func (r *run) holds() {
	r.e.Helper()
	select {
	case <-r.done:
		r.e.Fatalf("%s ended too soon:\n%s", r.command.Args[1:], r.text())
	case <-time.After(time.Second):
	}
}

// until waits for something that the command is about to bring about.
func (r *run) until(what string, happened func() bool) {
	r.e.Helper()
	for !happened() {
		select {
		case <-r.done:
			r.e.Fatalf("%s ended before %s:\n%s", r.command.Args[1:], what, r.text())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// watching waits until the command has opened n watches.
func (r *run) watching(n int) {
	r.e.Helper()
	r.until("it watched", func() bool {
		n -= r.e.requests().count("watch", "")
		return n <= 0
	})
}

func (e *env) terraform(args ...string) output { e.Helper(); return e.start(args...).succeeds() }
func (e *env) apply(args ...string) output {
	e.Helper()
	return e.terraform(append([]string{"apply"}, args...)...)
}
func (e *env) plan(args ...string) output {
	e.Helper()
	return e.terraform(append([]string{"plan"}, args...)...)
}
func (e *env) destroy() output                   { e.Helper(); return e.terraform("destroy") }
func (e *env) applyFails(parts ...string) output { e.Helper(); return e.start("apply").fails(parts...) }
func (e *env) planFails(parts ...string) output  { e.Helper(); return e.start("plan").fails(parts...) }
func (e *env) planIsEmpty(args ...string) output {
	e.Helper()
	return e.plan(append(args, "-detailed-exitcode")...)
}

func (e *env) read(path string) string {
	e.Helper()
	content, err := os.ReadFile(path)
	e.must(err)
	return string(content)
}

func (e *env) decode(text string) manifest.Object {
	e.Helper()
	var decoded map[string]any
	e.must(json.Unmarshal([]byte(text), &decoded))
	return decoded
}

func (e *env) stateFile() manifest.Object {
	return e.decode(e.read(filepath.Join(e.Dir, "terraform.tfstate")))
}

// instances returns the instances in state of the resources with a name.
func (e *env) instances(name string) (all []manifest.Object) {
	for _, resource := range e.stateFile().Maps("resources") {
		if resource.Str("name") == name {
			all = append(all, resource.Maps("instances")...)
		}
	}
	return all
}

func (e *env) state(name string) manifest.Object {
	return append(e.instances(name), nil)[0].Map("attributes")
}

func (e *env) output(name string) any { return e.stateFile().Field("outputs", name, "value") }

// equal compares values through their JSON, and a string with the text of any value.
func (e *env) equal(got any, want string) {
	e.Helper()
	if text := manifest.Text(got); text != e.expand(want) {
		e.Fatalf("got %s, want %s", text, e.expand(want))
	}
}

// real returns one of the upstream manifests that may lie beside the project.
func (e *env) real(name string) string {
	path := filepath.Join(testcluster.Root(), "..", "shared", "real", name)
	if _, err := os.Stat(path); err != nil {
		e.Skipf("the upstream manifest ../shared/real/%s is absent; it is not part of the project", name)
	}
	return path
}

func keys(fields map[string]any) string {
	return strings.Join(slices.Sorted(maps.Keys(fields)), " ")
}
