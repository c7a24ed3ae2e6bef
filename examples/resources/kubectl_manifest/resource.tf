resource "kubectl_manifest" "web" {
  yaml_body = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
    spec:
      replicas: 2
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
            - {name: web, image: "nginx:1.29"}
  YAML

  ignore_fields = ["spec.replicas"] # an autoscaler may change it
  fields        = { ready = "status.readyReplicas" }
  wait          = true # destroy ends when the pods are gone
}

output "ready" {
  value = kubectl_manifest.web.results["ready"]
}
