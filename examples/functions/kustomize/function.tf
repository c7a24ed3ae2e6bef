locals {
  upstream = <<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: logging}
    data: {level: info, format: json}
  YAML
}

# Applies the ConfigMap staging-logging, with the level debug.
resource "kubectl_manifest" "logging" {
  yaml_body = provider::kubectl::kustomize(local.upstream, <<-YAML
    namePrefix: staging-
    patches:
    - target: {kind: ConfigMap, name: logging}
      patch: '[{"op": "replace", "path": "/data/level", "value": "debug"}]'
  YAML
  )
}
