terraform {
  required_providers {
    kubectl = { source = "terraform.local/local/kubectl" }
  }
}
resource "kubectl_manifest" "c" {
yaml_body = <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: ef6d697-imported}, data: {edited: two}}
YAML
force_new = true
}
