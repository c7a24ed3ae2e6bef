terraform {
  required_providers {
    kubectl = { source = "terraform.local/local/kubectl" }
  }
}
resource "kubectl_manifest" "write" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: write, namespace: ef6d697-failed}, data: {edited: two, not valid: x}}
YAML
}

resource "kubectl_manifest" "wait" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: wait, namespace: ef6d697-failed}, data: {edited: two, phase: broken}}
YAML
server_side_apply = true
fail_on {
field {
key = "data.phase"
value = "broken"
}
}
wait_for {
field {
key = "data.phase"
value = "fine"
}
}
}

resource "kubectl_manifest" "overlay" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: overlay, namespace: ef6d697-failed}, data: {edited: two, not valid: x}}
YAML
yaml_overlay_wo = "data: {token: CANARYsecret2}"
}

resource "kubectl_bundle" "write_bundle" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: write-new, namespace: ef6d697-failed}, data: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: write-bundle, namespace: ef6d697-failed}, data: {edited: two, not valid: x, token: CANARYsecret1}}
YAML
sensitive_fields = ["data.token"]
}

resource "kubectl_bundle" "wait_bundle" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: wait-new, namespace: ef6d697-failed}, data: {}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: wait-bundle, namespace: ef6d697-failed}, spec: {selector: {matchLabels: {app: wait-bundle}}, template: {metadata: {labels: {app: wait-bundle}}, spec: {containers: [{name: main, image: missing}]}}, replicas: 1}}
YAML
timeouts {
update = "8s"
}
}

resource "kubectl_patch" "write_patch" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: write-patch, namespace: ef6d697-failed}, data: {edited: two, not valid: x}}
YAML
}

resource "kubectl_patch" "wait_patch" {
fail_on {
field {
key = "data.phase"
value = "broken"
}
}
wait_for {
field {
key = "data.phase"
value = "fine"
}
}
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: wait-patch, namespace: ef6d697-failed}, data: {edited: two, phase: broken}}
YAML
}
