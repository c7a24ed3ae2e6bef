resource "kubectl_bundle" "operator" {
  yaml_body        = file("${path.module}/operator.yaml")
  create_namespace = true
  wait_for_jobs    = true

  kustomization = <<-YAML
    namespace: queues
    images:
      - name: example.com/queue-operator
        newName: mirror.example.com/queue-operator
  YAML

  # The operator keeps its own state here.
  rule {
    match         = "ConfigMap/*/queue-operator"
    ignore_fields = ["data.leader"]
  }

  # Only once the operator is ready, and its migration has run.
  rule {
    match = "Queue.example.com/**"
    wave  = 1
  }
}
