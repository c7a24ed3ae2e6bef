package kubectl_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

func TestCoreChartLifecycle(t *testing.T) {
	e := newEnv(t)
	settings := configMap("settings", `colour: "{{ .Values.colour }}", upgrade: "{{ .Release.IsUpgrade }}"`)
	agent := workload("DaemonSet", "agent", "agent:1", "")
	e.writeChart("1.0.0", settings, agent, passwords, widget("first", ""), configMap("dropped", ""))
	e.write("app/crds/widgets.yaml", widgetCRD)
	e.config(localChart(`set = { colour = "red" }`))
	e.plan("-out=plan").has(`"DaemonSet.apps/$NS/agent" = "add"`, `chart_version = "1.0.0"`)
	e.apply("plan").lacks("Warning")
	e.equal(e.get("DaemonSet/agent").Int("status", "numberReady"), fmt.Sprint(testcluster.Nodes))
	e.equal(e.state("app")["notes"], "Revision 1 of app")
	e.planIsEmpty().lacks("Warning")
	fresh, kept, revision := e.password("fresh"), e.password("kept"), e.state("app").Str("revision")

	// Drift is repaired from the stored render.
	e.remove("Secret/passwords")
	e.patch("ConfigMap/settings", "data: {upgrade: null}")
	e.apply().has("undo drift", "the object was deleted").lacks(fresh, kept)
	e.equal(e.password("fresh")+e.password("kept")+e.state("app").Str("revision"), fresh+kept+revision)
	e.equal(e.get("ConfigMap/settings")["data"], `{"colour":"red","upgrade":"false"}`)

	// An edit needs no new version.
	e.writeChart("1.0.0", settings, strings.Replace(agent, "agent:1", "agent:2", 1), passwords, widget("first", ""))
	e.write("app/crds/widgets.yaml", strings.Replace(widgetCRD, "plural: widgets", "plural: widgets, shortNames: [w$NS]", 1))
	e.config(localChart(`set = { colour = "blue" }`))
	e.plan("-out=plan").has(`"agent:1" -> "agent:2"`, `"red" -> "blue"`, `"ConfigMap/$NS/dropped" = "prune"`, "generated anew at apply: stringData.fresh").lacks(fresh, kept, "data.kept")
	e.apply("plan")
	if e.password("fresh") == fresh || e.password("kept") != kept || e.state("app").Str("revision") == revision {
		t.Error("an upgrade renews the revision, and only the password that is not looked up")
	}
	e.equal(e.get("ConfigMap/settings")["data"], `{"colour":"blue","upgrade":"true"}`)
	e.equal(e.get(widgetCRDName).Field("spec", "names", "shortNames"), `["w$NS"]`)
	e.absent("ConfigMap/dropped")
	e.planIsEmpty()

	e.must(os.RemoveAll(filepath.Join(e.Dir, "app")))
	e.planIsEmpty().has("is missing")
	e.destroy()
	e.absent("DaemonSet/agent", "Secret/passwords", "Widget/first")
	e.exist(widgetCRDName)
}

func TestChartSkipsCRDs(t *testing.T) {
	e := newEnv(t)
	e.writeChart("1.0.0", configMap("settings", ""))
	e.write("app/crds/widgets.yaml", widgetCRD)
	e.config(localChart("skip_crds = true"))
	e.apply()
	e.exist("ConfigMap/settings")
	e.absent(widgetCRDName)

	e.config(localChart(""))
	e.apply()
	e.exist(widgetCRDName)
	uid := e.get(widgetCRDName).UID()

	// A CRD that is skipped later stays.
	e.config(localChart("skip_crds = true"))
	e.apply()
	e.planIsEmpty()
	e.destroy()
	e.exist(widgetCRDName)
	e.equal(e.get(widgetCRDName).UID(), uid)
}

