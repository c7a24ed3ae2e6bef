terraform {
  required_providers {
    kubectl = { source = "terraform.local/local/kubectl" }
  }
}
resource "kubectl_manifest" "client" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: client, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
YAML
}

resource "kubectl_manifest" "server" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: server, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
YAML
server_side_apply = true
field_manager = "ours"
}

resource "kubectl_manifest" "secret" {
yaml_body = <<YAML
{apiVersion: v1, kind: Secret, metadata: {name: secret, namespace: ef6d697-applied}, stringData: {edited: one, dropped: x, token: CANARYsecret2}}
YAML
server_side_apply = true
}

resource "kubectl_manifest" "rewritten" {
yaml_body = <<YAML
{apiVersion: apps/v1, kind: Deployment, metadata: {name: rewritten, namespace: ef6d697-applied}, spec: {selector: {matchLabels: {app: rewritten}}, template: {metadata: {labels: {app: rewritten}}, spec: {containers: [{name: main, image: app, resources: {limits: {cpu: 0.5}}}]}}, replicas: 0}}
YAML
wait = true
}

resource "kubectl_manifest" "expired" {
yaml_body = <<YAML
{apiVersion: batch/v1, kind: Job, metadata: {name: expired, namespace: ef6d697-applied}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}, ttlSecondsAfterFinished: 0}}
YAML
}

resource "kubectl_manifest" "client-overlay" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: client-overlay, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
YAML

yaml_overlay_wo = "data: {token: CANARYsecret1}"
yaml_overlay_wo_version = 1
}

resource "kubectl_manifest" "server-overlay" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: server-overlay, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
YAML
server_side_apply = true
yaml_overlay_wo = "data: {token: CANARYsecret1}"
yaml_overlay_wo_version = 1
}

resource "kubectl_manifest" "imported" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: imported, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
YAML
}

import {
to = kubectl_manifest.imported
id = "v1//ConfigMap//imported//ef6d697-applied"
}
resource "kubectl_bundle" "masked" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: pruned, namespace: ef6d697-applied}, data: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: masked, namespace: ef6d697-applied}, data: {edited: one, dropped: x, token: CANARYsecret3}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: bundled, namespace: ef6d697-applied}, spec: {selector: {matchLabels: {app: bundled}}, template: {metadata: {labels: {app: bundled}}, spec: {containers: [{name: main, image: app, resources: {limits: {cpu: 0.5}}}]}}, replicas: 0}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: bundled, namespace: ef6d697-applied}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}, ttlSecondsAfterFinished: 0}}
YAML
sensitive_fields = ["data.token"]
}

resource "kubectl_bundle" "client_bundle" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: client-bundle, namespace: ef6d697-applied}, data: {edited: one, dropped: x}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: steady, namespace: ef6d697-applied}, data: {a: x}}
YAML
server_side_apply = false
}

resource "kubectl_patch" "patch" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: ef6d697-applied, labels: {patched: ours}}, data: {edited: one, dropped: x, removed: null, added: ours}}
YAML
}

resource "kubectl_wait" "wait" {
name = "theirs"
fields = { untouched = "data.untouched" }
triggers = { revision = "edited: one" }
api_version = "v1"
kind = "ConfigMap"
namespace = "ef6d697-applied"
}

resource "kubectl_wait" "steady_wait" {
label_selector = "patched=ours"
api_version = "v1"
kind = "ConfigMap"
namespace = "ef6d697-applied"
}

resource "kubectl_server_version" "version" {
triggers = { revision = "edited: one" }
}
