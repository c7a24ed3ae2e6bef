import {
  to = kubectl_manifest.web
  identity = {
    api_version = "apps/v1"
    kind        = "Deployment"
    namespace   = "default"
    name        = "web"
  }
}