func TestChartHooks(t *testing.T) {
	e := newEnv(t)
	image := func(name string) string { return `"{{ .Values.` + name + ` | default "fine" }}"` }
	e.writeChart("1.0.0", configMap("settings", `a: "{{ .Values.a }}"`), passwords,
		hook(job("migrate", image("migrate"), ""), "pre-install,pre-upgrade", "delete-policy: hook-succeeded"),
		hook(object("ServiceAccount", "robot", ""), "pre-install,pre-upgrade", `weight: "-1"`, "delete-policy: 'before-hook-creation,hook-succeeded'"),
		hook(object("Pod", "check", "spec: {restartPolicy: Never, containers: [{name: main, image: "+image("check")+"}]}"), "post-install,post-upgrade", "delete-policy: hook-failed"),
		hook(job("backup", image("backup"), ""), "pre-delete", "delete-policy: hook-succeeded"),
		hook(configMap("farewell", ""), "post-delete"), hook(configMap("tested", ""), "test"))
	e.write("app/crds/widgets.yaml", widgetCRD)
	e.eventually("pods are admitted", func() bool { return e.get("ServiceAccount/default") != nil })
	set := func(values string) { e.config(localChart("set = {" + values + "}")) }
	inOrder := func(want ...string) {
		e.Helper()
		got := strings.NewReplacer("settings passwords", "objects", "passwords settings", "objects").Replace(e.written())
		e.equal(got, strings.Join(want, " "))
	}

	set(`check = "failing"`)
	e.applyFails("post-install hook Pod check", "exit code 1").has(`"pre-install hooks" = "run ServiceAccount robot, Job migrate"`)
	inOrder("widgets.$NS.example.com robot migrate -migrate -robot objects check -check")
	uid := e.get("Secret/passwords").UID()
	set("")
	e.apply().lacks("backup")
	e.equal(e.get("Secret/passwords").UID(), uid)
	e.absent("Job/backup", "ConfigMap/tested", "ConfigMap/farewell")

	// Neither drift nor a setting of the resource runs a hook.
	e.remove("ConfigMap/settings")
	e.written()
	e.config(localChart("wait_for_jobs = true"))
	e.apply().lacks("hooks\"")
	inOrder("settings")

	set(`a = 1, migrate = "failing"`)
	e.applyFails("pre-upgrade hook Job migrate", "exit code 1")
	inOrder("robot migrate -robot")
	set(`a = 1, check = "failing"`)
	e.applyFails("post-upgrade hook Pod check")
	inOrder("robot -migrate migrate -migrate -robot objects -check check -check")
	fresh := e.password("fresh")
	e.applyFails("post-upgrade hook Pod check")
	e.equal(e.password("fresh"), fresh)
	set(`a = 1, backup = "failing"`)
	e.apply()
	e.planIsEmpty()

	e.start("destroy").fails("pre-delete hook Job backup", "skip_hooks")
	e.exist("ConfigMap/settings")
	set("a = 1")
	e.apply()
	e.written()
	e.destroy().has("These stay in the cluster: Pod $NS/check, ConfigMap $NS/farewell")
	e.equal(strings.NewReplacer("-settings", "-", "-passwords", "-").Replace(e.written()), "-backup backup -backup - - farewell")
}

func TestChartFromARepository(t *testing.T) {
	e := newEnv(t)
	charts := &testcluster.ChartRepository{}
	publish := func(version, text string) {
		charts.Add("app", version, testcluster.Pack(e.chartFiles(version, configMap("settings", "text: "+text), passwords)))
	}
	server := e.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		charts.ServeHTTP(w, r)
	}))
	from := func(repository string, more ...string) {
		e.config(chartResource(append(more, `chart = "app"`, `version = "^1"`, fmt.Sprintf("repository = %q", repository))...))
	}
	publish("1.0.0", "first")
	publish("2.0.0", "second")
	from(server.URL)
	e.planFails("HTTP 401", "repository_password")
	from(server.URL, `repository_username = "me"`, `repository_password_wo = "hunter2"`)
	e.plan("-out=plan").has(`chart_version = "1.0.0"`)
	publish("1.0.0", "swapped")
	if err := <-e.start("apply", "plan").done; err == nil {
		t.Error("the apply took other bytes than the plan")
	}
	e.absent("ConfigMap/settings")
	e.apply()
	fresh := e.password("fresh")
	output{e, e.read(filepath.Join(e.Dir, "terraform.tfstate"))}.lacks("hunter2")

	server.Close()
	e.remove("ConfigMap/settings")
	e.apply()
	e.equal(e.get("ConfigMap/settings")["data"], `{"text":"swapped"}`)

	// The same chart from a mirror is no upgrade.
	registry := e.serve(&testcluster.Registry{})
	mirror := strings.Replace(registry.URL, "http", "oci", 1)
	e.must(e.Write("app.tgz", string(testcluster.Pack(e.chartFiles("1.0.0", configMap("settings", "text: swapped"), passwords)))))
	e.helm("push", "--plain-http", "app.tgz", mirror)
	from(mirror)
	e.written()
	e.apply()
	e.equal(e.written()+e.password("fresh"), fresh)

	registry.Close()
	e.planIsEmpty()
	e.config()
	e.apply()
	e.absent("ConfigMap/settings")
}

