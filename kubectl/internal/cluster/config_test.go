package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

// No test in this file sends a request.

func kubeconfig(name string) string {
	return strings.ReplaceAll(`{current-context: N, contexts: [{name: N, context: {cluster: N, user: N}}, {name: second, context: {cluster: second, user: N}}],
	clusters: [{name: N, cluster: {server: "https://N.test"}}, {name: second, cluster: {server: "https://second.test"}}], users: [{name: N, user: {token: N-token}}]}`, "N", name)
}

func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}

func TestWhichClusterAndCredentials(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for path, text := range map[string]string{".kube/config": kubeconfig("home"), "a": kubeconfig("a"), "b": kubeconfig("b"), "broken": "users: secret-token"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ arguments, environment, want string }{
		{"", "", "https://home.test home-token"},
		{"", "KUBECONFIG=none:a:b", "https://a.test a-token"},
		{"", "KUBE_CONFIG_PATHS=b:a", "https://b.test b-token"},
		{"config_path=~/b", "KUBECONFIG=a", "https://b.test b-token"},
		{"config_paths=b,a", "KUBE_CONFIG=a KUBE_LOAD_CONFIG_FILE=false", "https://b.test b-token"},
		{"config_path=a", "KUBE_HOST=https://env.test KUBE_TOKEN=env", "https://a.test a-token"},
		{"config_context=second", "KUBE_CTX=home", "https://second.test home-token"},
		{"config_context_cluster=second", "", "https://second.test home-token"},
		{"", "KUBE_HOST=https://env.test KUBE_TOKEN=env", "https://env.test env"},
		{"host=arg.test token=arg", "KUBE_HOST=https://env.test KUBE_TOKEN=env KUBECONFIG=broken", "https://arg.test arg"},
		{"host=https://arg.test username=u password=p", "KUBE_TOKEN=env", "https://arg.test "},
		{"host=https://arg.test token=arg", "KUBE_CONFIG_PATH=broken KUBE_CTX=none", "https://arg.test arg"},
		{"host=https://arg.test", "", "https://arg.test "},
		{"host=https://arg.test", "KUBECONFIG=a", "https://arg.test "},
		{"host=https://HOME.test:443/", "", "https://HOME.test:443/ home-token"},
		{"host=https://arg.test config_path=a", "", "https://arg.test a-token"},
		{"host=https://arg.test config_context=home", "", "https://arg.test home-token"},
		{"", "HOME=/none IN_POD=1", "https://pod.test pod"},
		{"load_config_file=false", "IN_POD=1", "https://pod.test pod"},
		{"", "HOME=/none", "no cluster is configured"},
		{"token=t load_config_file=false", "IN_POD=1", "no cluster is configured"},
		{"config_context=home", "HOME=/none IN_POD=1", "the kubeconfig /none/.kube/config (the default) does not exist"},
		{"", "KUBECONFIG=none IN_POD=1", "the kubeconfig none (from the environment variable KUBECONFIG) does not exist"},
		{"config_path=broken", "", "the kubeconfig broken (from the provider's config_path) is unreadable or invalid"},
		{"kubeconfig_raw=secret-token", "", "the provider's kubeconfig_raw is not a valid kubeconfig"},
		{"", "KUBE_INSECURE=maybe", `the environment variable KUBE_INSECURE is "maybe"`},
		{"qps=0", "", `the provider's qps is "0"`},
	} {
		arguments, environment := Arguments{Text: pairs(c.arguments)}, pairs("HOME="+home+" "+c.environment)
		if paths, ok := arguments.Text["config_paths"]; ok {
			arguments.ConfigPaths = strings.Split(paths, ",")
		}
		t.Setenv("HOME", environment["HOME"])
		var found endpoint
		settings, err := Resolve(arguments, func(name string) string { return environment[name] })
		if err == nil {
			found, err = settings.endpoint("", func() (*rest.Config, error) {
				if environment["IN_POD"] == "" {
					return nil, rest.ErrNotInCluster
				}
				return &rest.Config{Host: "https://pod.test", BearerToken: "pod"}, nil
			})
		}
		if err != nil && (!strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "secret-token")) {
			t.Errorf("%+v: %v", c, err)
		} else if err == nil && found.config.Host+" "+found.config.BearerToken != c.want {
			t.Errorf("%+v: %s with the token %q", c, found.config.Host, found.config.BearerToken)
		}
	}
}

func TestKubeconfigIsReadAgainOnlyAfterAFailure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	settings, _ := Resolve(Arguments{Text: map[string]string{"config_path": path}}, func(string) string { return "" })
	client := New(settings)
	rewrite := func(text, want string) *connection {
		t.Helper()
		err := os.WriteFile(path, []byte(text), 0o600)
		conn, connectErr := client.connect()
		if err = errors.Join(err, connectErr); err != nil || conn.config.Host != want {
			t.Fatalf("connected to %+v, %v", conn, err)
		}
		return conn
	}
	_ = client.observe(rewrite(kubeconfig("stale"), "https://stale.test"), errors.New("refused"))
	_ = client.observe(rewrite(kubeconfig("new"), "https://new.test"), nil)
	switched := strings.Replace(kubeconfig("new"), "current-context: new", "current-context: second", 1)
	_ = client.observe(rewrite(switched, "https://new.test"), errors.New("refused"))
	rewrite(switched+"\n", "https://new.test")
}
