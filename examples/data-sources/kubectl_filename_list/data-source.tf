data "kubectl_filename_list" "manifests" {
  pattern   = "${path.module}/manifests/**/*.yaml"
  recursive = true
}

resource "kubectl_bundle" "all" {
  yaml_body = join("\n---\n", [for path in data.kubectl_filename_list.manifests.matches : file(path)])
}
