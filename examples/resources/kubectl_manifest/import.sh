# apiVersion//kind//name//namespace, with no namespace for a cluster-scoped kind
terraform import kubectl_manifest.web apps/v1//Deployment//web//default

# or the resource's id
terraform import kubectl_manifest.web /apis/apps/v1/namespaces/default/deployments/web

# or the ID that kubernetes_manifest takes
terraform import kubectl_manifest.web apiVersion=apps/v1,kind=Deployment,namespace=default,name=web
