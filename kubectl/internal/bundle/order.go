package bundle

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file has the rules of order. Whatever no rule relates runs in parallel.

// The classes of kinds. A kind that is in none is builtIn or custom.
const (
	namespaces  = "namespaces"
	definitions = "definitions"
	identities  = "identities"
	classes     = "classes" // what admission looks up, or applies as a default
	settings    = "settings"
	bindings    = "bindings"
	plumbing    = "plumbing"
	workloads   = "workloads"
	apis        = "apis"
	admission   = "admission"
	builtIn     = "built-in"
	custom      = "custom"
)

var kindsOfClass = map[string]map[schema.GroupKind]bool{
	namespaces:  manifest.Kinds(`Namespace`),
	definitions: manifest.Kinds(`CustomResourceDefinition.apiextensions.k8s.io`),
	identities:  manifest.Kinds(`ServiceAccount Role.rbac.authorization.k8s.io ClusterRole.rbac.authorization.k8s.io`),
	classes: manifest.Kinds(`ResourceQuota LimitRange PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io
		StorageClass.storage.k8s.io VolumeAttributesClass.storage.k8s.io CSIDriver.storage.k8s.io IngressClass.networking.k8s.io ServiceCIDR.networking.k8s.io
		DeviceClass.resource.k8s.io PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io`),
	settings: manifest.Kinds(`ConfigMap Secret`),
	bindings: manifest.Kinds(`RoleBinding.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io`),
	plumbing: manifest.Kinds(`Service PersistentVolume NetworkPolicy.networking.k8s.io`),
	workloads: manifest.Kinds(`Pod ReplicationController Deployment.apps DaemonSet.apps StatefulSet.apps ReplicaSet.apps
		Job.batch CronJob.batch`),
	apis: manifest.Kinds(`APIService.apiregistration.k8s.io`),
	admission: manifest.Kinds(`MutatingWebhookConfiguration.admissionregistration.k8s.io ValidatingWebhookConfiguration.admissionregistration.k8s.io
		MutatingAdmissionPolicyBinding.admissionregistration.k8s.io ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io`),
}

func classOf(ref manifest.Ref) string {
	kind := ref.GroupKind()
	for class, kinds := range kindsOfClass {
		if kinds[kind] {
			return class
		}
	}
	if drift.GoType(ref) != nil {
		return builtIn
	}
	return custom
}

// writtenAfter lists the classes that are written before each class.
var writtenAfter = map[string][]string{
	identities: {definitions}, // an account's controller may start as soon as it can
	settings:   {classes},
	bindings:   {identities}, // the server looks a role up, to refuse an escalation
	plumbing:   {classes},
	builtIn:    {classes, plumbing},
	workloads:  {definitions, identities, classes, settings, bindings, plumbing, builtIn},
	custom:     {definitions, identities, classes, settings, bindings, plumbing, builtIn, workloads},
	// These make the API server depend on the bundle's pods.
	apis:      {bindings, plumbing, workloads},
	admission: {definitions, identities, classes, settings, bindings, plumbing, builtIn, workloads},
}

// references lists what an object needs of the particular objects that it names.
// Each gives the tag of what is needed, or "".
var references = []struct {
	ready bool // written is not enough
	tag   func(manifest.Object) string
}{
	{false, func(o manifest.Object) string {
		return manifest.Ref{APIVersion: "v1", Kind: "Namespace", Name: o.Ref().Namespace}.Key()
	}},
	{true, func(o manifest.Object) string { return "kind " + o.Ref().GroupKind().String() }},
	{true, func(o manifest.Object) string { return "api " + o.Ref().APIVersion }},
	// The token controller deletes a Secret whose account is not there.
	{false, func(o manifest.Object) string {
		account := o.Str("metadata", "annotations", "kubernetes.io/service-account.name")
		return manifest.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: o.Ref().Namespace, Name: account}.Key()
	}},
}

// tagsOf returns the names under which others can need an object.
func tagsOf(o manifest.Object) []string {
	class, spec := classOf(o.Ref()), o.Map("spec")
	tags := []string{class, o.Key()}
	switch {
	case class == definitions:
		tags = append(tags, "kind "+spec.Str("names", "kind")+"."+spec.Str("group"))
	case class == apis && spec["service"] != nil:
		tags = append(tags, "api "+spec.Str("group")+"/"+spec.Str("version"))
	}
	return tags
}

// deletedInOrder is the order of prune and destroy within a wave. Custom resources,
// those that only go with their CRD too, are gone while their controller still runs.
// Namespaces go after all waves.
var deletedInOrder = [][]string{{admission}, {custom}, {definitions, apis}, {workloads, builtIn}, {bindings, plumbing}, {identities, classes, settings}}

// deletionStages sorts removals into the stages of a delete.
func deletionStages(changes []change.Change) (stages [][]change.Change) {
	type place struct{ wave, step int }
	byPlace := map[place][]change.Change{}
	var last []change.Change
	for _, c := range changes {
		class := classOf(c.Ref())
		at := place{c.Record.Wave, slices.IndexFunc(deletedInOrder, func(step []string) bool { return slices.Contains(step, class) })}
		if class == namespaces {
			last = append(last, c)
		} else {
			byPlace[at] = append(byPlace[at], c)
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(byPlace), func(a, b place) int { return cmp.Or(cmp.Compare(b.wave, a.wave), a.step-b.step) }) {
		stages = append(stages, byPlace[at])
	}
	return append(stages, last)
}
