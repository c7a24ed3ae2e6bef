package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func noEnvironment(string) string { return "" }

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRefreshedOIDCTokenIsSaved(t *testing.T) {
	idToken := "h." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".s"
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"token_endpoint": "http://" + r.Host, "access_token": "a", "id_token": idToken, "refresh_token": r.FormValue("refresh_token") + "-rotated"})
	}))
	defer issuer.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+idToken {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	contexts := fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c, user: me}}]\nclusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]\n", server.URL)
	users := func(client string) string { // client-go caches tokens by client
		return fmt.Sprintf("users: [{name: other, user: {client-key: relative.pem}}, {name: me, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: %s, refresh-token: first}}}}]", issuer.URL, client)
	}
	connect := func(arguments Arguments) {
		t.Helper()
		settings, _ := Resolve(arguments, noEnvironment)
		if _, err := New(settings).Version(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	first, second := writeFile(t, filepath.Join(dir, "contexts"), contexts), writeFile(t, filepath.Join(dir, "users"), users("saved"))
	connect(Arguments{ConfigPaths: []string{first, second}})
	saved, err := clientcmd.LoadFromFile(second)
	if err != nil {
		t.Fatal(err)
	}
	if tokens := saved.AuthInfos["me"].AuthProvider.Config; tokens["refresh-token"] != "first-rotated" || tokens["id-token"] != idToken || saved.AuthInfos["other"].ClientKey != "relative.pem" {
		t.Errorf("saved %v and %v", tokens, saved.AuthInfos["other"])
	}
	if text, _ := os.ReadFile(first); string(text) != contexts {
		t.Errorf("the other file became %s", text)
	}

	// A token that cannot be saved still serves the run.
	connect(Arguments{Text: map[string]string{"kubeconfig_raw": contexts + users("raw")}})
	writeFile(t, writeFile(t, second, users("locked"))+".lock", "")
	connect(Arguments{ConfigPaths: []string{first, second}})
}

func TestArgumentsApplyInAPod(t *testing.T) {
	ca, token := writeFile(t, filepath.Join(t.TempDir(), "ca"), "pod's"), writeFile(t, filepath.Join(t.TempDir(), "token"), "pod")
	for arguments, want := range map[string]string{
		"": ca + "|||false|",
		"cluster_ca_certificate=mine tls_server_name=api.test proxy_url=http://proxy.test": "|mine|api.test|false|http://proxy.test",
		"insecure=true": "|||true|",
	} {
		settings, _ := Resolve(Arguments{Text: pairs("load_config_file=false " + arguments)}, noEnvironment)
		found, err := settings.endpoint("", func() (*rest.Config, error) {
			return &rest.Config{Host: "https://pod.test", BearerToken: "pod", BearerTokenFile: token, TLSClientConfig: rest.TLSClientConfig{CAFile: ca}}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		config := found.config
		got := fmt.Sprintf("%s|%s|%s|%t|", config.CAFile, config.CAData, config.ServerName, config.Insecure)
		if config.Proxy != nil {
			proxy, _ := config.Proxy(nil)
			got += proxy.String()
		}
		if got != want || config.BearerTokenFile != token { // the kubelet rotates the file
			t.Errorf("%q gave %s, with the token file %q", arguments, got, config.BearerTokenFile)
		}
	}
}

func TestHomeIsFoundWithoutItsVariable(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Skip("this account has no entry in the user database")
	}
	t.Setenv("HOME", "")
	settings, _ := Resolve(Arguments{ConfigPaths: []string{"~/a", "~other/a"}}, noEnvironment)
	if paths, _ := settings.files(); paths[0] != filepath.Join(me.HomeDir, "a") || paths[1] != "~other/a" {
		t.Errorf("got %q", paths)
	}
}

func TestUnsupportedPluginVersion(t *testing.T) {
	const removed = "client.authentication.k8s.io/v1alpha1"
	for _, arguments := range []Arguments{
		{Text: pairs("host=https://a.test load_config_file=false"), Exec: &Exec{APIVersion: removed, Command: "login"}},
		{Text: pairs("host=https://a.test load_config_file=false"), Exec: &Exec{APIVersion: "v1", Command: "login"}},
		{Text: map[string]string{"kubeconfig_raw": strings.Replace(strings.ReplaceAll(kubeconfig("a"), "\t", ""), "token: a-token", "exec: {command: login, apiVersion: "+removed+"}", 1)}},
	} {
		settings, _ := Resolve(arguments, noEnvironment)
		if _, err := New(settings).connect(); err == nil || !strings.HasSuffix(err.Error(), "is not supported: use client.authentication.k8s.io/v1beta1") {
			t.Errorf("%+v gave %v", arguments, err)
		}
	}
}
