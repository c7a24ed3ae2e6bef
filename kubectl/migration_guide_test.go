package kubectl_test

import (
	"archive/zip"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// guideRoutes follow the migration guide. Each must run every shell block of its sections.
var guideRoutes = map[string]struct {
	sections []string
	follow   func(*reader)
}{
	"old address": {[]string{"Migration", keepAddress, whichBinary, "Undo"}, followOldAddress},
	"zip":         {[]string{"On a CI runner"}, followZip},
	"source":      {[]string{changeSource}, followChangedSource},
	"alekc 3":     {[]string{fromAlekc3}, followAlekc3},
}

const keepAddress, whichBinary, changeSource, fromAlekc3 = "Keep the old address", "Which binary runs", "Change the source", "From alekc/kubectl 3"

func TestMigrationGuide(t *testing.T) {
	t.Parallel()
	unread := guideCommands(&env{T: t})
	for name, route := range guideRoutes {
		for _, cli := range []string{"terraform", "tofu"} {
			t.Run(name+"/"+cli, func(t *testing.T) {
				r := newReader(t, cli)
				route.follow(r)
				for _, section := range route.sections {
					if left := slices.DeleteFunc(r.guide[section], func(script string) bool { return r.ran[script] }); len(left) > 0 {
						t.Errorf("these commands of %q were not run: %q", section, left)
					}
				}
			})
		}
		maps.DeleteFunc(unread, func(section string, _ []string) bool { return slices.Contains(route.sections, section) })
	}
	if len(unread) > 0 {
		t.Errorf("no route runs these commands: %q", unread)
	}
}

func followOldAddress(r *reader) {
	r.startWith("gavinbunney-1.19.0")
	r.runs("Migration", 0)
	output{r.env, r.read(filepath.Join(r.Dir, "before.tfstate"))}.has(r.get("ConfigMap/c").UID())
	unlock, _, _ := strings.Cut(r.guide[keepAddress][1], "\n")
	r.runs(keepAddress, 0).has("THE OLD BINARY GOES ON RUNNING", unlock, r.guide[whichBinary][0], r.guide["Undo"][0])
	r.terraform("init", "-upgrade")
	r.expectOurs(false)
	r.must(os.RemoveAll(filepath.Join(r.Dir, ".terraform")))
	r.start("init").fails("checksums")

	r.runs(keepAddress, 1).has("No changes")
	r.expectOurs(true)
	r.expectRequests(r.requests(), writes, "", 0)

	r.runs("Undo", 0).has(unlock)
	left, err := os.ReadDir(filepath.Join(r.Dir, ".home/.terraform.d/plugins"))
	r.must(err)
	r.equal(len(left), "0")
	r.runs(keepAddress, 1).has("No changes")
	r.expectOurs(false)
}

// followZip takes the other address, as the guide says that one may.
func followZip(r *reader) {
	r.startWith("alekc-2.4.1")
	r.substitute = append(r.substitute, "gavinbunney", "alekc", "1.19.0", "2.4.1")
	file, err := os.Create(filepath.Join(r.Dir, "terraform-provider-kubectl_0.1.0_"+platform+".zip"))
	r.must(err)
	defer file.Close()
	archive, header := zip.NewWriter(file), &zip.FileHeader{Name: "terraform-provider-kubectl_v0.1.0"}
	header.SetMode(0o755)
	entry, err := archive.CreateHeader(header)
	r.must(err)
	_, err = entry.Write([]byte(r.read(filepath.Join(providerDir, "terraform-provider-kubectl"))))
	r.must(err)
	r.must(archive.Close())

	r.must(os.RemoveAll(filepath.Join(r.Dir, ".terraform")))
	r.runs("On a CI runner", 0)
	r.must(os.RemoveAll(filepath.Join(r.Dir, ".terraform")))
	r.terraform("init", "-lockfile=readonly")
	r.expectOurs(true)
	r.planIsEmpty()
}

func followChangedSource(r *reader) {
	r.startWith("gavinbunney-1.19.0")
	r.runs(changeSource, 0)
	r.write("app/versions.tf", testcluster.Requirements)
	r.runs(changeSource, 1).has("No changes")
	r.terraform("providers").has("gavinbunney")
	r.runs(changeSource, 2)
	r.terraform("providers").lacks("gavinbunney")
	r.planIsEmpty()
	r.expectRequests(r.requests(), writes, "", 0)
}

func followAlekc3(r *reader) {
	r.startWith("alekc-3.0.0-beta3")
	uid := r.get("ConfigMap/c").UID()
	r.offer(testcluster.ProviderSource, "0.1.0", filepath.Join(providerDir, "terraform-provider-kubectl"))
	state := r.stateFile()
	state["resources"] = append(state.List("resources"), r.decode(`{"module": "module.kubectl_extras", "mode": "managed", "type": "terraform_data",
		"name": "other", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"attributes": {"id": "x"}}]}`))
	r.saveJSON(filepath.Join(r.Dir, "terraform.tfstate"), state)
	r.runs(fromAlekc3, 0)
	r.terraform("state", "rm", "module.kubectl_extras.terraform_data.other") // it must still be there
	r.write("app/versions.tf", testcluster.Requirements)
	r.runs(fromAlekc3, 1).has("Existing object adopted", "0 destroyed")
	r.equal(r.state("cm")["uid"], uid)
	r.expectRequests(r.requests(), "create delete", "", 0)
}

func TestMigrationGuideMovesFromAlekc3(t *testing.T) {
	r := newReader(t, "terraform")
	r.startWith("alekc-3.0.0-beta3")
	r.offer(testcluster.ProviderSource, "0.1.0", filepath.Join(providerDir, "terraform-provider-kubectl"))
	_, example, _ := strings.Cut(r.read("../docs/guides/migration.md"), "## "+fromAlekc3)
	r.write("app/versions.tf", regexp.MustCompile(`(?ms)^terraform {.*?^}`).FindString(example))
	r.write("app/main.tf", regexp.MustCompile(`resource "(\w+)" "(\w+)"`).ReplaceAllString(r.read(filepath.Join(r.Dir, "app/main.tf")),
		"moved {\nfrom = $1.$2\nto = $1.new_$2\n}\nresource \"$1\" \"new_$2\""))
	r.runs(fromAlekc3, 1).has("has moved to", "0 added, 0 changed, 0 destroyed")
	r.expectRequests(r.requests(), writes, "", 0)
}

func TestInstallUnderAnotherAddressRefuses(t *testing.T) {
	r := newReader(t, "terraform")
	theirs := ".home/.terraform.d/plugins/registry.opentofu.org/alekc/kubectl/2.4.1/" + platform + "/terraform-provider-kubectl_v2.4.1"
	r.write(theirs, "the real one")
	for command, want := range map[string]string{
		"make install AS=gavinbunney/kubectl":          "Write it like AS=gavinbunney/kubectl@1.19.0",
		"make uninstall AS=../kubectl@1.19.0":          "is not an address and a version",
		`make install 'AS=a/kubectl@1.0.0"; echo "'`:   "is not an address and a version",
		"make install AS=alekc/kubectl@3.0.0-beta3":    "cannot stand in for alekc/kubectl 3",
		"make install AS=alekc/kubectl@2.4.1":          "is not a build of this provider",
		"make uninstall AS=alekc/kubectl@2.4.1":        "is not a build of this provider",
		"make uninstall AS=gavinbunney/kubectl@1.19.0": "is not installed",
	} {
		r.shell(command).fails(want)
	}
	r.equal(r.read(filepath.Join(r.Dir, theirs)), "the real one")
}
