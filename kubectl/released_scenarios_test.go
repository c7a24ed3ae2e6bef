package kubectl_test

import "github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"

// releasedScenarios are the states in which a release may leave its users. Their
// recordings cannot be made again, so add a scenario and leave these as they are.
var releasedScenarios = map[string]struct {
	// reach runs with the release, and carryOn with this build, on what that left.
	reach, carryOn func(*env)
}{
	"applied":  {reachApplied, carryOnApplied},
	"failed":   {reachFailed, carryOnFailed},
	"imported": {reachImported, carryOnImported},
}

// releasedKinds are those of the scenarios' objects.
var releasedKinds = []string{"ConfigMap", "Secret", "Deployment"}

func reachApplied(e *env) {
	const fields = "edited: one, dropped: x"
	// The server rewrites this quantity, which only the record tells from drift.
	rewritten := func(name string) string {
		return workload("Deployment", name, "app, resources: {limits: {cpu: 0.5}}", "replicas: 0")
	}
	overlaid := func(name, mode string) string {
		return resource(name, configMap(name, fields), mode, `yaml_overlay_wo = "data: {token: `+canary+`1}"`, "yaml_overlay_wo_version = 1")
	}
	e.create(configMap("theirs", "edited: theirs, dropped: theirs, removed: theirs, untouched: theirs"), configMap("imported", fields))
	e.config(resource("client", configMap("client", fields)), resource("server", configMap("server", fields), ssa, `field_manager = "ours"`),
		resource("secret", object("Secret", "secret", "stringData: {"+fields+", token: "+canary+"2}"), ssa),
		resource("rewritten", rewritten("rewritten"), "wait = true"), resource("expired", job("expired", "app", "ttlSecondsAfterFinished: 0")),
		overlaid("client-overlay", ""), overlaid("server-overlay", ssa),
		resource("imported", configMap("imported", fields)), "import {\nto = kubectl_manifest.imported\nid = \"v1//ConfigMap//imported//$NS\"\n}",
		namedBundle("masked", `sensitive_fields = ["data.token"]`, configMap("pruned", ""), configMap("masked", fields+", token: "+canary+"3"),
			rewritten("bundled"), job("bundled", "app", "ttlSecondsAfterFinished: 0")),
		namedBundle("client_bundle", "server_side_apply = false", configMap("client-bundle", fields), configMap("steady", "a: x")),
		patch("patch", labelled(configMap("theirs", fields+", removed: null, added: ours"), "patched: ours")),
		waitOn("wait", "ConfigMap", `name = "theirs"`, `fields = { untouched = "data.untouched" }`, `triggers = { revision = "edited: one" }`),
		waitOn("steady_wait", "ConfigMap", `label_selector = "patched=ours"`),
		block("kubectl_server_version", "version", `triggers = { revision = "edited: one" }`))
	e.apply()
	e.eventually("the Jobs have expired", func() bool { return len(e.list("Job")) == 0 })
}

func carryOnApplied(e *env) {
	e.apply().plans()
	e.expectRequests(e.requests(), writes, "", 0)

	e.editConfig("edited: one", "edited: two", ", dropped: x", "", e.expand(configMap("pruned", ""))+"\n---\n", "",
		canary+"1", canary+"4", canary+"3", canary+"5", `sensitive_fields = ["data.token"]`, `sensitive_fields = ["data.token", "data.other"]`)
	e.apply().lacks(canary, "Warning").plans("client updated", "server updated", "secret updated", "client-overlay updated", "server-overlay updated",
		"imported updated", "masked updated", "client_bundle updated", "patch updated", "wait replaced", "version replaced")
	sent := e.requests()
	for _, unchanged := range []string{"/deployments", "/jobs", "/steady"} {
		e.expectRequests(sent, writes, unchanged, 0)
	}
	e.expectData(`{"edited":"two"}`, "client", "server", "imported", "client-bundle")
	e.expectData(`{"edited":"two","token":"`+canary+`1"}`, "client-overlay", "server-overlay") // its version is the same
	e.expectData(`{"edited":"two","token":"`+canary+`5"}`, "masked")
	e.expectData(`{"added":"ours","dropped":"theirs","edited":"two","untouched":"theirs"}`, "theirs")
	e.equal(keys(e.get("Secret/secret").Map("data")), "edited token")
	e.equal(e.state("wait")["results"], `{"untouched":"theirs"}`)
	e.absent("ConfigMap/pruned")
	e.planIsEmpty()

	e.destroy().lacks(canary, "Warning")
	e.expectOnly("theirs")
	e.expectData(`{"dropped":"theirs","edited":"theirs","removed":"theirs","untouched":"theirs"}`, "theirs")
	e.equal(e.get("ConfigMap/theirs").Field("metadata", "labels") == nil, "true")
}

