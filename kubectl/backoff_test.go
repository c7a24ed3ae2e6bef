package kubectl_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// ration gives some users 3 of the server's seats between them, and each a queue for 2 more
// requests. Any beyond those get a 429. It returns the UID of their priority level.
func (e *env) ration(users ...testcluster.User) string {
	create := func(resource, kind, spec string) string {
		object := &unstructured.Unstructured{}
		e.must(yaml.Unmarshal([]byte(e.expand(`{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: `+kind+`, metadata: {name: $NS}, spec: `+spec+`}`)), object))
		created, err := shared.Admin.Resource(schema.GroupVersionResource{Group: "flowcontrol.apiserver.k8s.io", Version: "v1", Resource: resource}).
			Create(e.Context(), object, metav1.CreateOptions{})
		e.must(err)
		return string(created.GetUID())
	}
	var subjects []string
	for _, user := range users {
		subjects = append(subjects, "{kind: User, user: {name: "+user.Name+"}}")
	}
	create("flowschemas", "FlowSchema", `{priorityLevelConfiguration: {name: $NS}, matchingPrecedence: 500, distinguisherMethod: {type: ByUser},
		rules: [{subjects: [`+strings.Join(subjects, ", ")+`], resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"]}]}]}`)
	return create("prioritylevelconfigurations", "PriorityLevelConfiguration", `{type: Limited, limited: {nominalConcurrencyShares: 1, borrowingLimitPercent: 0,
		limitResponse: {type: Queue, queuing: {queues: 256, handSize: 2, queueLengthLimit: 1}}}}`)
}

func TestBacksOffFromAServerThatIsShortOfSeats(t *testing.T) {
	e := newEnv(t)
	const n, rules = 400, `[{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`
	e.limitTo(rules)
	neighbour := e.user
	e.limitTo(rules)
	level := e.ration(neighbour, e.user)
	client, err := rest.HTTPClientFor(&rest.Config{BearerToken: neighbour.Token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(shared.CA)}})
	e.must(err)
	neighbourIsServed := func() bool {
		response, err := client.Get(e.expand(shared.URL + "/api/v1/namespaces/$NS/configmaps?limit=1"))
		e.must(err)
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK && response.Header.Get("X-Kubernetes-PF-PriorityLevel-UID") == level
	}
	e.eventually("the priority level is in force", neighbourIsServed)

	documents := make([]string, n)
	for i := range documents {
		documents[i] = configMap(fmt.Sprint("m", i), "a: x")
	}
	e.config(provider("qps = 2000", "burst = 4000"), bundle(documents...))
	apply := e.start("apply")
	for len(apply.done) == 0 {
		time.Sleep(50 * time.Millisecond)
		if !neighbourIsServed() {
			t.Error("the other client was refused")
		}
	}
	apply.succeeds()
	e.equal(len(e.list("ConfigMap")), fmt.Sprint(n))
	// The audit log has the refused requests too.
	refused := e.requests().count(writes, "/configmaps") - n
	t.Logf("%d writes were refused", refused)
	const inFlight = 64 // these are sent before the first refusal comes back
	if refused == 0 || refused > inFlight+n/4 {
		t.Errorf("the server must refuse some of %d writes, and the provider must then hold back", n)
	}
	e.planIsEmpty()
}
