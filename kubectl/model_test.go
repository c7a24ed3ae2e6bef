package kubectl_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// The model test edits a configuration at random, as a team would over months, and
// checks after every step that no apply deletes or replaces what its plan did not
// name, that no object is left behind in silence, and that no secret is printed.

// thing is an object that the configuration may have.
type thing struct {
	kind, name string
	inOwn      bool // it is in the namespace that is itself a thing
}

var things = []thing{
	{"ConfigMap", "one", false}, {"ConfigMap", "two", false}, {"ConfigMap", "three", false}, {"Secret", "four", false}, {"Secret", "five", false},
	{"Namespace", "$NS-own", false}, {"ConfigMap", "six", true},
}

const namespaceThing, innerThing = 5, 6

func (t thing) key() string {
	switch {
	case t.kind == "Namespace":
		return t.kind + "/" + t.name
	case t.inOwn:
		return t.kind + "/$NS-own/" + t.name
	}
	return t.kind + "/$NS/" + t.name
}

// text has a field that only this version of the thing has.
func (t thing) text(version int) string {
	labels := fmt.Sprintf("labels: {v%d: x}", version)
	switch {
	case t.kind == "Namespace":
		return strings.Replace(ownNamespace, "name:", labels+", name:", 1)
	case t.kind == "Secret":
		return strings.Replace(object(t.kind, t.name, fmt.Sprintf("stringData: {p: %s%d}", canary, version)), "name:", labels+", name:", 1)
	case t.inOwn:
		return inOwn(strings.Replace(configMap(t.name, ""), "name:", labels+", name:", 1))
	}
	return strings.Replace(configMap(t.name, ""), "name:", labels+", name:", 1)
}

// Who holds a thing.
const (
	nobody = iota
	bundleA
	bundleB
	ownManifest
)

// layout is a configuration.
type layout struct {
	holder, version [7]int
	// formerly is a second holder, between the two applies of a move.
	formerly [7]int
	// renames counts the new addresses of each holder.
	renames [4]int
	// broken is a bundle with an object that the server refuses.
	broken int
}

func (l layout) blocks() (blocks []string) {
	documents := map[int][]string{}
	for i, t := range things {
		for _, holder := range []int{l.holder[i], l.formerly[i]} {
			if holder == ownManifest {
				blocks = append(blocks, resource(fmt.Sprintf("m%d_%d", i, l.renames[holder]), t.text(l.version[i])))
			} else if holder != nobody {
				documents[holder] = append(documents[holder], t.text(l.version[i]))
			}
		}
	}
	for holder, texts := range documents {
		if holder == l.broken {
			texts = append(texts, object("Service", "broken", "spec: {ports: [{port: 0}]}"))
		}
		blocks = append(blocks, namedBundle(fmt.Sprintf("b%d_%d", holder, l.renames[holder]), "", texts...))
	}
	return blocks
}

// next returns a random edit, and its name.
func (l layout) next(random *rand.Rand) (layout, string) {
	l.broken, l.formerly = nobody, [7]int{}
	var names []string
	for range 1 + random.IntN(2) {
		i, to := random.IntN(len(things)), 1+random.IntN(3)
		name := []string{"edit", "drop", "move", "begin a move", "move and edit", "rename"}[random.IntN(6)]
		switch {
		case l.holder[i] == nobody:
			l.holder[i], name = to, "add"
		case name == "edit":
			l.version[i]++
		case name == "drop":
			l.holder[i], l.formerly[i] = nobody, nobody
		case name == "rename":
			l.renames[l.holder[i]]++
		case name == "begin a move" && to != l.holder[i]:
			l.holder[i], l.formerly[i] = to, l.holder[i]
		default:
			l.holder[i], l.formerly[i] = to, nobody
			l.version[i] += strings.Count(name, "edit")
		}
		names = append(names, name+" "+things[i].key())
	}
	if l.holder[namespaceThing] == nobody {
		l.holder[innerThing], l.formerly[innerThing] = nobody, nobody
	}
	return l, strings.Join(names, ", ")
}

type model struct {
	*env
	layout
	// abandoned holds what is on no record, and has been said to stay.
	abandoned map[int]bool
}

// live returns the UID of each thing, or "".
func (m *model) live() (uids [7]string) {
	for i, t := range things {
		if object := m.get(t.key()); !object.Terminating() {
			uids[i] = object.UID()
		}
	}
	return uids
}

// named returns the keys that a saved plan says will be deleted or replaced.
func (m *model) named() map[string]bool {
	_, text, _ := strings.Cut(m.terraform("show", "-json", "plan").text, "{")
	keys := map[string]bool{}
	for _, planned := range m.decode("{" + text).Maps("resource_changes") {
		before, after := planned.Map("change", "before"), planned.Map("change", "after")
		deletes := slices.Contains(planned.List("change", "actions"), any("delete"))
		if ref := (manifest.Ref{Kind: before.Str("kind"), Namespace: before.Str("namespace"), Name: before.Str("name")}); deletes {
			keys[ref.Key()] = true
		}
		for key, change := range after.Map("changes") {
			keys[key] = keys[key] || strings.HasPrefix(manifest.Text(change), "prune")
		}
		for _, t := range things {
			key := m.expand(t.key())
			keys[key] = keys[key] || deletes && strings.Contains(before.Str("inventory"), `"`+key+`"`) && after.Field("objects", key) == nil
		}
	}
	return keys
}

