resource "kubectl_chart" "greeter" {
  name             = "greeter"
  namespace        = "greeter"
  create_namespace = true

  # For a published chart, give its name, with a repository and a version:
  #   repository = "https://charts.example.com" or "oci://registry.example.com/charts"
  chart = "${path.module}/greeter"

  values           = [yamlencode({ greeting = "Good morning" })]
  set              = { "image.tag" = "2" }
  sensitive_values = [yamlencode({ token = var.token })]
}

variable "token" {
  default   = "change-me"
  sensitive = true
}
