package kubectl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func (e *env) providerSchema() manifest.Object {
	e.config()
	_, text, _ := strings.Cut(e.terraform("providers", "schema", "-json").text, "{")
	return e.decode("{"+text).Map("provider_schemas", testcluster.ProviderSource)
}

func TestReleasedSchemaIsKept(t *testing.T) {
	t.Parallel()
	recordings(t, "schema.json", func(t *testing.T, _, path string) {
		e := newEnv(t)
		for _, change := range breakingChanges("schema", e.decode(e.read(path)), e.providerSchema()) {
			t.Error(change)
		}
	})
}

// breakingChanges compares two parts of what `terraform providers schema -json` prints.
func breakingChanges(at string, was, is manifest.Object) (found []string) {
	breaks := func(broken bool, how string) {
		if broken {
			found = append(found, at+" "+how)
		}
	}
	if is == nil {
		return []string{at + " is gone"}
	}
	// A new sensitive mark breaks the outputs that show the value.
	for _, key := range []string{"type", "nesting_mode", "return_type", "sensitive", "write_only"} {
		breaks(!manifest.Equal(was[key], is[key]), "has another "+key)
	}
	for _, key := range []string{"optional", "computed", "optional_for_import"} {
		breaks(was[key] == true && is[key] != true, "is no longer "+key)
	}
	breaks(is.Int("min_items") > was.Int("min_items"), "needs more blocks")
	breaks(is["max_items"] != nil && (was["max_items"] == nil || is.Int("max_items") < was.Int("max_items")), "takes fewer blocks")
	breaks(is.Int("version") < was.Int("version"), "has a lower version")
	breaks(parameterTypes(was) != parameterTypes(is), "takes other parameters")
	for _, section := range []string{"attributes", "block_types"} {
		for name := range is.Map(section) {
			added := is.Map(section, name)
			demanded := added["required"] == true || added["required_for_import"] == true || added.Int("min_items") > 0
			breaks(demanded && was.Map(section, name) == nil, "newly requires "+name)
		}
	}
	for _, key := range []string{"provider", "block", "variadic_parameter"} {
		if was.Map(key) != nil {
			found = append(found, breakingChanges(at+"."+key, was.Map(key), is.Map(key))...)
		}
	}
	for section := range was {
		if section == "attributes" || section == "block_types" || section == "functions" || strings.HasSuffix(section, "_schemas") {
			for name := range was.Map(section) {
				found = append(found, breakingChanges(at+"."+name, was.Map(section, name), is.Map(section, name))...)
			}
		}
	}
	return found
}

func parameterTypes(function manifest.Object) (types string) {
	for _, parameter := range function.Maps("parameters") {
		types += fmt.Sprintln(parameter["type"])
	}
	return types
}

func TestBreakingChangesAreFound(t *testing.T) {
	e := &env{T: t}
	const bundle, identity = "resource_schemas.kubectl_bundle.block.", "resource_identity_schemas.kubectl_manifest.attributes."
	text := e.read(releases + "/ef6d697/schema.json")
	for _, row := range []struct{ path, value, want string }{
		{bundle + "attributes.added", `{"type": "bool", "optional": true}`, ""},
		{bundle + "attributes.added", `{"type": "bool", "required": true}`, "schema.kubectl_bundle.block newly requires added"},
		{bundle + "attributes.prune", `null`, "schema.kubectl_bundle.block.prune is gone"},
		{bundle + "attributes.prune", `{"type": "bool", "required": true}`, "schema.kubectl_bundle.block.prune is no longer optional"},
		{bundle + "block_types.timeouts.block.attributes.create.type", `"number"`, "schema.kubectl_bundle.block.timeouts.block.create has another type"},
		{"provider.block.attributes.host", `null`, "schema.provider.block.host is gone"},
		{"functions.split_documents.parameters", `[{"type": "bool"}]`, "schema.split_documents takes other parameters"},
		{identity + "namespace", `{"type": "string", "required_for_import": true}`, "schema.kubectl_manifest.namespace is no longer optional_for_import"},
	} {
		changed := e.decode(text)
		manifest.Keys(strings.Split(row.path, ".")...).Set(changed, e.decode(`{"value": ` + row.value + `}`)["value"])
		e.equal(strings.Join(breakingChanges("schema", e.decode(text), changed), "; "), row.want)
	}
}
