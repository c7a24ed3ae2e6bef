data "kubectl_manifest" "api" {
  api_version = "v1"
  kind        = "Service"
  namespace   = "default"
  name        = "kubernetes"
  fields      = { ip = "spec.clusterIP" }

  wait_for {} # until it exists
}

output "api_ip" {
  value = data.kubectl_manifest.api.results["ip"]
}
