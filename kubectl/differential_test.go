package kubectl_test

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

// sequence is one object, as it is created and then edited twice.
type sequence struct {
	name string
	// text is the manifest, named "x". Each of values takes the place of $V in turn.
	text   string
	values [3]string
	// want is what the object has at a path after each of them, "-" for nothing.
	at   string
	want [3]string
	// wantOnServer takes its place for server-side apply, if that differs.
	wantOnServer [3]string
	// meddle is a patch that somebody else sends after the create.
	meddle string
	// unlike names the modes in which kubectl refuses the sequence or leaves
	// another object. The drift guide lists each such difference.
	unlike string
}

// manifest returns the text of a step for one of the appliers that are compared.
func (s sequence) manifest(step int, applier string) string {
	name := "name: " + s.name
	if !strings.Contains(s.text, "namespace: $NS") {
		name += "-$NS-" + applier
	}
	return strings.NewReplacer("$V", s.values[step], "name: x,", name+",", "namespace: $NS", "namespace: $NS-"+applier).Replace(s.text)
}

func (e *env) nameIn(text string) string {
	parsed, _ := e.parse(text)
	return parsed.GetKind() + "/" + parsed.GetNamespace() + "/" + parsed.GetName()
}

// tryKubectl runs kubectl as the test's user. An object that it refuses shows in the comparison.
func (e *env) tryKubectl(args ...string) {
	command := exec.CommandContext(e.Context(), testcluster.Tool("kubectl"), args...)
	command.Dir, command.Env = e.Dir, e.Env
	if err := command.Run(); command.ProcessState == nil {
		e.must(err)
	}
}

var allocated = regexp.MustCompile(`"127\.[0-9.]+"|\b3[0-2]\d{3}\b`)

// content leaves out what differs between two objects that were applied alike.
func (e *env) content(o manifest.Object) manifest.Object {
	o = e.decode(allocated.ReplaceAllString(manifest.Text(o.Authored()), `"allocated"`))
	for _, text := range []string{
		"status", "metadata.name", "metadata.namespace", "metadata.finalizers",
		`metadata.annotations["deployment.kubernetes.io/revision"]`, `metadata.annotations["deprecated.daemonset.template.generation"]`,
		`metadata.annotations["terraform-provider-kubectl/holder"]`,
	} {
		path, err := manifest.ParsePath(text)
		e.must(err)
		path.Delete(o)
	}
	return o
}

func TestEditsEndAsWithKubectl(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"client", "server"} {
		t.Run(mode, func(t *testing.T) {
			e := newEnv(t)
			e.create(typedWidgetCRD)
			appliers := []string{"kubectl", "manifest", "bundle"}
			for _, applier := range appliers {
				e.create(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS-` + applier + `}}`)
			}
			sequences, differed := slices.Concat(emptyValues, filledDefaults), map[string]bool{}
			for step := range 3 {
				e.applyStep(sequences, step, mode == "server")
				for _, s := range sequences {
					differed[s.name] = e.compareStep(s, step, mode) || differed[s.name]
					for _, applier := range appliers {
						if name := e.nameIn(s.manifest(step, applier)); step == 0 && s.meddle != "" && e.get(name) != nil {
							e.patch(name, s.meddle)
						}
					}
				}
				e.planIsEmpty()
			}
			for _, s := range sequences {
				if strings.Contains(s.unlike, mode) && !differed[s.name] {
					t.Errorf("%s is listed as a difference from kubectl, and is none", s.name)
				}
			}
		})
	}
}

// applyStep applies one step of every sequence in all three ways.
func (e *env) applyStep(sequences []sequence, step int, serverSide bool) {
	settings := fmt.Sprintf("server_side_apply = %t\nwait_for_rollout = false", serverSide)
	var blocks, byKubectl, bundled []string
	for _, s := range sequences {
		blocks = append(blocks, resource(s.name, s.manifest(step, "manifest"), settings))
		byKubectl, bundled = append(byKubectl, s.manifest(step, "kubectl")), append(bundled, s.manifest(step, "bundle"))
	}
	e.config(append(blocks, bundleWith(settings, bundled...))...)
	e.write("kubectl.yaml", "---\n"+strings.Join(byKubectl, "\n---\n"))
	e.tryKubectl("apply", "--filename=kubectl.yaml", fmt.Sprint("--server-side=", serverSide))
	if _, warning, found := strings.Cut(e.apply().text, "Warning: A change to "); found {
		e.Errorf("an edit had no effect on %s", warning)
	}
}

// compareStep checks the provider's objects, and reports whether kubectl's is another.
func (e *env) compareStep(s sequence, step int, mode string) (differs bool) {
	e.Helper()
	if mode == "server" {
		s.want = cmp.Or(s.wantOnServer, s.want)
	}
	live := func(applier string) manifest.Object { return e.get(e.nameIn(s.manifest(step, applier))) }
	at, err := manifest.ParsePath(s.at)
	e.must(err)
	ours, theirs := e.content(live("manifest")), live("kubectl")
	got := "-"
	if value, ok := at.Get(ours); ok {
		got = string(manifest.JSON(value))
	}
	if got != s.want[step] {
		e.Errorf("%s, after %q: %s is %s, want %s", s.name, s.values[:step+1], s.at, got, s.want[step])
	}
	if edits := (drift.Style{}).Edits(ours, e.content(live("bundle"))); edits != "" {
		e.Errorf("%s, after %q: a bundle differs from a manifest: %s", s.name, s.values[:step+1], edits)
	}
	edits := "kubectl did not create it"
	if theirs != nil {
		edits = drift.Style{}.Edits(e.content(theirs), ours)
	}
	if edits != "" && !strings.Contains(s.unlike, mode) {
		e.Errorf("%s, after %q: kubectl's object differs from ours: %s", s.name, s.values[:step+1], edits)
	}
	return edits != ""
}
