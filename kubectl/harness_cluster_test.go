package kubectl_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// These helpers act on the cluster as somebody other than the provider. They
// name an object "Kind/name" in the test's namespace, or "Kind/namespace/name".

const otherManager = "somebody"

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "DaemonSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "HorizontalPodAutoscaler": "autoscaling/v2",
	"NetworkPolicy": "networking.k8s.io/v1", "Ingress": "networking.k8s.io/v1", "PodDisruptionBudget": "policy/v1", "Widget": "$NS.example.com/v1",
	"Role": "rbac.authorization.k8s.io/v1", "RoleBinding": "rbac.authorization.k8s.io/v1", "ClusterRole": "rbac.authorization.k8s.io/v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1", "APIService": "apiregistration.k8s.io/v1",
	"MutatingWebhookConfiguration": "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
}

func (e *env) client(name string) (dynamic.ResourceInterface, string) {
	part := strings.Split(e.expand(name), "/")
	kind, namespace := part[0], e.ns
	apiVersion, ok := apiVersions[kind]
	if !ok {
		apiVersion = "v1"
	}
	if len(part) == 3 {
		namespace = part[1]
	}
	if slices.Contains([]string{"Namespace", "ClusterRole", "CustomResourceDefinition", "APIService"}, kind) || strings.HasSuffix(kind, "WebhookConfiguration") {
		namespace = ""
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(e.expand(apiVersion), kind))
	return shared.Admin.Resource(plural).Namespace(namespace), part[len(part)-1]
}

// get returns nil if the object does not exist.
func (e *env) get(name string) manifest.Object {
	e.Helper()
	client, name := e.client(name)
	object, err := client.Get(e.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	e.must(err)
	return object.Object
}

func (e *env) list(kind string) []unstructured.Unstructured {
	e.Helper()
	client, _ := e.client(kind + "/")
	list, err := client.List(e.Context(), metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
	e.must(err)
	return list.Items
}

func (e *env) exist(names ...string) {
	e.Helper()
	for _, name := range names {
		if object := e.get(name); object == nil || object.Terminating() {
			e.Fatalf("%s does not exist, or is terminating", name)
		}
	}
}

func (e *env) absent(names ...string) {
	e.Helper()
	for _, name := range names {
		if e.get(name) != nil {
			e.Fatalf("%s still exists", name)
		}
	}
}

func (e *env) parse(text string) (*unstructured.Unstructured, dynamic.ResourceInterface) {
	e.Helper()
	object := &unstructured.Unstructured{}
	e.must(yaml.Unmarshal([]byte(e.expand(text)), object))
	client, _ := e.client(object.GetKind() + "/" + object.GetNamespace() + "/")
	return object, client
}

func (e *env) create(texts ...string) {
	e.Helper()
	for _, text := range texts {
		object, client := e.parse(text)
		_, err := client.Create(e.Context(), object, metav1.CreateOptions{FieldManager: otherManager})
		e.must(err)
		if object.GetKind() == "CustomResourceDefinition" {
			e.eventually("the CRD is served", func() bool {
				return strings.Contains(manifest.Text(e.get("CustomResourceDefinition/" + object.GetName())["status"]), `"status":"True","type":"Established"`)
			})
		}
	}
}

// applyAs is a forced server-side apply.
func (e *env) applyAs(manager, text string) {
	e.Helper()
	object, client := e.parse(text)
	_, err := client.Apply(e.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true})
	e.must(err)
}

// patch sends YAML as a merge patch or, if it is a list, as a JSON patch.
func (e *env) patch(name, patch string, subresource ...string) {
	e.Helper()
	client, name := e.client(name)
	body, err := yaml.YAMLToJSON([]byte(e.expand(patch)))
	e.must(err)
	kind := types.MergePatchType
	if body[0] == '[' {
		kind = types.JSONPatchType
	}
	_, err = client.Patch(e.Context(), name, kind, body, metav1.PatchOptions{FieldManager: otherManager}, subresource...)
	e.must(err)
}

func (e *env) setStatus(name, status string) { e.Helper(); e.patch(name, "status: "+status, "status") }

func (e *env) remove(name string) {
	e.Helper()
	client, name := e.client(name)
	e.must(client.Delete(e.Context(), name, metav1.DeleteOptions{}))
}

func (e *env) hold(name string) {
	e.Helper()
	e.patch(name, `metadata: {finalizers: [example.com/hold]}`)
}
func (e *env) release(name string) { e.Helper(); e.patch(name, `metadata: {finalizers: null}`) }

func (e *env) eventually(what string, happened func() bool) {
	e.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.Fatalf("gave up waiting until %s", what)
		}
	}
}

