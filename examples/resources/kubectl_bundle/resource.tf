resource "kubectl_bundle" "shop" {
  yaml_body         = file("${path.module}/install.yaml")
  default_namespace = "shop"
}
