# Kubernetes owns this ServiceAccount. Destroy takes the field away again.
resource "kubectl_patch" "no_tokens" {
  yaml_body = <<-YAML
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: default
      namespace: kube-public
    automountServiceAccountToken: false
  YAML
}