// limitTo makes the test's user one who has only these rules in its namespace.
func (e *env) limitTo(rules string) {
	e.user = shared.NewUser(false)
	e.connect(shared.URL)
	e.create(object("Role", e.user.Name, "rules: "+rules),
		object("RoleBinding", e.user.Name, fmt.Sprintf("roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]", e.user.Name)))
}

// intercept puts a proxy between the provider and the cluster, and returns its URL.
func (e *env) intercept(interceptor testcluster.Interceptor) string {
	proxy, err := shared.Proxy(interceptor)
	e.must(err)
	e.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	e.connect(proxy.URL)
	return proxy.URL
}

// admit serves a webhook that admits with answer's JSON patch, while that is up. It returns its clientConfig.
func (e *env) admit(answer func() (patch string, up bool)) string {
	server, err := shared.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		patch, up := answer()
		if !up {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review)
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true,"patchType":"JSONPatch","patch":%q}}`,
			review.Request.UID, base64.StdEncoding.EncodeToString([]byte(patch)))
	}))
	e.must(err)
	e.Cleanup(server.Close)
	return fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, base64.StdEncoding.EncodeToString([]byte(shared.CA)))
}

// webhook has the Deployments labelled "mutate: $NS" admitted by answer.
func (e *env) webhook(answer func() (patch string, up bool)) {
	e.create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: %s, objectSelector: {matchLabels: {mutate: $NS}},
		rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}]}`, e.admit(answer)))
}

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet }

type requests []testcluster.Request

// requests returns what the provider has sent since the last call.
func (e *env) requests() requests {
	e.Helper()
	taken, err := shared.TakeRequests(e.user)
	e.must(err)
	return taken
}

// count counts the requests with one of the verbs, or any if that is "", whose URI holds part.
func (r requests) count(verbs, part string) (n int) {
	for _, request := range r {
		if (verbs == "" || strings.Contains(verbs, request.Verb)) && strings.Contains(request.URI, part) {
			n++
		}
	}
	return n
}

const writes = "create patch update delete"

func (e *env) expectRequests(r requests, verbs, part string, want int) {
	e.Helper()
	if got := r.count(verbs, e.expand(part)); got != want {
		e.Fatalf("%d requests of [%s] with %q, want %d: %v", got, verbs, part, want, r)
	}
}

// object writes a manifest in the test's namespace. fields is flow YAML.
func object(kind, name, fields string) string {
	apiVersion, ok := apiVersions[kind]
	if !ok {
		apiVersion = "v1"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: $NS}, %s}", apiVersion, kind, name, fields)
}

func configMap(name, data string) string { return object("ConfigMap", name, "data: {"+data+"}") }

func widget(name, spec string) string { return object("Widget", name, "spec: {"+spec+"}") }

// workload writes a Deployment, DaemonSet or StatefulSet. container follows "image: ".
func workload(kind, name, container, spec string) string {
	return object(kind, name, fmt.Sprintf(`spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: %s}]}}, %s}`, name, container, spec))
}

func job(name, image, spec string) string {
	return object("Job", name, fmt.Sprintf(`spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: %s}]}}, %s}`, image, spec))
}

const (
	widgetCRDName = "CustomResourceDefinition/widgets.$NS.example.com"
	widgetSchema  = `subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
	widgetCRD     = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example.com},
  spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
    {name: v1, served: true, storage: true, ` + widgetSchema + `}, {name: v2, served: true, storage: false, ` + widgetSchema + `}]}}`
)
