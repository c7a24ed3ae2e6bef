version: "2"

run:
  timeout: 30m

linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: render/overlay_, text: "SA1019: .*Patches"} # users' kustomizations still have the deprecated fields
  settings:
    errorlint:
      errorf: false # a cause that is only quoted must not decide about retries
    gocritic:
      disabled-checks: [appendAssign]
    revive:
      rules: [{name: exported}, {name: package-comments}, {name: context-as-argument}, {name: indent-error-flow}, {name: unused-parameter}]
    staticcheck:
      checks: [all, -ST1005, -QF1001] # errors end in a sentence that says what to do
    depguard:
      # Imports point one way: see docs/contributing.md.
      rules:
        libraries:
          deny:
            - {pkg: k8s.io/kubectl, desc: its apply takes no context and quotes patches in errors}
            - {pkg: helm.sh/helm/v4/pkg/action, desc: it adds some 600 packages to every start}
            - {pkg: github.com/hashicorp/terraform/, desc: it is not a library}
        terraform-types:
          list-mode: lax
          files: ["**/kubectl/internal/**", "!**/testcluster/**", "!**/internal/wait/**", "!**/internal/sdkx/**"]
          deny: &terraform [{pkg: github.com/hashicorp/terraform-, desc: only kubectl and sdkx know Terraform}]
        terraform-types-in-wait:
          list-mode: lax
          files: ["**/internal/wait/**"]
          allow: [github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry]
          deny: *terraform
        leaves:
          list-mode: lax
          files: ["**/internal/manifest/*.go", "**/internal/problem/*.go"]
          deny: &upward [{pkg: github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl, desc: imports point one way}]
        diagnostics:
          list-mode: lax
          files: ["**/internal/diagnostics/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
          deny: *upward
        render:
          list-mode: lax
          files: ["**/internal/render/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward
        readiness:
          list-mode: lax
          files: ["**/internal/readiness/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward
        drift:
          list-mode: lax
          files: ["**/internal/drift/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
          deny: *upward
        cluster:
          list-mode: lax
          files: ["**/internal/cluster/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward
        wait:
          list-mode: lax
          files: ["**/internal/wait/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness
          deny: *upward
        change:
          list-mode: lax
          files: ["**/internal/change/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness
          deny: *upward
        apply:
          list-mode: lax
          files: ["**/internal/apply/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait
          deny: *upward
        bundle:
          list-mode: lax
          files: ["**/internal/bundle/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness
          deny: *upward
        chart:
          list-mode: lax
          files: ["**/internal/chart/*.go", "!$test"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/chart/source
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/render
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/wait
          deny: *upward
        chart-source:
          list-mode: lax
          files: ["**/internal/chart/source/*.go", "!$test"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward
        compat:
          list-mode: lax
          files: ["**/internal/compat/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward
        sdkx:
          list-mode: lax
          files: ["**/internal/sdkx/*.go"]
          allow:
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics
            - github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem
          deny: *upward

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/terraform-provider-kubectl]