func (m *model) onRecord(t thing) bool {
	return slices.ContainsFunc(m.stateFile().Maps("resources"), func(resource manifest.Object) bool {
		return slices.ContainsFunc(resource.Maps("instances"), func(instance manifest.Object) bool {
			return instance.Str("attributes", "name") == m.expand(t.name) || strings.Contains(instance.Str("attributes", "inventory"), m.expand(`"`+t.key()+`"`))
		})
	})
}

func (m *model) step(random *rand.Rand) {
	next, story := m.next(random)
	trouble := []string{"fail", "interrupt", "", "", "", ""}[random.IntN(6)]
	if trouble == "fail" {
		next.broken = bundleA + random.IntN(2)
	}
	m.Log(story, trouble, next)
	m.config(append(next.blocks(), provider("apply_retry_count = 1"))...)
	planning := m.start("plan", "-out=plan")
	if err := <-planning.done; err != nil {
		output{m.env, planning.text()}.has("Nothing has been deleted").lacks(canary)
		return
	}
	before, named := m.live(), m.named()
	var applied output
	failed := false
	if trouble == "interrupt" {
		applied, failed = m.interruptAtWrite(1+random.Int32N(2), "plan")
	} else if applying := m.start("apply", "plan"); true {
		failed = <-applying.done != nil
		applied = output{m.env, applying.text()}.lacks("bug in the provider", "panic")
		if failed && trouble == "" {
			m.Fatalf("the apply failed:\n%s\n%s", planning.text(), applied.text)
		}
	}
	said := output{m.env, planning.text() + applied.text}.lacks(canary, base64.StdEncoding.EncodeToString([]byte(canary)))
	for i, uid := range m.live() {
		t := things[i]
		lost := before[i] != "" && uid != before[i]
		switch {
		case lost && !named[m.expand(t.key())] && !(t.inOwn && m.abandoned[i]):
			m.Fatalf("%s was deleted, and the plan did not name it:\n%s", t.key(), said.text)
		case lost && t.kind == "Secret" && m.holder[i] != nobody && next.holder[i] != nobody && !m.abandoned[i] && !strings.Contains(said.text, "is tainted"):
			m.Fatalf("%s was lost in a move:\n%s", t.key(), said.text)
		case uid == "" || m.onRecord(t):
			delete(m.abandoned, i)
		case !m.abandoned[i]:
			m.abandoned[i] = true
			if !regexp.MustCompile(`(left in the cluster|stays in the cluster|on no record|leaves the object)`).MatchString(squeeze(said.text)) {
				m.Fatalf("%s was left behind in silence:\n%s", t.key(), said.text)
			}
			said.has(t.name)
		}
		if !failed && next.holder[i] != nobody && next.formerly[i] == nobody {
			m.expectApplied(t, next.version[i], said)
		}
	}
	m.layout = next
}

func (m *model) expectApplied(t thing, version int, said output) {
	object := m.get(t.key())
	if labels := object.Map("metadata", "labels"); object.Terminating() || labels[fmt.Sprint("v", version)] == nil {
		m.Fatalf("%s has the labels %v, and not those of version %d:\n%s", t.key(), labels, version, said.text)
	}
}

// TestModel runs KUBECTL_TEST_MODEL, such as 20x30: so many seeds of so many steps.
func TestModel(t *testing.T) {
	t.Parallel()
	var seeds, steps uint64
	if _, err := fmt.Sscanf(cmp.Or(os.Getenv("KUBECTL_TEST_MODEL"), "2x12"), "%dx%d", &seeds, &steps); err != nil {
		t.Fatal(err)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, random := &model{env: newEnv(t), abandoned: map[int]bool{}}, rand.New(rand.NewPCG(seed, 1))
			for range steps {
				m.step(random)
			}
			m.broken, m.formerly = nobody, [7]int{}
			m.config(m.blocks()...)
			said := m.destroy().lacks(canary)
			// With every holder gone, only what a failed create had found there may stay,
			// and the namespace of an object that was left for a resource that never took it.
			reasons := "it was there before"
			if m.abandoned[innerThing] && m.get(things[innerThing].key()).Holder() != "" {
				reasons += "|it holds 1 object"
			}
			excused := regexp.MustCompile(`[^.]* was left in the cluster, because (`+reasons+`)`).FindAllString(squeeze(said.text), -1)
			for i, uid := range m.live() {
				if uid != "" && !m.abandoned[i] && !strings.Contains(strings.Join(excused, " "), m.expand(things[i].name)) {
					m.Fatalf("%s has outlived the destroy:\n%s", things[i].key(), said.text)
				}
			}
		})
	}
}
