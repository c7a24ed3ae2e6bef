data "kubectl_file_documents" "settings" {
  content = file("${path.module}/settings.yaml")
}

resource "kubectl_manifest" "settings" {
  for_each  = data.kubectl_file_documents.settings.manifests
  yaml_body = each.value
}
