# The keys are "ConfigMap/left" and "ConfigMap/right".
resource "kubectl_manifest" "sides" {
  for_each = provider::kubectl::split_documents(<<-YAML
    {apiVersion: v1, kind: ConfigMap, metadata: {name: left}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: right}}
  YAML
  )

  yaml_body = each.value
}
