package main

import (
	"runtime"
	"strings"
)

type program struct {
	name, version string
	versionFlags  string
	conda         string // the conda-forge package
	// The makers' release: a folder, and in it a download and its checksums.
	release, file, checksums string
}

func kubernetes(name, conda, versionFlags string) program {
	return program{
		version: "1.34.3", versionFlags: versionFlags, conda: conda,
		release: "https://dl.k8s.io/release/v{version}/bin/{os}/{arch}", file: name, checksums: name + ".sha256",
	}
}

func onGitHub(repository string) string {
	return "https://github.com/" + repository + "/releases/download/v{version}"
}

var programs = map[string]program{
	"terraform": {
		version: "1.15.5", versionFlags: "version", conda: "terraform",
		release: "https://releases.hashicorp.com/terraform/{version}", file: "terraform_{version}_{os}_{arch}.zip", checksums: "terraform_{version}_SHA256SUMS",
	},
	"tofu": {
		version: "1.11.5", versionFlags: "version", conda: "opentofu",
		release: onGitHub("opentofu/opentofu"), file: "tofu_{version}_{os}_{arch}.zip", checksums: "tofu_{version}_SHA256SUMS",
	},
	"etcd": {
		version: "3.4.16", versionFlags: "--version", conda: "etcd",
		release: onGitHub("etcd-io/etcd"), file: "etcd-v{version}-{os}-{arch}.tar.gz", checksums: "SHA256SUMS",
	},
	"kube-apiserver":          kubernetes("kube-apiserver", "kubernetes-server", "--version"),
	"kube-controller-manager": kubernetes("kube-controller-manager", "kubernetes-server", "--version"),
	"kube-scheduler":          kubernetes("kube-scheduler", "kubernetes-server", "--version"),
	"kubectl":                 kubernetes("kubectl", "kubernetes-client", "version --client"),
	"helm": {
		version: "4.2.0", versionFlags: "version", conda: "kubernetes-helm",
		release: "https://get.helm.sh", file: "helm-v{version}-{os}-{arch}.tar.gz", checksums: "helm-v{version}-{os}-{arch}.tar.gz.sha256sum",
	},
	"golangci-lint": {
		version: "2.12.2", versionFlags: "version", conda: "golangci-lint",
		release: onGitHub("golangci/golangci-lint"), file: "golangci-lint-{version}-{os}-{arch}.tar.gz", checksums: "golangci-lint-{version}-checksums.txt",
	},
	"goreleaser": {
		version: "2.11.2", versionFlags: "--version", conda: "goreleaser",
		release: onGitHub("goreleaser/goreleaser"), file: "goreleaser_Linux_{machine}.tar.gz", checksums: "checksums.txt",
	},
}

func (p program) expand(pattern string) string {
	machine := strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1)
	return strings.NewReplacer("{version}", p.version, "{os}", runtime.GOOS, "{arch}", runtime.GOARCH, "{machine}", machine).Replace(pattern)
}