// The server refuses this key, and an object with this field fails its wait.
const refusedKey, failingField = ", not valid: x", "phase: broken"

func reachFailed(e *env) {
	const fields = "edited: one, dropped: x"
	failOn := waitField("fail_on", "data.phase", "broken") + "\n" + waitField("wait_for", "data.phase", "fine")
	config := func(written, waited, image, overlay string, extra func(string) string) {
		e.config(resource("write", configMap("write", written)), resource("wait", configMap("wait", waited), ssa, failOn),
			resource("overlay", configMap("overlay", written), overlay),
			namedBundle("write_bundle", `sensitive_fields = ["data.token"]`, extra("write"), configMap("write-bundle", written+", token: "+canary+"1")),
			namedBundle("wait_bundle", timeout("update", "8s"), extra("wait"), workload("Deployment", "wait-bundle", image, "replicas: 1")),
			patch("write_patch", configMap("write-patch", written)), patch("wait_patch", configMap("wait-patch", waited), failOn))
	}
	e.create(configMap("write-patch", "edited: theirs"), configMap("wait-patch", "edited: theirs"))
	config(fields, fields+", phase: fine", "app", "", func(prefix string) string { return configMap(prefix+"-old", "") })
	e.apply()
	config("edited: two"+refusedKey, "edited: two, "+failingField, testcluster.ImageMissing, `yaml_overlay_wo = "data: {token: `+canary+`2}"`,
		func(prefix string) string { return configMap(prefix+"-new", "") })
	e.applyFails("not valid", "fail_on matched", "timed out")
	e.exist("ConfigMap/write-old", "ConfigMap/write-new", "ConfigMap/wait-old", "ConfigMap/wait-new")
}

func carryOnFailed(e *env) {
	// Each bundle drops the object that only its failed update has written.
	e.editConfig(refusedKey, "", failingField, "phase: fine", testcluster.ImageMissing, "app", `"8s"`, `"2m"`, "-new,", "-newer,")
	e.apply().lacks(canary, "Warning")
	e.expectData(`{"edited":"two"}`, "write", "write-patch")
	e.expectData(`{"edited":"two","phase":"fine"}`, "wait", "wait-patch")
	e.expectData(`{"edited":"two","token":"`+canary+`1"}`, "write-bundle")
	e.expectData(`{"edited":"two","token":"`+canary+`2"}`, "overlay")
	e.equal(e.get("Deployment/wait-bundle").Int("status", "availableReplicas"), "1")
	e.expectOnly("overlay", "wait", "wait-bundle", "wait-newer", "wait-patch", "write", "write-bundle", "write-newer", "write-patch")
	e.planIsEmpty()

	e.destroy().lacks(canary, "Warning")
	e.expectOnly("wait-patch", "write-patch")
	e.expectData(`{"edited":"theirs"}`, "wait-patch", "write-patch")
}

// reachImported stops before the first apply.
func reachImported(e *env) {
	e.create(configMap("c", "edited: one, theirs: x"))
	e.config(resource("c", configMap("c", "edited: two"), "force_new = true"))
	e.terraform("import", "kubectl_manifest.c", e.expand("v1//ConfigMap//c//$NS"))
}

func carryOnImported(e *env) {
	uid := e.get("ConfigMap/c").UID()
	e.apply().plans("c updated")
	e.expectData(`{"edited":"two","theirs":"x"}`, "c")
	e.equal(e.get("ConfigMap/c").UID(), uid)
	e.planIsEmpty()
	e.destroy()
	e.expectOnly()
}
