package kubectl_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

func guideCommands(e *env) map[string][]string { return e.codeBlocks("guides/migration.md", "shell") }

// codeBlocks returns a page's blocks in one language, by heading.
func (e *env) codeBlocks(page, language string) map[string][]string {
	blocks, heading := map[string][]string{}, ""
	for _, match := range regexp.MustCompile("(?ms)^#+ ([^\n]*)|^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(e.read("../docs/"+page), -1) {
		if match[1] != "" {
			heading = match[1]
		} else if match[2] == language {
			blocks[heading] = append(blocks[heading], match[3])
		}
	}
	return blocks
}

// reader is somebody who types the guide's commands, with no CLI settings and a real init.
type reader struct {
	*env
	guide      map[string][]string
	ran        map[string]bool
	substitute []string
	registry   string
}

func newReader(t *testing.T, cli string) *reader {
	r := &reader{env: newEnv(t), ran: map[string]bool{}, substitute: []string{"linux_amd64", platform}}
	r.guide, r.CLI = guideCommands(r.env), testcluster.Tool(cli)
	r.registry = map[string]string{"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}[cli]
	bin := t.TempDir()
	r.must(os.Symlink(r.CLI, filepath.Join(bin, "terraform")))
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("a command asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(outside.Close)
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	r.must(err)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	// Go's telemetry would go on writing to the home after the test.
	r.write(".home/.config/go/telemetry/mode", "off")
	r.Env = append(slices.DeleteFunc(r.Env, func(variable string) bool { return strings.HasPrefix(variable, "TF_CLI_CONFIG_FILE=") }),
		"PATH="+bin+":"+os.Getenv("PATH"), "HTTPS_PROXY="+outside.URL, "GOCACHE="+build, "GOMODCACHE="+modules, "GOFLAGS=-buildvcs=false",
		"TF_CLI_ARGS_apply=-auto-approve", "TF_CLI_ARGS_state_replace_provider=-auto-approve")
	return r
}

// offer stands in for a registry, with a mirror that the CLIs search after ~/.terraform.d/plugins.
func (r *reader) offer(source, version, binary string) {
	r.write(filepath.Join(".home/.local/share/terraform/plugins", source, version, platform, "terraform-provider-kubectl"),
		fmt.Sprintf("#!/bin/sh\nexec %q 2>/dev/null\n", binary))
}

// startWith leaves an initialized configuration whose module requires another provider,
// and what that provider has applied. Its binary is ours with no log, unless
// KUBECTL_TEST_OLD_PROVIDERS names a folder with the real ones, such as gavinbunney-1.19.0.
func (r *reader) startWith(release string) {
	owner, version, _ := strings.Cut(release, "-")
	binary, originals := filepath.Join(providerDir, "terraform-provider-kubectl"), os.Getenv("KUBECTL_TEST_OLD_PROVIDERS")
	if originals != "" {
		binary = filepath.Join(originals, release)
	}
	r.offer(r.registry+"/"+owner+"/kubectl", version, binary)
	r.write("app/main.tf", r.restore(release))
	r.write("app/versions.tf", fmt.Sprintf("terraform {\nrequired_providers {\nkubectl = { source = \"%s/kubectl\", version = %q }\n}\n}\n", owner, version))
	r.write("main.tf", `module "app" { source = "./app" }`)
	r.editState(`"mode":`, `"module": "module.app", "mode":`, "registry.terraform.io", r.registry)
	r.terraform("init")
	if originals != "" {
		r.apply() // the recorded fingerprints cover another namespace's name
		r.requests()
	}
}

// shell starts a script, in the project's folder if it is for make.
func (r *reader) shell(script string) *run {
	cli := r.CLI
	defer func() { r.CLI = cli }()
	if strings.HasPrefix(script, "make ") {
		script = fmt.Sprintf("cd %q\n%s", testcluster.Root(), script)
	}
	r.CLI = "bash"
	return r.start("-eo", "pipefail", "-c", strings.NewReplacer(r.substitute...).Replace(script))
}

func (r *reader) types(section string, block int) *run {
	script := r.guide[section][block]
	r.ran[script] = true
	return r.shell(script)
}

func (r *reader) runs(section string, block int) output {
	r.Helper()
	return r.types(section, block).succeeds()
}

// expectOurs asks, as the guide does, which binary runs.
func (r *reader) expectOurs(ours bool) {
	r.Helper()
	if ours {
		r.runs(whichBinary, 0).has("started as .terraform/providers/" + r.registry)
		return
	}
	r.terraform("validate")
	r.equal(r.types(whichBinary, 0).fails().text, "")
}
