package kubectl_test

import "strings"

// The sequences of TestEditsEndAsWithKubectl.

var typedWidgetCRD = strings.ReplaceAll(widgetCRD, "x-kubernetes-preserve-unknown-fields: true", `properties: {spec: {type: object, properties: {
	count: {type: integer}, s: {type: string}, nullable: {type: string, nullable: true}, mode: {type: string, default: auto},
	list: {type: array, items: {type: object, properties: {name: {type: string}, s: {type: string}}}},
	keyed: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}},
	map: {type: object, additionalProperties: {type: string}}, free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}`)

func inContainer(fields string) string {
	return workload("Deployment", "x", "app, "+fields, "replicas: 0")
}

func inPod(fields string) string {
	return strings.Replace(workload("Deployment", "x", "app", "replicas: 0"), "containers:", fields+", containers:", 1)
}

func inMetadata(fields string) string {
	return strings.Replace(configMap("x", "a: b"), "namespace: $NS", "namespace: $NS, "+fields, 1)
}

func service(spec string) string { return object("Service", "x", "spec: {"+spec+"}") }

// idleWebhook has no rules, so nothing is ever sent to it.
const idleWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: x, $V},
	webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:1", caBundle: $CA}}]}`

const (
	podSpec       = "spec.template.spec"
	mainContainer = podSpec + ".containers[0]"
	injectCA      = "[{op: add, path: /webhooks/0/clientConfig/caBundle, value: Q0E=}]"
)

type steps = [3]string

var relabelled = steps{"labels: {a: one}", "labels: {a: two}", "labels: {a: three}"}

