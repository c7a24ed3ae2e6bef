list "kubectl_manifest" "shop" {
  provider = kubectl
  limit    = 500 # Terraform's default is 100

  config {
    api_version    = "v1"
    kind           = "ConfigMap"
    namespace      = "shop"
    label_selector = "app=shop"
  }
}
