# A release that Helm has installed, by namespace and name.
terraform import kubectl_chart.greeter greeter/greeter
