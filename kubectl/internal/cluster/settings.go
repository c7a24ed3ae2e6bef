package cluster

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

// Setting is a value and where it came from. An empty value is an unset one.
type Setting struct {
	Value  string
	Origin string // the name of the argument or environment variable
	Env    bool
}

func (s Setting) isSet() bool      { return s.Value != "" }
func (s Setting) isArgument() bool { return s.isSet() && !s.Env }

func (s Setting) String() string {
	if s.Env {
		return "the environment variable " + s.Origin
	}
	return "the provider's " + s.Origin
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion, Command string
	Args                []string
	Env                 map[string]string
}

// Arguments is the provider's block. Text holds the arguments that are set, by
// name, with numbers and booleans as text.
type Arguments struct {
	Text        map[string]string
	ConfigPaths []string
	Exec        *Exec
	// Unknown names a connection argument that Terraform does not know yet.
	Unknown   string
	UserAgent string
}

// Environment lists the variables that stand in for each argument, first one first.
var Environment = map[string][]string{
	"host":                     {"KUBE_HOST"},
	"username":                 {"KUBE_USER"},
	"password":                 {"KUBE_PASSWORD"},
	"insecure":                 {"KUBE_INSECURE"},
	"client_certificate":       {"KUBE_CLIENT_CERT_DATA"},
	"client_key":               {"KUBE_CLIENT_KEY_DATA"},
	"cluster_ca_certificate":   {"KUBE_CLUSTER_CA_CERT_DATA"},
	"config_path":              {"KUBE_CONFIG", "KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"},
	"config_context":           {"KUBE_CTX"},
	"config_context_auth_info": {"KUBE_CTX_AUTH_INFO"},
	"config_context_cluster":   {"KUBE_CTX_CLUSTER"},
	"token":                    {"KUBE_TOKEN"},
	"proxy_url":                {"KUBE_PROXY_URL"},
	"tls_server_name":          {"KUBE_TLS_SERVER_NAME"},
	"load_config_file":         {"KUBE_LOAD_CONFIG_FILE"},
	"apply_retry_count":        {"KUBECTL_PROVIDER_APPLY_RETRY_COUNT"},
}

// Defaults of the provider's arguments.
const (
	DefaultQPS        = 2000
	DefaultBurst      = 4000
	DefaultRetryCount = 1
)

// Settings is the outcome of arguments over environment over defaults.
type Settings struct {
	values      map[string]Setting
	configPaths []string
	exec        *Exec
	unknown     string
	userAgent   string

	insecure, loadConfigFile bool
	qps                      float64
	burst, retryCount        int
	discoveryTimeout         time.Duration
}

// Resolve combines the arguments with the environment. It reads no file.
func Resolve(args Arguments, getenv func(string) string) (Settings, error) {
	s := Settings{values: map[string]Setting{}, exec: args.Exec, unknown: args.Unknown, userAgent: args.UserAgent}
	fromEnv := func(name string, variables ...string) {
		for _, variable := range variables {
			if value := getenv(variable); value != "" && !s.values[name].isSet() {
				s.values[name] = Setting{value, variable, true}
			}
		}
	}
	for name, value := range args.Text {
		s.values[name] = Setting{Value: value, Origin: name}
	}
	if s.configPaths = args.ConfigPaths; len(s.configPaths) > 0 && !s.values["config_path"].isSet() {
		s.values["config_path"] = Setting{Value: s.configPaths[0], Origin: "config_paths"}
	}
	for name, variables := range Environment {
		fromEnv(name, variables...)
	}
	fromEnv("discovery_timeout", "KUBECTL_PROVIDER_DISCOVERY_TIMEOUT")
	if path := s.values["config_path"]; path.Origin != "config_paths" {
		s.configPaths = filepath.SplitList(path.Value)
	}
	s.dropOutranked()
	return s, s.parse()
}

// dropOutranked forgets variables that would beat an argument of another name.
func (s *Settings) dropOutranked() {
	anyArgument := func(names ...string) bool {
		for _, name := range names {
			if s.values[name].isArgument() {
				return true
			}
		}
		return false
	}
	drop := func(names ...string) {
		for _, name := range names {
			if s.values[name].Env {
				delete(s.values, name)
			}
		}
	}
	if anyArgument("config_path", "config_context") {
		drop("load_config_file")
	}
	fileArgument := anyArgument("config_path", "config_context", "config_context_cluster") && s.values["load_config_file"].Value != "false"
	if (fileArgument || anyArgument("kubeconfig_raw")) && s.values["host"].Env {
		drop("host", "token", "username", "password", "client_certificate", "client_key", "cluster_ca_certificate", "tls_server_name", "insecure")
	}
	if anyArgument("cluster_ca_certificate") {
		drop("insecure")
	}
	if s.exec != nil || anyArgument("token", "username", "password", "client_certificate", "client_key") {
		drop("token")
		if !anyArgument("username", "password") {
			drop("username", "password")
		}
		if !anyArgument("client_certificate", "client_key") {
			drop("client_certificate", "client_key")
		}
	}
}

func (s *Settings) parse() (err error) {
	number := func(name string, fallback, least float64) float64 {
		setting := s.values[name]
		if !setting.isSet() {
			return fallback
		}
		n, parseErr := strconv.ParseFloat(setting.Value, 64)
		if parseErr != nil || !(n >= least && n <= 1e6) {
			err = fmt.Errorf("%s is %q: set it to a number from %v to 1000000", setting, setting.Value, least)
		}
		return n
	}
	boolean := func(name string, fallback bool) bool {
		setting := s.values[name]
		if !setting.isSet() {
			return fallback
		}
		b, parseErr := strconv.ParseBool(setting.Value)
		if parseErr != nil {
			err = fmt.Errorf("%s is %q: set it to true or false", setting, setting.Value)
		}
		return b
	}
	s.insecure, s.loadConfigFile = boolean("insecure", false), boolean("load_config_file", true)
	s.qps, s.burst = number("qps", DefaultQPS, 0.01), int(number("burst", DefaultBurst, 1))
	s.retryCount = int(number("apply_retry_count", DefaultRetryCount, 0))
	s.discoveryTimeout = time.Duration(number("discovery_timeout", 30, 0) * float64(time.Second))
	return err
}
