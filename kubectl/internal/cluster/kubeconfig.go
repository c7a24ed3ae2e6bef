package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// kubeContext is the cluster and user that a kubeconfig selects.
type kubeContext struct {
	name     string
	origin   string
	cluster  api.Cluster
	user     api.AuthInfo
	userName string
}

// tokenSaver writes a refreshed OIDC token to the kubeconfig that holds its user,
// as kubectl does. An issuer that rotates refresh tokens refuses the old one.
type tokenSaver struct{ file, user string }

// Persist never fails: client-go would then drop a token that serves this run.
func (t tokenSaver) Persist(tokens map[string]string) error {
	rules := &clientcmd.ClientConfigLoadingRules{Precedence: []string{t.file}, DoNotResolvePaths: true}
	if t.file == "" || clientcmd.PersisterForUser(rules, t.user).Persist(tokens) != nil {
		log.Printf("[WARN] the refreshed OIDC token of %q is not saved: its kubeconfig is not a file that may be written", t.user)
	}
	return nil
}

func init() { homedir.DisableCache = true } // follow HOME, as the standard library does

// errNoKubeconfig marks the absence of a kubeconfig that nobody asked for.
var errNoKubeconfig = errors.New("no kubeconfig")

// files returns the kubeconfig files to read, and what chose them.
func (s Settings) files() (paths []string, origin string) {
	if !s.loadConfigFile || s.values["kubeconfig_raw"].isSet() {
		return nil, ""
	}
	paths, origin = slices.Clone(s.configPaths), "from "+s.values["config_path"].String()
	if len(paths) == 0 {
		paths, origin = []string{"~/.kube/config"}, "the default"
	}
	for i, path := range paths {
		if expanded, err := homedir.Expand(path); err == nil { // as Terraform's pathexpand
			paths[i] = expanded
		}
	}
	return paths, origin
}

// filesStamp changes whenever one of the kubeconfig files does.
func (s Settings) filesStamp() string {
	var stamp strings.Builder
	paths, _ := s.files()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&stamp, info.Size(), info.ModTime().UnixNano(), ";")
		}
	}
	return stamp.String()
}

// namesKubeconfig reports whether the user picked a kubeconfig or a context for
// this provider. KUBECONFIG does not count: it is set for kubectl's sake. No
// variable counts against a host that has credentials of its own.
func (s Settings) namesKubeconfig() bool {
	complete := s.values["host"].isSet() && s.hasCredentials()
	return slices.ContainsFunc([]string{"kubeconfig_raw", "config_path", "config_context", "config_context_auth_info", "config_context_cluster"},
		func(name string) bool {
			setting := s.values[name]
			return setting.isArgument() || setting.isSet() && setting.Origin != "KUBECONFIG" && !complete
		})
}

// UsesAmbientKubeconfig reports whether nothing given to this provider picks its
// cluster, which leaves that to the current context of kubectl's own kubeconfig.
func (s Settings) UsesAmbientKubeconfig() bool {
	return !s.values["host"].isSet() && !s.namesKubeconfig() && s.loadConfigFile
}

// loadKubeconfig leaves the parser's own message out of errors: it can quote credentials.
func (s Settings) loadKubeconfig() (config *api.Config, origin string, err error) {
	if raw := s.values["kubeconfig_raw"]; raw.isSet() {
		if config, err = clientcmd.Load([]byte(raw.Value)); err != nil {
			return nil, "", fmt.Errorf("%s is not a valid kubeconfig: pass the file's text, not its path or base64", raw)
		}
		return config, raw.String(), nil
	}
	paths, chosenBy := s.files()
	if paths == nil {
		return nil, "", fmt.Errorf("%w is read, because load_config_file is false", errNoKubeconfig)
	}
	origin = fmt.Sprintf("%s (%s)", strings.Join(paths, ", "), chosenBy)
	if s.filesStamp() == "" {
		if s.values["config_path"].isSet() || s.namesKubeconfig() {
			return nil, "", fmt.Errorf("the kubeconfig %s does not exist: correct the path, or make the resources depend on what writes it (%w)", origin, fs.ErrNotExist)
		}
		return nil, "", fmt.Errorf("%w exists at %s", errNoKubeconfig, origin)
	}
	if config, err = (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load(); errors.Is(err, fs.ErrPermission) {
		return nil, "", fmt.Errorf("the kubeconfig %s may not be read: check its permissions", origin)
	} else if err != nil {
		return nil, "", fmt.Errorf("the kubeconfig %s is unreadable or invalid: check it with `kubectl config view`", origin)
	}
	return config, origin, nil
}

// loadContext reads the selected context. pinned, if set, replaces current-context.
func (s Settings) loadContext(pinned string) (kubeContext, error) {
	config, origin, err := s.loadKubeconfig()
	if err != nil {
		return kubeContext{}, err
	}
	missing := func(what, name, argument string, known []string) error {
		chosenBy := ""
		if setting := s.values[argument]; setting.isSet() {
			chosenBy = fmt.Sprintf(" (from %s)", setting)
		}
		return fmt.Errorf("the %s %q%s is not in the kubeconfig %s: set %s to one of [%s]",
			what, name, chosenBy, origin, argument, manifest.Enumerate(known, ", ", 10))
	}
	selected := kubeContext{name: cmp.Or(s.values["config_context"].Value, pinned, config.CurrentContext)}
	selected.origin = fmt.Sprintf("context %q in %s", selected.name, origin)
	context, ok := config.Contexts[selected.name]
	if !ok {
		if selected.name != "" || !s.values["config_context_cluster"].isSet() {
			return selected, missing("context", selected.name, "config_context", slices.Sorted(maps.Keys(config.Contexts)))
		}
		context = &api.Context{}
	}
	name := cmp.Or(s.values["config_context_cluster"].Value, context.Cluster)
	if config.Clusters[name] == nil {
		return selected, missing("cluster", name, "config_context_cluster", slices.Sorted(maps.Keys(config.Clusters)))
	}
	selected.cluster = *config.Clusters[name]
	if name = cmp.Or(s.values["config_context_auth_info"].Value, context.AuthInfo); config.AuthInfos[name] != nil {
		selected.user, selected.userName = *config.AuthInfos[name], name
	} else if name != "" && !s.hasCredentials() {
		return selected, missing("user", name, "config_context_auth_info", slices.Sorted(maps.Keys(config.AuthInfos)))
	}
	return selected, nil
}
