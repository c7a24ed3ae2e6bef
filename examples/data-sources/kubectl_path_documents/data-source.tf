data "kubectl_path_documents" "theme" {
  pattern = "${path.module}/manifests/*.yaml"
  vars    = { colour = "blue" }
}

resource "kubectl_manifest" "theme" {
  for_each  = data.kubectl_path_documents.theme.manifests
  yaml_body = each.value
}
