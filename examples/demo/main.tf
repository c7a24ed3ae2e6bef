terraform {
  required_providers {
    kubectl = { source = "terraform.local/local/kubectl" }
  }
}

resource "kubectl_manifest" "crd" {
  yaml_body = <<-YAML
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: databases.example.com
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Database, plural: databases}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema:
            openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  YAML
  wait      = true
}

# `make demo` plays the operator: it reports success after a while, and keeps a
# finalizer on the object until it has taken a last backup.
resource "kubectl_manifest" "database" {
  depends_on = [kubectl_manifest.crd]

  yaml_body = <<-YAML
    apiVersion: example.com/v1
    kind: Database
    metadata:
      name: orders
    spec:
      size: 10Gi
  YAML

  wait_for {
    field {
      key   = "status.lastOperation.state"
      value = "Succeeded"
    }
  }

  wait           = true
  delete_cascade = "Background"
}

resource "kubectl_manifest" "agent" {
  yaml_body = <<-YAML
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: agent
    spec:
      selector:
        matchLabels: {app: agent}
      template:
        metadata:
          labels: {app: agent}
        spec:
          containers:
            - {name: agent, image: "example.com/agent:1"}
  YAML
}

# A Helm chart that generates a password, and runs a Job as a hook.
resource "kubectl_chart" "reports" {
  name  = "reports"
  chart = "${path.module}/reports"
  set   = { database = kubectl_manifest.database.name }
}
