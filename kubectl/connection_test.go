package kubectl_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func trustCA() string { return "cluster_ca_certificate = " + heredoc(shared.CA) }

// decoy makes the home kubeconfig's cluster one that no request may reach.
func (e *env) decoy() {
	e.intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		e.Errorf("%s %s went to the cluster of the home kubeconfig", r.Method, r.URL)
		http.NotFound(w, r)
	})
}

func TestCoreConnectionSettings(t *testing.T) {
	e := newEnv(t)
	e.decoy()
	good := shared.Kubeconfig(shared.URL, e.user)
	clusters, users, _ := strings.Cut(good, "users:")
	e.write("clusters.yaml", clusters)
	e.write("users.yaml", "users:"+users)
	e.write("good.yaml", good)
	var blocks []string
	for name, arguments := range map[string]string{
		"path": `config_path = "good.yaml"`, "paths": `config_paths = ["clusters.yaml", "users.yaml"]`, "raw": `kubeconfig_raw = file("good.yaml")`,
		"host": fmt.Sprintf("host = %q\ntoken = %q\nlazy_load = true\n%s", shared.URL, e.user.Token, trustCA()),
	} {
		blocks = append(blocks, provider(fmt.Sprintf("alias = %q", name), arguments), resource(name, configMap(name, ""), "provider = kubectl."+name))
	}
	e.config(blocks...)
	e.apply()
	e.exist("ConfigMap/path", "ConfigMap/paths", "ConfigMap/raw", "ConfigMap/host")

	e.Env = append(e.Env, "KUBECONFIG=clusters.yaml:missing.yaml:users.yaml")
	e.config(append(blocks, `data "kubectl_server_version" "v" {}`, block("kubectl_server_version", "r"))...)
	e.apply()
	e.equal(e.state("r")["version"], "v1."+e.state("v").Str("minor")+"."+e.state("v").Str("patch"))
}

func TestConnectionErrorsNameTheirSetting(t *testing.T) {
	e := newEnv(t)
	var sawCredentials atomic.Bool
	other := e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		sawCredentials.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		testcluster.Refuse(http.StatusUnauthorized, "")(w, r, next)
	})
	e.connect(shared.URL)
	e.write("plugin", "#!/bin/sh\necho \"the SSO login of $WHO has expired\" >&2\nexit 3\n")
	var blocks []string
	for name, arguments := range map[string]string{
		"context": `config_context = "prod"`, "file": `config_path = "none.yaml"`, "refused": `host = "https://127.0.0.1:1"` + "\ntoken = \"t\"",
		"other": fmt.Sprintf("host = %q\n%s", other, trustCA()), "untrusted": fmt.Sprintf("host = %q", other),
		"plugin": "exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = \"./plugin\"\nenv = { WHO = \"canary-user\" }\n}",
	} {
		blocks = append(blocks, provider(fmt.Sprintf("alias = %q", name), "apply_retry_count = 0", arguments), resource(name, configMap(name, ""), "provider = kubectl."+name))
	}
	e.config(blocks...)
	e.applyFails(`the context "prod" (from the provider's config_context) is not in the kubeconfig`, "set config_context to one of [local]",
		"the kubeconfig none.yaml (from the provider's config_path) does not exist", "https://127.0.0.1:1, from the provider's host", "connection refused",
		"the server rejected the credentials", "is for another server", "certificate is not trusted",
		`/plugin" failed`, "exit code 3", "the SSO login of (sensitive value) has expired")
	if sawCredentials.Load() {
		t.Error("the kubeconfig's token went to another server")
	}
}

// A module whose cluster is switched off may give "" for its endpoint.
func TestEmptyHostWarnsOfTheKubeconfig(t *testing.T) {
	e := newEnv(t)
	const warning = "The provider's host is empty"
	plan := func(arguments ...string) output {
		t.Helper()
		e.config(provider(arguments...), resource("m", configMap("m", "")))
		return e.plan()
	}
	plan(`host = ""`).has(warning)
	plan(`host = ""`, `config_context = "local"`).lacks(warning)
	plan(`host = ""`, "load_config_file = false").lacks(warning)
	plan("host = null").lacks(warning)
}

func TestUnknownConnection(t *testing.T) {
	e := newEnv(t)
	e.decoy()
	config := func(generation string, more ...string) {
		e.config(append(more, unknown("cluster", fmt.Sprintf("[%q, %q]", shared.URL, generation)),
			provider("host = terraform_data.cluster.output[0]", fmt.Sprintf("token = %q", e.user.Token), trustCA(), "dry_run_on_plan = true"),
			resource("old", configMap("old", "")), block("kubectl_server_version", "v"), bundle(configMap("bundled", "")),
			`ephemeral "kubectl_manifest" "e" {
				api_version = "v1"
				kind        = "Namespace"
				name        = "$NS"
			}`)...)
	}
	config("first")
	e.apply()
	config("second", resource("new", configMap("new", "")))
	e.requests()
	e.plan("-out=plan").plans("cluster updated", "new created").has("Not refreshed: the cluster is not known yet", "provider's host", "Namespace $NS is unknown until apply")
	e.expectRequests(e.requests(), "", "", 0)
	e.apply("plan")
	e.exist("ConfigMap/old", "ConfigMap/new")
}

func TestKubeconfigWrittenDuringApply(t *testing.T) {
	e := newEnv(t)
	e.write("ready.yaml", shared.Kubeconfig(shared.URL, e.user))
	e.config(provider(`config_path = "written.yaml"`),
		block("terraform_data", "cluster", `provisioner "local-exec" { command = "cp ready.yaml written.yaml" }`),
		resource("m", configMap("m", ""), "depends_on = [terraform_data.cluster]"))
	e.apply()
	e.exist("ConfigMap/m")
}

func TestExecCredentialsRefreshDuringAWait(t *testing.T) {
	e := newEnv(t)
	var valid atomic.Value
	valid.Store("first")
	e.write("token", "first")
	e.write("plugin", `#!/bin/sh
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$(cat token)"`)
	var polls atomic.Int32
	url := e.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+valid.Load().(string):
			testcluster.Refuse(http.StatusUnauthorized, "")(w, r, next)
		case testcluster.IsWatch(r): // ends at once, so that the wait has to come back
			polls.Add(1)
		default:
			r.Header.Set("Authorization", "Bearer "+e.user.Token)
			next.ServeHTTP(w, r)
		}
	})
	e.config(provider(fmt.Sprintf("host = %q", url), trustCA(),
		fmt.Sprintf("exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = %q\n}", filepath.Join(e.Dir, "plugin"))), waitingConfigMap())
	apply := e.start("apply")
	apply.until("it watched", func() bool { return polls.Load() > 0 })
	e.write("token", "second")
	valid.Store("second")
	e.endWait()
	apply.succeeds()
}
