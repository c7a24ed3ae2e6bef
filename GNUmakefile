VERSION ?= 0.1.0
MIRROR ?= $(HOME)/.terraform.d/plugins
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
BUILD = CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)'
TOOLS = go run ./scripts/tools
CONTROL_PLANE = etcd kube-apiserver kube-controller-manager kube-scheduler
RUN = CGO_ENABLED=0 go run ./kubectl/internal/testcluster
# The race detector needs a C compiler. Most tests wait, so four run at a time.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
TEST = go test -count=1 -parallel=4 -timeout=40m
FUZZTIME ?= 3m

.PHONY: build install uninstall tools demo test test-old test-model fuzz lint bench docs check-docs check-install

build:
	$(BUILD) -o terraform-provider-kubectl .

# AS=gavinbunney/kubectl@1.19.0 stands in for that provider. To make itself, and in
# some environments, AS is the assembler.
ifeq ($(findstring command,$(origin AS))$(findstring /kubectl@,$(AS)),)
install:
	$(BUILD) -o "$(MIRROR)/terraform.local/local/kubectl/$(VERSION)/$(PLATFORM)/terraform-provider-kubectl_v$(VERSION)" .

uninstall:
	rm -rf "$(MIRROR)/terraform.local/local/kubectl/$(VERSION)/$(PLATFORM)"
else
install uninstall:
	@scripts/mirror.sh $@ "$(MIRROR)" "$$AS" env $(BUILD)
endif

tools:
	@$(TOOLS) terraform tofu helm kubectl $(CONTROL_PLANE)

demo:
	@$(TOOLS) terraform $(CONTROL_PLANE)
	@echo "==> Compiling (some minutes, the first time)"
	@$(RUN)/demo

test: tools
	$(TEST) $(RACE) ./scripts/... ./kubectl/internal/...
	$(TEST) ./kubectl
	KUBECTL_TEST_CLI=tofu $(TEST) $(RACE) -run '^TestCore' ./kubectl

OLD_TERRAFORM ?= 1.3.9
OLD_KUBERNETES ?= 1.25.3
test-old: tools
	@$(TOOLS) -dir .tools/old terraform@$(OLD_TERRAFORM) $(addsuffix @$(OLD_KUBERNETES),$(filter kube-%,$(CONTROL_PLANE)))
	KUBECTL_TEST_TOOLS=$(CURDIR)/.tools/old/bin $(TEST) -run '^TestCore' ./kubectl

# So many seeds, of so many steps each.
MODEL ?= 20x25
test-model: tools
	KUBECTL_TEST_MODEL=$(MODEL) $(TEST) -timeout=2h -run '^TestModel$$' ./kubectl

fuzz:
	go test -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./kubectl/internal/manifest
	go test -run '^$$' -fuzz FuzzPath -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./kubectl/internal/manifest

# golangci-lint caches findings by content but with their absolute paths, so a
# cache shared between checkouts reports files of another one, past their nolint.
lint:
	@$(TOOLS) golangci-lint terraform
	go build ./...
	go vet ./...
	go mod tidy -diff
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" .tools/bin/golangci-lint run
	go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
	TF_CLI_CONFIG_FILE=/dev/null CHECKPOINT_DISABLE=1 .tools/bin/terraform fmt -check -diff -recursive examples

bench:
	@$(TOOLS) terraform kubectl $(CONTROL_PLANE)
	@$(RUN)/bench $(BENCH)

docs:
	@$(TOOLS) terraform
	scripts/docs.sh

check-docs:
	@$(TOOLS) terraform
	scripts/docs.sh --check

check-install: tools
	@$(TOOLS) goreleaser
	sed 's/targets: .*/targets: [$(PLATFORM)]/' .goreleaser.yml >.tools/snapshot.yml
	.tools/bin/goreleaser release --snapshot --clean --skip=sign --config .tools/snapshot.yml
	@$(RUN)/installcheck dist/terraform-provider-kubectl_*_$(PLATFORM).zip
