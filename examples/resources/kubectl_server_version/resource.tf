resource "kubectl_server_version" "current" {}

output "minor" {
  value = kubectl_server_version.current.minor
}
