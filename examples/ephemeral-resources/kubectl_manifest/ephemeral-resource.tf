ephemeral "kubectl_manifest" "root_ca" {
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "kube-public"
  name        = "kube-root-ca.crt"
  fields      = { ca = "data[\"ca.crt\"]" }

  wait_for {}
}

# The value goes from one object to the other, and into no plan or state.
resource "kubectl_manifest" "trust" {
  yaml_body = <<-YAML
    apiVersion: v1
    kind: Secret
    metadata:
      name: trust
  YAML

  yaml_overlay_wo         = yamlencode({ stringData = ephemeral.kubectl_manifest.root_ca.results })
  yaml_overlay_wo_version = 1
}
