package bundle

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// The stages of an apply. A destroy takes them in reverse, so that a controller,
// and the roles that it needs, outlast its custom resources.
const (
	stageDefinitions = iota // namespaces and CRDs
	stageSupport            // what bindings and pods refer to
	stageBindings
	stageBuiltIn
	stageCustom
	stageHooks // what makes the API server depend on the bundle's pods
	stageCount
)

var stageOfKind = kindTable(map[int]string{
	stageDefinitions: `Namespace CustomResourceDefinition.apiextensions.k8s.io`,
	stageSupport: `ServiceAccount ConfigMap Secret ResourceQuota LimitRange
		Role.rbac.authorization.k8s.io ClusterRole.rbac.authorization.k8s.io
		PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io StorageClass.storage.k8s.io`,
	stageBindings: `RoleBinding.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io Service PersistentVolume`,
	stageHooks: `APIService.apiregistration.k8s.io
		MutatingWebhookConfiguration.admissionregistration.k8s.io ValidatingWebhookConfiguration.admissionregistration.k8s.io
		MutatingAdmissionPolicyBinding.admissionregistration.k8s.io ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io`,
})

var builtInClusterScoped = kindTable(map[bool]string{true: `Namespace Node PersistentVolume
	CustomResourceDefinition.apiextensions.k8s.io APIService.apiregistration.k8s.io
	ClusterRole.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io
	MutatingWebhookConfiguration.admissionregistration.k8s.io ValidatingWebhookConfiguration.admissionregistration.k8s.io
	MutatingAdmissionPolicy.admissionregistration.k8s.io MutatingAdmissionPolicyBinding.admissionregistration.k8s.io
	ValidatingAdmissionPolicy.admissionregistration.k8s.io ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
	StorageClass.storage.k8s.io CSIDriver.storage.k8s.io CSINode.storage.k8s.io VolumeAttributesClass.storage.k8s.io
	IngressClass.networking.k8s.io ServiceCIDR.networking.k8s.io PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io
	FlowSchema.flowcontrol.apiserver.k8s.io PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io
	DeviceClass.resource.k8s.io CertificateSigningRequest.certificates.k8s.io`})

func kindTable[T comparable](kinds map[T]string) map[schema.GroupKind]T {
	table := map[schema.GroupKind]T{}
	for value, names := range kinds {
		for name := range strings.FieldsSeq(names) {
			table[schema.ParseGroupKind(name)] = value
		}
	}
	return table
}

// clusterScopedKinds returns the kinds that are known, without asking a cluster,
// to have no namespace.
func clusterScopedKinds(documents []manifest.Document, inventory []Entry) map[schema.GroupKind]bool {
	scoped := map[schema.GroupKind]bool{}
	for _, entry := range inventory {
		scoped[entry.Ref.GroupKind()] = entry.Ref.Namespace == ""
	}
	for _, document := range documents {
		switch kind := document.Object.Ref().GroupKind(); {
		case kind == manifest.CRDKind:
			spec := document.Object.Map("spec")
			scoped[schema.GroupKind{Group: spec.Str("group"), Kind: spec.Str("names", "kind")}] = spec.Str("scope") == "Cluster"
			fallthrough
		case builtInClusterScoped[kind]:
			scoped[kind] = true
		}
	}
	return scoped
}

func stageOf(ref manifest.Ref) int {
	if stage, ok := stageOfKind[ref.GroupKind()]; ok {
		return stage
	}
	if drift.GoType(ref) != nil {
		return stageBuiltIn
	}
	return stageCustom
}

// inStages sorts things into the stages of their objects.
func inStages[T any](things []T, ref func(T) manifest.Ref) [][]T {
	stages := make([][]T, stageCount)
	for _, thing := range things {
		stage := stageOf(ref(thing))
		stages[stage] = append(stages[stage], thing)
	}
	return stages
}