func TestChartKeepsSecrets(t *testing.T) {
	e := newEnv(t)
	e.Env = append(e.Env, "TF_LOG=debug", "TF_LOG_PATH="+filepath.Join(e.Dir, "log"))
	e.writeChart("1.0.0", configMap("settings", `open: "{{ .Values.open }}", url: "db://me:{{ .Values.token }}@db", header: "{{ printf "me:%s" .Values.token | b64enc }}"`),
		workload("Deployment", "web", `web, args: ["--token={{ .Values.token }}"]`, "replicas: {{ .Values.replicas | default 0 }}"),
		`{{ if .Values.strict }}{{ fail (print "bad " .Values.token) }}{{ end }}`)
	config := func(token, set string) {
		e.config(localChart(`sensitive_values = ["token: `+token+`"]`, "set = {"+set+"}"))
	}
	secrets := []string{"hunter2", "swordfish", "bWU6aHVudGVyMg", "bWU6c3dvcmRmaXNo"}
	config("hunter2", "open = 1")
	e.apply().lacks(secrets...)
	e.patch("Deployment/web", `[{op: add, path: /spec/template/spec/containers/0/args/0, value: --debug}]`)
	e.plan().has("args").lacks(secrets...)
	e.patch("Deployment/web", `[{op: remove, path: /spec/template/spec/containers/0/args/0}]`)
	e.config(localChart(`sensitive_values = ["token: swordfish"]`, "set = {open = 2}", "force_conflicts = true"))
	e.apply().has(`data.open: "1" -> "2"`, "data.url", "data.header").lacks(secrets...)
	e.equal(e.get("ConfigMap/settings").Str("data", "url"), "db://me:swordfish@db")
	config("swordfish", "strict = true")
	e.planFails("app/templates/all.yaml:5", "bad (sensitive value)").lacks(secrets...)
	config("swordfish", `replicas = "-1"`)
	e.applyFails("spec.replicas").lacks(secrets...)
	output{e, e.read(filepath.Join(e.Dir, "log"))}.lacks(secrets...)
}

func TestChartThatIsNotKnownAtPlan(t *testing.T) {
	e := newEnv(t)
	e.writeChart("1.0.0", configMap("settings", `a: "{{ .Values.a }}"`),
		`{{ if .Capabilities.APIVersions.Has "$NS.example.com/v1/Widget" }}`, widget("optional", ""), "{{ end }}")
	late := block("terraform_data", "late", `input = "later"`)
	e.config(late, resource("crd", widgetCRD), localChart("depends_on = [kubectl_manifest.crd]"))
	e.apply().has("asks for an API that the cluster does not serve yet")
	e.exist("Widget/optional")

	late = block("terraform_data", "late", `input = "latest"`)
	e.config(late, resource("crd", widgetCRD), localChart("set = { a = terraform_data.late.output }"))
	e.apply().has("not known until apply")
	e.equal(e.get("ConfigMap/settings")["data"], `{"a":"latest"}`)
	e.planIsEmpty()
}

func TestChartInANewCluster(t *testing.T) {
	e := newEnv(t)
	e.writeChart("1.0.0", configMap("settings", ""), hook(job("migrate", "upstream/tool:1", ""), "pre-install"), hook(job("migrate", "upstream/tool:1", ""), "post-upgrade"))
	e.config(block("terraform_data", "cluster", `input = "local"`), provider("config_context = terraform_data.cluster.output"),
		block("kubectl_chart", "app", `name = "app"`, `namespace = "$NS-new"`, "create_namespace = true", `chart = "./app"`,
			`kustomization = "{images: [{name: upstream/tool, newName: mirror/tool}], labels: [{pairs: {team: a}}]}"`))
	e.apply().has("objects = (known after apply)", `chart_version = "1.0.0"`).lacks("Warning")
	e.equal(e.get("Job/$NS-new/migrate").Maps("spec", "template", "spec", "containers")[0]["image"], "mirror/tool:1")
	e.equal(e.get("ConfigMap/$NS-new/settings").Field("metadata", "labels"), `{"app.kubernetes.io/managed-by":"Helm","team":"a"}`)
	e.planIsEmpty()
}

