VERSION ?= 0.1.0
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
MIRROR ?= $(HOME)/.terraform.d/plugins
CONTROL_PLANE = etcd kube-apiserver kube-controller-manager kube-scheduler
TOOLS = go run ./scripts/tools
BUILD = CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build install tools demo test lint

build:
	$(BUILD) -o terraform-provider-kubectl .

install:
	$(BUILD) -o "$(MIRROR)/terraform.local/local/kubectl/$(VERSION)/$(PLATFORM)/terraform-provider-kubectl_v$(VERSION)" .

tools:
	@$(TOOLS) terraform tofu $(CONTROL_PLANE)

demo:
	@$(TOOLS) terraform $(CONTROL_PLANE)
	@echo "==> Compiling (some minutes, the first time)"
	@CGO_ENABLED=0 go run ./kubectl/internal/testcluster/demo
