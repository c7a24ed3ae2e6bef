data "kubectl_server_version" "current" {}

output "version" {
  value = data.kubectl_server_version.current.version
}