func TestChartUpgradeReadsWell(t *testing.T) {
	e := newEnv(t)
	labelled := func(text string) string {
		return strings.Replace(text, "metadata: {", `metadata: {labels: {helm.sh/chart: "app-{{ .Chart.Version }}"}, `, 1)
	}
	many := "{{ range $i := until 30 }}{{ with $ }}\n---\n" + labelled(configMap("c{{ $i }}", "")) + "\n{{ end }}{{ end }}"
	robot := object("ServiceAccount", "robot", "")
	e.writeChart("1.0.0", many, labelled(configMap("settings", "a: one")), robot, hook(robot, "pre-upgrade"), job("migrate", "tool", ""))
	e.config(localChart())
	e.apply()
	account, first := e.get("ServiceAccount/robot").UID(), e.get("Job/migrate").UID()

	e.writeChart("2.0.0", many, labelled(configMap("settings", "a: two")), robot, hook(robot, "pre-upgrade"), hook(job("migrate", "tool", ""), "pre-upgrade"))
	e.apply().has(`"ConfigMap/$NS/c7" = "change: only its version labels"`, `data.a: "one" -> "two"`)
	if e.get("ServiceAccount/robot").UID() != account || e.get("Job/migrate").UID() == first {
		t.Error("a hook leaves an object of the release alone, and takes the place of a Job that is pruned")
	}

	// Another name is another release. A chart that is broken does not block a destroy.
	e.write("main.tf", strings.Replace(e.read(filepath.Join(e.Dir, "main.tf")), `name = "app"`, `name = "other"`, 1))
	e.apply().plans("app replaced")
	e.equal(e.get("ConfigMap/settings").Str("metadata", "annotations", "meta.helm.sh/release-name"), "other")
	e.write("app/templates/all.yaml", "{{ broken")
	e.destroy()
	e.absent("ConfigMap/settings")
}

func TestChartHookIsInterrupted(t *testing.T) {
	e := newEnv(t)
	e.writeChart("1.0.0", passwords, hook(job("migrate", `"{{ .Values.image }}"`, ""), "post-install", "delete-policy: hook-succeeded"))
	e.config(localChart(`set = { image = "missing" }`))
	run := e.start("apply")
	run.until("the hook runs", func() bool { return e.get("Job/migrate") != nil })
	e.must(run.command.Process.Signal(os.Interrupt))
	run.fails()
	uid, fresh := e.get("Secret/passwords").UID(), e.password("fresh")

	e.config(localChart(`set = { image = "missing" }`, timeout("create", "8s")))
	e.applyFails("post-install hook Job migrate", "timed out", "ErrImagePull")
	e.equal(e.password("fresh"), fresh)
	e.config(localChart(`set = { image = "tool" }`))
	e.apply()
	e.equal(e.get("Secret/passwords").UID(), uid)
	e.absent("Job/migrate")
	e.planIsEmpty()
}

func TestChartDestroyIsCarriedOn(t *testing.T) {
	e := newEnv(t)
	e.writeChart("1.0.0", configMap("settings", ""), hook(job("install", "failing", ""), "pre-install"),
		hook(configMap("before", ""), "pre-delete", "delete-policy: hook-succeeded"), hook(job("after", "failing", ""), "post-delete"))
	e.config(localChart("skip_hooks = true"))
	e.apply().lacks("pre-install")
	e.config(localChart())
	e.apply()
	e.written()
	e.start("destroy").fails("post-delete hook Job after", "terraform state rm")
	e.equal(e.written(), "before -before -settings after")
	e.start("destroy").fails("post-delete hook Job after")
	output{e, e.written()}.has("-after after").lacks("before")
}

func TestChartThatAdoptsStillShowsItsChanges(t *testing.T) {
	e := newEnv(t)
	e.create(configMap("found", "a: theirs"))
	e.writeChart("1.0.0", configMap("found", "a: theirs"), configMap("fresh", ""), hook(configMap("greeting", ""), "post-install"))
	e.config(localChart())
	e.terraform("plan", "-out=saved").has(`"ConfigMap/$NS/fresh" = "add"`, `"post-install hooks" = "run ConfigMap greeting"`, "adopt")
	e.terraform("apply", "saved")
	e.planIsEmpty()
}
