package change

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Set is the objects of one resource: those on record and those desired.
type Set struct {
	Holder  Holder
	Records []Record
	Desired []*Desired
	// Observed adds to what the records have, by key.
	Observed map[string]Observed
}

// Changes decides on every object: the desired ones in their order, then the rest.
func (s Set) Changes() []Change {
	records := make(map[string]*Record, len(s.Records))
	for i, record := range s.Records {
		records[record.Key] = &s.Records[i]
	}
	var changes []Change
	add := func(c Case) {
		var given bool
		if c.Observed, given = s.Observed[c.Key()]; !given && c.Record != nil {
			c.Observed = c.Record.Found
		}
		changes = append(changes, Decide(c))
	}
	for _, desired := range s.Desired {
		add(Case{Holder: s.Holder, Record: records[desired.Key], Desired: desired})
		delete(records, desired.Key)
	}
	for _, record := range s.Records {
		if left := records[record.Key]; left != nil {
			add(Case{Holder: s.Holder, Record: left})
		}
	}
	for i, c := range changes {
		if c.Desired == nil && c.Record.Ref.IsContainer() {
			c.Observed.Needed = slices.ContainsFunc(changes, func(other Change) bool { return other.needs(c.Record) })
			changes[i] = Decide(c.Case)
		}
	}
	return changes
}

func (c Change) needs(container *Record) bool {
	return (c.Desired != nil || c.Reason == KeepAsked || c.Reason == Borrowed) && container.Contains(c.Ref())
}

// Placement decides the namespace of documents.
type Placement struct{ Override, Default string }

// Desire identifies the documents, and pairs them with the records. It needs no
// cluster, so that a plan and its apply agree.
func Desire(documents []manifest.Document, placement Placement, records []Record, settings func(key string, o manifest.Object) Settings) ([]*Desired, error) {
	keys := make(map[string]string, len(records))
	for _, record := range records {
		keys[record.Ref.Key()] = record.Key
	}
	clusterScoped := clusterScopedKinds(documents, records)
	placed, desired := slices.Clone(documents), make([]*Desired, len(documents))
	for i, document := range documents {
		if err := document.Object.Validate(); err != nil {
			return nil, problem.About(document.Where(), err)
		}
		ref, namespace := document.Object.Ref(), ""
		if !clusterScoped[ref.GroupKind()] {
			namespace = cmp.Or(placement.Override, ref.Namespace, placement.Default, manifest.DefaultNamespace)
		}
		object := document.Object.WithMetadata("namespace", namespace)
		key := cmp.Or(keys[object.Key()], object.Key())
		placed[i].Object, desired[i] = object, NewDesired(object, settings(key, object))
		desired[i].Key = key
	}
	_, err := manifest.Index(placed, manifest.Object.Key)
	return desired, err
}

var builtInClusterScoped = manifest.Kinds(`Namespace Node PersistentVolume
	CustomResourceDefinition.apiextensions.k8s.io APIService.apiregistration.k8s.io
	ClusterRole.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io
	MutatingWebhookConfiguration.admissionregistration.k8s.io ValidatingWebhookConfiguration.admissionregistration.k8s.io
	MutatingAdmissionPolicy.admissionregistration.k8s.io MutatingAdmissionPolicyBinding.admissionregistration.k8s.io
	ValidatingAdmissionPolicy.admissionregistration.k8s.io ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
	StorageClass.storage.k8s.io CSIDriver.storage.k8s.io CSINode.storage.k8s.io VolumeAttributesClass.storage.k8s.io
	IngressClass.networking.k8s.io ServiceCIDR.networking.k8s.io PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io
	FlowSchema.flowcontrol.apiserver.k8s.io PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io
	DeviceClass.resource.k8s.io CertificateSigningRequest.certificates.k8s.io`)

// clusterScopedKinds returns the kinds that are known, without asking a cluster,
// to have no namespace.
func clusterScopedKinds(documents []manifest.Document, records []Record) map[schema.GroupKind]bool {
	scoped := maps.Clone(builtInClusterScoped)
	for _, record := range records {
		scoped[record.Ref.GroupKind()] = record.Ref.Namespace == ""
	}
	for _, document := range documents {
		if spec := document.Object.Map("spec"); document.Object.Ref().GroupKind() == manifest.CRDKind {
			scoped[schema.GroupKind{Group: spec.Str("group"), Kind: spec.Str("names", "kind")}] = spec.Str("scope") == "Cluster"
		}
	}
	return scoped
}
