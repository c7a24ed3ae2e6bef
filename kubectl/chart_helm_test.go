package kubectl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// installWithHelm leaves version 1.0.0 of a chart in the folder, and installed.
func installWithHelm(e *env, install func()) (upgrade func()) {
	common := []string{
		passwords, widget("first", ""), workload("Deployment", "web", `web, env: [{name: TOKEN, value: "{{ .Values.token }}"}]`, ""), object("Service", "web", "spec: {ports: [{port: 80}]}"),
		hook(configMap("installed", ""), "pre-install"), hook(configMap("upgraded", ""), "post-upgrade", "delete-policy: hook-succeeded"),
	}
	e.writeChart("1.0.0", append(common, configMap("settings", "a: one, dropped: here"), configMap("dropped", ""))...)
	e.write("app/crds/widgets.yaml", widgetCRD)
	install()
	e.remove("ConfigMap/installed")
	e.written()
	return func() {
		e.writeChart("2.0.0", append(common, configMap("settings", "a: two"))...)
		e.write("app/crds/widgets.yaml", strings.Replace(widgetCRD, "name: v2", "name: v3", 1))
	}
}

const tokenValue = `sensitive_values = ["token: hunter2"]`

// takeFromHelm checks all that follows a move or an import.
func takeFromHelm(e *env, upgrade func(), blocks ...string) {
	web, fresh := e.get("Deployment/web"), e.password("fresh")
	e.config(append(blocks, localChart(tokenValue))...)
	e.plan("-out=plan").plans("app updated").lacks("hooks\"", "hunter2", "generated anew", "destroy will delete")
	e.apply("plan").lacks("destroy will delete")
	e.equal(strings.Trim(strings.ReplaceAll(e.written(), e.expand("widgets.$NS.example.com"), ""), " "), "")
	e.equal(e.password("fresh"), fresh)
	e.planIsEmpty().lacks("Warning")
	e.helm("list").has("app-1.0.0")

	upgrade()
	e.apply().has(`"post-upgrade hooks"`, `"one" -> "two"`).lacks("Warning")
	e.equal(e.get("ConfigMap/settings")["data"], `{"a":"two"}`)
	e.absent("ConfigMap/dropped", "ConfigMap/installed")
	e.equal(e.get("Deployment/web").UID(), web.UID())
	e.equal(e.state("app")["notes"], "Revision 2 of app")
	e.planIsEmpty()
	e.destroy()
	e.absent("Deployment/web", "Service/web", "Widget/first", "Secret/sh.helm.release.v1.app.v1")
}

func TestChartImport(t *testing.T) {
	e := newEnv(t)
	upgrade := installWithHelm(e, func() { e.helm("install", "app", "./app", "--wait", "--set", "token=hunter2") })
	e.config(localChart())
	e.start("import", "kubectl_chart.app", "app").fails("namespace/name")
	e.start("import", "kubectl_chart.app", e.ns+"/other").fails("the cluster has no record of it")
	takeFromHelm(e, upgrade, `import {
		to = kubectl_chart.app
		id = "$NS/app"
	}`)
}

// The state is written here, unless KUBECTL_TEST_OLD_PROVIDERS names a folder with the real terraform-provider-helm.
func TestChartMovedFromHelmRelease(t *testing.T) {
	e := newEnv(t)
	real := filepath.Join(os.Getenv("KUBECTL_TEST_OLD_PROVIDERS"), "terraform-provider-helm")
	_, absent := os.Stat(real)
	if absent != nil {
		real = filepath.Join(providerDir, "terraform-provider-kubectl") // Terraform asks it only for a schema
	}
	bin := t.TempDir()
	e.must(os.Symlink(real, filepath.Join(bin, "terraform-provider-helm_v3.1.2_x5")))
	e.write(".home/cli.tfrc", strings.Replace(e.read(filepath.Join(e.Dir, ".home/cli.tfrc")), "dev_overrides {", fmt.Sprintf("dev_overrides {\n\"hashicorp/helm\" = %q", bin), 1))
	upgrade := installWithHelm(e, func() {
		if absent == nil {
			e.config(`provider "helm" { kubernetes = { config_path = "~/.kube/config" } }`,
				block("helm_release", "app", `name = "app"`, `namespace = "$NS"`, `chart = "./app"`, `set_sensitive = [{ name = "token", value = "hunter2" }]`))
			e.apply()
			return
		}
		// Helm 3 writes client-side, and under the name of its program.
		command := testcluster.Helm(e.Context(), filepath.Join(e.Dir, ".home"), "install", "app", "../app", "--wait", "--server-side=false", "--set=token=hunter2", "--namespace", e.ns)
		command.Args[0] = "terraform-provider-helm_v3.1.2_x5"
		e.must(command.Run())
		e.write("terraform.tfstate", `{"version": 4, "resources": [{"mode": "managed", "type": "helm_release", "name": "app", "provider": "provider[\"registry.terraform.io/hashicorp/helm\"]",
			"instances": [{"schema_version": 2, "attributes": {"id": "app", "name": "app", "namespace": "$NS", "chart": "./app", "version": "1.0.0", "timeout": 300,
			"set_sensitive": [{"name": "token", "type": null, "value": "hunter2"}]}}]}]}`)
	})
	takeFromHelm(e, upgrade, `moved {
		from = helm_release.app
		to   = kubectl_chart.app
	}`)
}

func TestChartGoesBackToHelm(t *testing.T) {
	e := newEnv(t)
	upgrade := installWithHelm(e, func() {
		e.config(localChart(tokenValue))
		e.apply()
	})
	web, kept := e.get("Deployment/web"), e.password("kept")
	e.helm("list").lacks("app-1.0.0")
	e.config(`removed {
		from = kubectl_chart.app
		lifecycle { destroy = false }
	}`)
	e.apply()
	command := []string{"upgrade", "--install", "app", "./app", "--set=token=hunter2", "--no-hooks", "--force-conflicts"}
	e.helm(command...)
	e.equal(e.get("Deployment/web").UID()+e.password("kept"), web.UID()+kept)
	e.absent("ConfigMap/installed")
	upgrade()
	e.helm(command...)
	e.equal(e.get("ConfigMap/settings").Str("data", "a"), "two")
	e.absent("ConfigMap/dropped")
	e.helm("uninstall", "app", "--wait")
	e.absent("Deployment/web")
}
