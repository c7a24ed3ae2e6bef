# Until two Linux nodes have joined, and are Ready.
resource "kubectl_wait" "nodes" {
  api_version    = "v1"
  kind           = "Node"
  label_selector = "kubernetes.io/os=linux"
  min_count      = 2

  timeouts {
    create = "15m"
  }
}
