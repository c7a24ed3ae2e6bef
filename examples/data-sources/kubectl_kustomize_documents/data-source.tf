data "kubectl_kustomize_documents" "staging" {
  target = "${path.module}/staging"
}

resource "kubectl_manifest" "staging" {
  for_each  = data.kubectl_kustomize_documents.staging.manifests
  yaml_body = each.value
}
