terraform {
  required_providers {
    kubectl = { source = "terraform.local/local/kubectl" }
  }
}

# With no arguments: the current context of KUBECONFIG or ~/.kube/config.
provider "kubectl" {}

# With a host and credentials, no kubeconfig is needed.
provider "kubectl" {
  alias                  = "eks"
  host                   = "https://cluster.example.com"
  cluster_ca_certificate = var.cluster_ca_certificate

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", "example"]
  }
}

variable "cluster_ca_certificate" {
  type    = string
  default = null
}
