package compat

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

var unfingerprinted = []string{
	"status", "metadata.finalizers", "metadata.initializers", "metadata.ownerReferences",
	"metadata.creationTimestamp", "metadata.generation", "metadata.resourceVersion", "metadata.uid",
	"metadata.managedFields", "metadata.annotations." + manifest.LastApplied,
}

// Fingerprint is gavinbunney/kubectl's hash over the live values of the fields
// that the user wrote. Keeping it in state, bit for bit, lets users go back.
func Fingerprint(written, live manifest.Object, ignoreFields []string) string {
	values := map[string]string{}
	flatten("", map[string]any(live), values)
	keys := map[string]string{}
	flatten("", map[string]any(written), keys)

	skipped := slices.Concat(unfingerprinted, ignoreFields)
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		value, exists := values[key]
		if exists && !slices.ContainsFunc(skipped, func(field string) bool {
			rest, ok := strings.CutPrefix(key, field)
			return ok && (rest == "" || rest[0] == '.')
		}) {
			pairs = append(pairs, key+"="+strings.TrimSpace(value))
		}
	}
	return manifest.SHA256(strings.Join(pairs, ","))
}

// flatten stores each scalar under its dotted key, and a list's length under "#".
func flatten(prefix string, value any, into map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if prefix != "metadata." || name != "managedFields" {
				flatten(prefix+name+".", child, into)
			}
		}
	case []any:
		into[prefix+"#"] = strconv.Itoa(len(value))
		for i, child := range value {
			flatten(prefix+strconv.Itoa(i)+".", child, into)
		}
	case nil:
		if strings.Count(prefix, ".") > 1 {
			into[prefix[:len(prefix)-1]] = "<invalid reflect.Value>" // how that provider prints a nested null
		}
	default:
		into[prefix[:len(prefix)-1]] = fmt.Sprint(value)
	}
}
