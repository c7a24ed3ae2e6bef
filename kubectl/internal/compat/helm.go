package compat

import (
	"fmt"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// HelmRelease is the type of hashicorp/helm that a kubectl_chart can be moved from.
const HelmRelease = "helm_release"

// FromHelmRelease returns the arguments that its state has in common with a kubectl_chart.
// values and set are left behind: a move loses the marks of those that were sensitive.
func FromHelmRelease(state manifest.Object) map[string]any {
	arguments := map[string]any{}
	for _, name := range []string{"name", "namespace", "create_namespace", "repository", "chart", "version", "skip_crds", "wait_for_jobs"} {
		arguments[name] = state[name]
	}
	secrets := map[string]any{}
	for i, entry := range state.Maps("set_sensitive") {
		secrets[fmt.Sprint(i)] = entry.Str("value")
	}
	if len(secrets) > 0 { // only to find them in the objects
		arguments["sensitive_values"] = []any{string(manifest.JSON(secrets))}
	}
	return arguments
}
