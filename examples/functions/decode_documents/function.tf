locals {
  objects = provider::kubectl::decode_documents(<<-YAML
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
  YAML
  )
}

output "kinds" {
  value = [for object in local.objects : object.kind]
}