var emptyValues = []sequence{
	{name: "limit", text: inContainer("resources: {limits: {cpu: $V}, requests: {cpu: 10m}}"), values: steps{"null", "20m", "null"},
		at: mainContainer + ".resources.limits", want: steps{"-", `{"cpu":"20m"}`, "-"}, unlike: "server"},
	{name: "resources", text: inContainer("resources: $V"), values: steps{"{limits: {cpu: 1}}", "{}", "null"},
		at: mainContainer + ".resources", want: steps{`{"limits":{"cpu":"1"}}`, "{}", "{}"}},
	{name: "args", text: inContainer("args: $V"), values: steps{"null", "[a, '']", "[]"}, at: mainContainer + ".args", want: steps{"-", `["a",""]`, "-"}},
	{name: "env", text: inContainer("env: $V"), values: steps{"[]", "[{name: A}]", "null"}, at: mainContainer + ".env", want: steps{"-", `[{"name":"A"}]`, "-"}},
	{name: "env-emptied", text: inContainer("env: $V"), values: steps{"[{name: A}]", "[]", "null"}, at: mainContainer + ".env", want: steps{`[{"name":"A"}]`, "-", "-"}},
	{name: "env-value", text: inContainer("env: [{name: A, value: $V}]"), values: steps{"null", "a", "''"}, at: mainContainer + ".env[0].value", want: steps{"-", `"a"`, "-"}},
	{name: "probe", text: inContainer("livenessProbe: $V"), values: steps{"null", "{tcpSocket: {port: 80}}", "null"}, at: mainContainer + ".livenessProbe.timeoutSeconds", want: steps{"-", "1", "-"}, unlike: "server"},
	{name: "pull-policy", text: inContainer("imagePullPolicy: $V"), values: steps{"''", "Never", "null"}, at: mainContainer + ".imagePullPolicy", want: steps{`"Always"`, `"Never"`, `"Always"`}},
	{name: "node-selector", text: inPod("nodeSelector: {a: $V}"), values: steps{"null", "''", "null"}, at: podSpec + ".nodeSelector", want: steps{"-", `{"a":""}`, "-"}, unlike: "server"},
	{name: "empty-dir", text: inPod("volumes: [{name: v, emptyDir: $V}]"), values: steps{"null", "{medium: Memory}", "{}"},
		at: podSpec + ".volumes[0].emptyDir", want: steps{"{}", `{"medium":"Memory"}`, "{}"}},
	{name: "replicas", text: workload("Deployment", "x", "app", "paused: true, replicas: $V"), values: steps{"null", "0", "null"}, at: "spec.replicas", want: steps{"1", "0", "1"}},
	{name: "autoscaled", text: workload("Deployment", "x", "app", "paused: true, replicas: null, minReadySeconds: $V"), values: steps{"1", "2", "3"},
		meddle: "spec: {replicas: 2}", at: "spec.replicas", want: steps{"1", "2", "2"}, unlike: "client server"},

	{name: "label", text: inMetadata("labels: {a: $V}"), values: steps{"null", "''", "null"}, at: "metadata.labels", want: steps{"-", `{"a":""}`, "-"}, unlike: "server"},
	{name: "annotations", text: inMetadata("creationTimestamp: null, annotations: $V"), values: steps{"{a: b}", "null", "{}"},
		meddle: "metadata: {annotations: {other: kept}}", at: "metadata.annotations", want: steps{`{"a":"b"}`, `{"other":"kept"}`, `{"other":"kept"}`}},
	{name: "data-key", text: configMap("x", "a: $V"), values: steps{"null", "QQ==", "null"}, at: "data", want: steps{`{"a":""}`, `{"a":"QQ=="}`, `{"a":""}`}, unlike: "client"},
	{name: "data", text: object("ConfigMap", "x", "data: $V"), values: steps{"{a: b}", "{}", "null"},
		meddle: "data: {other: kept}", at: "data", want: steps{`{"a":"b"}`, `{"other":"kept"}`, `{"other":"kept"}`}, unlike: "client"},
	{name: "secret-key", text: object("Secret", "x", "data: {a: $V}"), values: steps{"null", "QQ==", "null"}, at: "data", want: steps{`{"a":""}`, `{"a":"QQ=="}`, `{"a":""}`}, unlike: "client"},
	{name: "string-data", text: object("Secret", "x", "stringData: {a: $V}"), values: steps{"null", "b", "null"}, at: "data", want: steps{`{"a":""}`, `{"a":"Yg=="}`, `{"a":""}`}, unlike: "client"},
	{name: "pull-secrets", text: object("ServiceAccount", "x", "imagePullSecrets: null, automountServiceAccountToken: $V"), values: steps{"null", "false", "null"},
		meddle: "imagePullSecrets: [{name: other}]", at: "imagePullSecrets[0].name", want: steps{"-", `"other"`, `"other"`}, unlike: "client server"},
	{name: "rules", text: object("Role", "x", "rules: $V"), values: steps{"[]", "[{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: null}]", "null"},
		at: "rules[0].apiGroups", want: steps{"-", `[""]`, "-"}},
	{name: "ca-null", text: strings.Replace(idleWebhook, "$CA", "null", 1), values: relabelled, meddle: injectCA, at: "webhooks[0].clientConfig.caBundle", want: steps{"-", `"Q0E="`, `"Q0E="`}, unlike: "client server"},
	{name: "ca-empty", text: strings.Replace(idleWebhook, "$CA", "''", 1), values: relabelled, meddle: injectCA,
		at: "webhooks[0].clientConfig.caBundle", want: steps{"-", `"Q0E="`, `"Q0E="`}, unlike: "client server"},
	{name: "ca-newline", text: strings.Replace(idleWebhook, "$CA", "Cg==", 1), values: relabelled, meddle: injectCA,
		at: "webhooks[0].clientConfig.caBundle", want: steps{`"Cg=="`, `"Q0E="`, `"Q0E="`}, unlike: "client server"},
	{name: "new-null", text: workload("Deployment", "x", "app", "replicas: 0, $V"), values: steps{"", "minReadySeconds: null", "minReadySeconds: null, paused: true"},
		meddle: "spec: {minReadySeconds: 5}", at: "spec.minReadySeconds", want: steps{"-", "-", "-"}, wantOnServer: steps{"-", "5", "5"}, unlike: "server"},
	{name: "pod-annotations", text: strings.Replace(inPod("hostname: a"), "{metadata: {", "{metadata: {creationTimestamp: null, annotations: $V, ", 1), values: steps{"{a: b}", "null", "{c: null}"},
		meddle: "spec: {template: {metadata: {annotations: {other: kept}}}}", at: "spec.template.metadata.annotations", want: steps{`{"a":"b"}`, `{"other":"kept"}`, `{"other":"kept"}`}, unlike: "client server"},
	{name: "claim-templates", text: workload("StatefulSet", "x", "app", "replicas: 0, minReadySeconds: $V, volumeClaimTemplates: [{metadata: {name: a, creationTimestamp: null, labels: {}}, status: {},"+
		" spec: {storageClassName: null, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"), values: steps{"null", "1", "0"}, at: "spec.minReadySeconds", want: steps{"-", "1", "-"}},
	{name: "cluster-ip", text: service("ports: [{port: 80}], clusterIP: $V"), values: steps{"''", "null", "''"}, at: "spec.clusterIP", want: steps{`"allocated"`, `"allocated"`, `"allocated"`}},
	{name: "node-port", text: service("type: NodePort, ports: [{port: 80, nodePort: null, name: $V}]"), values: steps{"null", "a", "''"},
		at: "spec.ports[0].nodePort", want: steps{`"allocated"`, `"allocated"`, `"allocated"`}},
	{name: "storage-class", text: object("PersistentVolumeClaim", "x", "spec: {storageClassName: '', volumeName: $V, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		values: steps{"null", "''", "null"}, at: "spec.storageClassName", want: steps{`""`, `""`, `""`}},
	{name: "ingress-rules", text: object("NetworkPolicy", "x", "spec: {podSelector: {}, ingress: $V}"), values: steps{"[{}]", "[]", "[{from: null}]"}, at: "spec.ingress", want: steps{"[{}]", "-", "[{}]"}},
	{name: "peers", text: object("NetworkPolicy", "x", "spec: {podSelector: null, ingress: [{from: [{podSelector: {}, namespaceSelector: $V}]}]}"), values: steps{"{}", "null", "{matchLabels: null}"},
		at: "spec.ingress[0].from[0].namespaceSelector", want: steps{"{}", "-", "{}"}},

	{name: "custom-null", text: widget("x", "count: 1, s: $V"), values: steps{"null", "''", "null"}, at: "spec.s", want: steps{"-", `""`, "-"}, unlike: "server"},
	{name: "custom-default", text: widget("x", "mode: $V"), values: steps{"null", "manual", "null"}, at: "spec.mode", want: steps{`"auto"`, `"manual"`, `"auto"`}},
	{name: "custom-nullable", text: widget("x", "nullable: $V"), values: steps{"null", "a", "null"}, at: "spec.nullable", want: steps{"null", `"a"`, "-"}, wantOnServer: steps{"null", `"a"`, "null"}, unlike: "client"},
	{name: "custom-list", text: widget("x", "list: $V"), values: steps{"[{name: a, s: null}]", "[]", "null"}, at: "spec.list", want: steps{`[{"name":"a"}]`, "[]", "-"}, unlike: "server"},
	{name: "custom-map", text: widget("x", "map: $V"), values: steps{"{a: b, c: null}", "{}", "null"}, at: "spec.map", want: steps{`{"a":"b"}`, "{}", "-"}, unlike: "server"},
	{name: "custom-keyed", text: widget("x", "keyed: $V"), values: steps{"[{name: a}]", "[]", "[{name: b}]"}, at: "spec.keyed",
		want: steps{`[{"name":"a"}]`, "[]", `[{"name":"b"}]`}, wantOnServer: steps{`[{"name":"a"}]`, "-", `[{"name":"b"}]`}},
	{name: "custom-emptied", text: widget("x", "map: $V"), values: steps{"{a: b}", "{}", "{c: d}"}, at: "spec.map", want: steps{`{"a":"b"}`, "{}", `{"c":"d"}`}, unlike: "server"},
	{name: "custom-last", text: widget("x", "s: $V"), values: steps{"a", "null", "b"}, at: "spec", want: steps{`{"mode":"auto","s":"a"}`, `{"mode":"auto"}`, `{"mode":"auto","s":"b"}`}, unlike: "server"},
	{name: "custom-empty", text: widget("x", "map: $V"), values: steps{"null", "{}", "{a: ''}"}, at: "spec.map", want: steps{"-", "{}", `{"a":""}`}, unlike: "server"},
	{name: "custom-filled", text: widget("x", "s: null, count: $V"), values: steps{"1", "2", "3"}, meddle: "spec: {s: other}", at: "spec.s", want: steps{"-", `"other"`, `"other"`}, unlike: "server"},
	{name: "custom-free", text: widget("x", "free: {b: 1, a: $V}"), values: steps{"null", "[null, {}]", "null"}, at: "spec.free.a", want: steps{"null", "[null,{}]", "-"}, wantOnServer: steps{"null", "[null,{}]", "null"}, unlike: "client"},
}

var filledDefaults = []sequence{
	{name: "recreate", text: workload("Deployment", "x", "app", "replicas: 0, $V"), values: steps{"", "strategy: {type: Recreate}", ""},
		at: "spec.strategy.type", want: steps{`"RollingUpdate"`, `"Recreate"`, `"RollingUpdate"`}, unlike: "server"},
	{name: "recreate-null", text: workload("Deployment", "x", "app", "replicas: 0, strategy: {rollingUpdate: null, type: $V}"), values: steps{"RollingUpdate", "Recreate", "RollingUpdate"},
		at: "spec.strategy.rollingUpdate.maxSurge", want: steps{`"25%"`, "-", `"25%"`}, unlike: "server"},
	{name: "stateful", text: workload("StatefulSet", "x", "app", "replicas: 0, $V"), values: steps{"", "updateStrategy: {type: OnDelete}", ""},
		at: "spec.updateStrategy.type", want: steps{`"RollingUpdate"`, `"OnDelete"`, `"RollingUpdate"`}, unlike: "client server"},
	{name: "daemons", text: workload("DaemonSet", "x", "app", "$V"), values: steps{"", "updateStrategy: {type: OnDelete}", ""},
		at: "spec.updateStrategy.type", want: steps{`"RollingUpdate"`, `"OnDelete"`, `"RollingUpdate"`}},
	{name: "volume", text: inPod("volumes: [{name: v, $V}]"), values: steps{"", "configMap: {name: a}", "secret: {secretName: a}"}, at: podSpec + ".volumes[0].emptyDir", want: steps{"{}", "-", "-"}, unlike: "server"},
	{name: "handler", text: inContainer("livenessProbe: {$V}"), values: steps{"httpGet: {port: 80}", "tcpSocket: {port: 80}", "exec: {command: [a]}"},
		at: mainContainer + ".livenessProbe.httpGet.scheme", want: steps{`"HTTP"`, "-", "-"}},
	{name: "env-source", text: inContainer("env: [{name: A, $V}]"), values: steps{"valueFrom: {fieldRef: {fieldPath: metadata.name}}", "value: a, valueFrom: null", "value: '', valueFrom: {secretKeyRef: {name: a, key: a}}"},
		at: mainContainer + ".env[0].valueFrom.fieldRef.apiVersion", want: steps{`"v1"`, "-", "-"}},
	{name: "account", text: inPod("serviceAccountName: $V"), values: steps{"a", "b", "null"}, at: podSpec + ".serviceAccountName", want: steps{`"a"`, `"b"`, "-"}, unlike: "client server"},
	{name: "service-type", text: service("ports: [{port: 80}], type: $V"), values: steps{"LoadBalancer, externalTrafficPolicy: Local", "NodePort", "ClusterIP"},
		at: "spec.externalTrafficPolicy", want: steps{`"Local"`, `"Cluster"`, "-"}},
	{name: "external-name", text: service("ports: [{port: 80}], $V"), values: steps{"", "type: ExternalName, externalName: a.example.com", ""},
		at: "spec.clusterIP", want: steps{`"allocated"`, "-", `"allocated"`}},
	{name: "affinity", text: service("ports: [{port: 80}], sessionAffinity: $V"), values: steps{"ClientIP", "None", "null"},
		at: "spec.sessionAffinityConfig.clientIP.timeoutSeconds", want: steps{"10800", "-", "-"}},
	{name: "target-port", text: service("ports: [{port: 80, targetPort: $V}]"), values: steps{"null", "8080", "null"}, at: "spec.ports[0].targetPort", want: steps{"80", "8080", "80"}},
	{name: "policy-types", text: object("NetworkPolicy", "x", "spec: {podSelector: {}, egress: $V}"), values: steps{"null", "[{ports: [{port: 53}]}]", "null"},
		at: "spec.policyTypes", want: steps{`["Ingress"]`, `["Ingress"]`, `["Ingress"]`}},
}
