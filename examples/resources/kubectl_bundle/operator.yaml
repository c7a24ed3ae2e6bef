apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: queue-operator
data:
  leader: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue-operator
spec:
  selector:
    matchLabels: {app: queue-operator}
  template:
    metadata:
      labels: {app: queue-operator}
    spec:
      containers:
        - {name: operator, image: "example.com/queue-operator:1.4"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: "example.com/queue-operator:1.4", args: [migrate]}
---
apiVersion: example.com/v1
kind: Queue
metadata:
  name: orders
spec:
  partitions: 3
