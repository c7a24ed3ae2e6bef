package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	// Kubeconfigs may name the oidc auth provider.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// endpoint is a server with the credentials for it.
type endpoint struct {
	config  *rest.Config
	context string // the kubeconfig context, if one was used
	origin  string // which settings chose it, for messages
}

func (s Settings) hasCredentials() bool {
	return s.exec != nil || s.values["token"].isSet() || s.values["username"].isSet() || s.values["client_certificate"].isSet()
}

// endpoint decides which server to talk to. It never leaves that to client-go,
// whose last resort is localhost.
func (s Settings) endpoint(pinnedContext string, inCluster func() (*rest.Config, error)) (endpoint, error) {
	selected, err := s.loadContext(pinnedContext)
	host := s.values["host"]
	switch {
	case host.isSet():
		optional := errors.Is(err, errNoKubeconfig) || !s.namesKubeconfig() || errors.Is(err, fs.ErrNotExist) && s.hasCredentials()
		if err != nil && !optional {
			return endpoint{}, err
		}
		if selected, err = s.atHost(selected, err == nil); err != nil {
			return endpoint{}, err
		}
	case errors.Is(err, errNoKubeconfig):
		pod, podErr := inCluster()
		if podErr != nil || s.hasCredentials() {
			return endpoint{}, fmt.Errorf("no cluster is configured: host is not set and %w. Set host, config_path or kubeconfig_raw on the provider", err)
		}
		selected = kubeContext{
			origin:  "this pod's service account",
			cluster: api.Cluster{Server: pod.Host, CertificateAuthority: pod.CAFile},
			user:    api.AuthInfo{Token: pod.BearerToken, TokenFile: pod.BearerTokenFile},
		}
	case err != nil:
		return endpoint{}, err
	case selected.cluster.Server == "":
		return endpoint{}, fmt.Errorf("the %s has no server: add one, or set host", selected.origin)
	}
	s.override(&selected)
	origin := fmt.Sprintf("%s, from %s", withoutPassword(selected.cluster.Server), selected.origin)
	if err := checkPlugin(selected.user.Exec); err != nil {
		return endpoint{}, problem.About("the credential plugin for "+origin, err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(api.Config{
		Clusters:  map[string]*api.Cluster{"cluster": &selected.cluster},
		AuthInfos: map[string]*api.AuthInfo{"user": &selected.user},
		Contexts:  map[string]*api.Context{"context": {Cluster: "cluster", AuthInfo: "user"}},
	}, "context", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		message := err.Error()
		if proxy := selected.cluster.ProxyURL; proxy != "" {
			message = strings.ReplaceAll(message, proxy, "...") // it may hold a password
		}
		return endpoint{}, fmt.Errorf("the settings for %s cannot be used: %s", origin, message)
	}
	config.AuthConfigPersister = tokenSaver{selected.user.LocationOfOrigin, selected.userName}
	return endpoint{config, selected.name, origin}, nil
}

// checkPlugin refuses a version of the plugins' protocol that client-go lacks.
func checkPlugin(plugin *api.ExecConfig) error {
	const group = "client.authentication.k8s.io/"
	if plugin == nil || plugin.APIVersion == group+"v1" || plugin.APIVersion == group+"v1beta1" {
		return nil
	}
	return problem.New(fmt.Sprintf("the API version %q is not supported: use %sv1beta1", plugin.APIVersion, group),
		"Set it as api_version in the exec block, or as apiVersion in the kubeconfig. A plugin that prints only v1alpha1, which Kubernetes 1.24 removed, has to be updated too.")
}

// atHost points a context at the host setting. The context's credentials come
// along only if they are that server's, or the user asked for them.
func (s Settings) atHost(selected kubeContext, loaded bool) (kubeContext, error) {
	host := s.values["host"]
	address := host.Value
	if !strings.Contains(address, "://") {
		scheme := "http://" // as for `kubectl proxy`
		if s.hasCredentials() || s.insecure || s.values["cluster_ca_certificate"].isSet() || sameServer("https://"+address, selected.cluster.Server) {
			scheme = "https://"
		}
		address = scheme + address
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Hostname() == "" {
		return selected, fmt.Errorf("%s is not a URL: write it like https://cluster.example.com:6443", host)
	}
	switch {
	case loaded && (s.namesKubeconfig() || sameServer(address, selected.cluster.Server)):
		selected.origin = fmt.Sprintf("%s and %s", host, selected.origin)
	case loaded && !s.hasCredentials():
		selected = kubeContext{origin: fmt.Sprintf("%s, with no credentials: %s is for another server; set config_context to use it anyway", host, selected.origin)}
	default:
		selected = kubeContext{origin: host.String()}
	}
	selected.cluster.Server = address
	return selected, nil
}

func sameServer(a, b string) bool {
	canonical := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return address
		}
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
		return strings.Join([]string{u.Scheme, strings.ToLower(u.Hostname()), port, strings.TrimSuffix(u.Path, "/")}, " ")
	}
	return canonical(a) == canonical(b)
}

func withoutPassword(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Redacted()
	}
	return "the server"
}

// override lays the provider's own settings over a context.
func (s Settings) override(selected *kubeContext) {
	text := func(name string) string { return s.values[name].Value }
	cluster := &selected.cluster
	if ca := text("cluster_ca_certificate"); ca != "" || s.insecure {
		cluster.CertificateAuthority, cluster.CertificateAuthorityData, cluster.InsecureSkipTLSVerify = "", []byte(ca), s.insecure
		if s.insecure {
			cluster.CertificateAuthorityData = nil
		}
	}
	cluster.ProxyURL = cmp.Or(text("proxy_url"), cluster.ProxyURL)
	cluster.TLSServerName = cmp.Or(text("tls_server_name"), cluster.TLSServerName)
	if !s.hasCredentials() {
		return
	}
	// Not merged: a server prefers the kubeconfig's certificate to our token.
	selected.user = api.AuthInfo{
		Token: text("token"), Username: text("username"), Password: text("password"),
		ClientCertificateData: []byte(text("client_certificate")), ClientKeyData: []byte(text("client_key")),
	}
	if s.exec != nil {
		plugin := &api.ExecConfig{APIVersion: s.exec.APIVersion, Command: s.exec.Command, Args: s.exec.Args, InteractiveMode: api.NeverExecInteractiveMode}
		// client-go cleans "./login.sh" to "login.sh", and then looks for it on PATH.
		if absolute, err := filepath.Abs(plugin.Command); err == nil && filepath.Base(plugin.Command) != plugin.Command {
			plugin.Command = absolute
		}
		for _, name := range slices.Sorted(maps.Keys(s.exec.Env)) {
			plugin.Env = append(plugin.Env, api.ExecEnvVar{Name: name, Value: s.exec.Env[name]})
		}
		selected.user.Exec = plugin
	}
}
