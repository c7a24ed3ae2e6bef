package change

import (
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

func desired(t *testing.T, text string) *Desired {
	t.Helper()
	stream, err := manifest.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return NewDesired(stream.Documents[0].Object, Settings{})
}

func applied(d *Desired) *Record {
	r := &Record{Key: d.Key, Ref: d.Object.Ref(), UID: "uid", Digest: d.Digest}
	r.SetApplied(d)
	return r
}

const (
	configMap  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: n}, data: {a: one}}`
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: n}}`
	job        = `{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: n}, spec: {ttlSecondsAfterFinished: 0, parallelism: 1, template: {spec: one}}}`
	namespace  = `{apiVersion: v1, kind: Namespace, metadata: {name: "n"}}`
)

func TestDecide(t *testing.T) {
	refused := func(c *Case) { c.Desired.ReplaceImmutable, c.Observed.Immutable = true, []string{"data"} }
	for name, c := range map[string]struct {
		text, from, to string
		edit           func(*Case)
		op             Op
		reason         Reason
	}{
		"unchanged":                {text: configMap},
		"reformatted":              {text: configMap, from: "one", to: `"one"`, edit: func(c *Case) { c.Desired.ReplaceOnEdit = true }},
		"new":                      {text: configMap, edit: func(c *Case) { c.Record = nil }, op: Create},
		"there already":            {text: configMap, edit: func(c *Case) { c.Record, c.Observed.Exists = nil, true }, op: Adopt},
		"edited":                   {text: configMap, from: "one", to: "two", op: Update, reason: Edited},
		"drifted":                  {text: configMap, edit: func(c *Case) { c.Observed.Drift = "x" }, op: Update, reason: Drifted},
		"another mode":             {text: configMap, edit: func(c *Case) { c.Desired.ServerSide = true }, op: Update, reason: NewSettings},
		"moved, in another mode":   {text: configMap, edit: func(c *Case) { c.Desired.ServerSide, c.Record.Origin = true, Moved }},
		"a new overlay version":    {text: configMap, edit: func(c *Case) { c.Desired.OverlayVersion = 2 }, op: Update, reason: NewOverlay},
		"a reply was lost":         {text: configMap, edit: func(c *Case) { c.Record.Pending = true }, op: Update, reason: LastFailed},
		"not in the text in state": {text: configMap, edit: func(c *Case) { c.Record.Applied = nil }, op: Update, reason: LastFailed},
		"back in the text":         {text: configMap, edit: func(c *Case) { c.Record.Applied, c.Record.Left = nil, true }, op: Update, reason: Returned},
		"renamed":                  {text: configMap, from: "name: a", to: "name: b", op: Replace, reason: Renamed},
		"force_new":                {text: configMap, from: "one", to: "two", edit: func(c *Case) { c.Desired.ReplaceOnEdit = true }, op: Replace, reason: ForcedNew},
		"force_new, imported":      {text: configMap, from: "one", to: "two", edit: func(c *Case) { c.Desired.ReplaceOnEdit, c.Record.Origin = true, Imported }, op: Update, reason: Edited},
		"a pinned version":         {text: deployment, from: "/v1", to: "/v2", edit: func(c *Case) { c.Desired.ReplaceOnVersion = true }, op: Replace, reason: NewVersion},
		"immutable":                {text: configMap, from: "one", to: "two", edit: refused, op: Replace, reason: Immutable},
		"immutable, but unchanged": {text: configMap, edit: func(c *Case) { refused(c); c.Observed.Drift = "x" }, op: Update, reason: Drifted},
		"immutable, but kept":      {text: configMap, from: "one", to: "two", edit: func(c *Case) { refused(c); c.Desired.Keep = true }, op: Update, reason: Edited},
		"immutable, but another's": {text: configMap, from: "one", to: "two", edit: func(c *Case) { refused(c); c.Observed.Marked = true }, op: Update, reason: Edited},
		"a Job's template":         {text: job, from: "one", to: "two", edit: func(c *Case) { c.Desired.ReplaceJob = true }, op: Replace, reason: NewTemplate},
		"a Job's parallelism":      {text: job, from: "ism: 1", to: "ism: 2", edit: func(c *Case) { c.Desired.ReplaceJob = true }, op: Update, reason: Edited},
		"an expiring Job's ignore": {text: job, edit: func(c *Case) { c.Desired.Ignore = []manifest.Path{manifest.Keys("a")} }},
		"a new rollout wait":       {text: deployment, edit: func(c *Case) { c.Desired.Criteria.Rules = readiness.Rollouts }, op: Wait},
		"a wait that cannot apply": {text: configMap, edit: func(c *Case) { c.Desired.Criteria.Rules = readiness.Rollouts }},
		"a failed wait, dropped":   {text: deployment, edit: func(c *Case) { c.Record.Unready = true }},
	} {
		text := strings.Replace(c.text, "namespace: n", `namespace: "n"`, 1)
		facts := Case{Record: applied(desired(t, text)), Desired: desired(t, strings.Replace(text, c.from, c.to, 1))}
		if c.edit != nil {
			c.edit(&facts)
		}
		if got := Decide(facts); got.Op != c.op || got.Reason != c.reason {
			t.Errorf("%s: got %d (%s), want %d (%s)", name, got.Op, got.Reason, c.op, c.reason)
		}
	}
}

func TestSafeguards(t *testing.T) {
	foreign, held := Contents{Kinds: map[string]int{"Pod": 1}}, Contents{Kinds: map[string]int{"Pod": 1}, Held: map[string]int{"Pod": 1}}
	for name, c := range map[string]struct {
		holder         Holder
		record         Record
		observed       Observed
		prune, destroy Op
	}{
		"ours alone":             {prune: Prune, destroy: Prune},
		"prune off":              {holder: Holder{Forgets: true}, prune: Forget, destroy: Forget},
		"keep":                   {record: Record{Keep: true}, prune: Forget, destroy: Forget},
		"Helm's keep":            {holder: Holder{Marks: true}, observed: Observed{KeepAsked: true}, prune: Forget, destroy: Forget},
		"Helm's keep, manifest":  {observed: Observed{KeepAsked: true}, prune: Prune, destroy: Prune},
		"borrowed":               {record: Record{Borrowed: true}, prune: Forget, destroy: Forget},
		"recreated":              {observed: Observed{Recreated: true}, prune: Forget, destroy: Forget},
		"marked":                 {observed: Observed{Marked: true, Needed: true}, prune: Forget, destroy: Forget},
		"shared":                 {observed: Observed{Shared: true}, prune: Keep, destroy: Forget},
		"claimed":                {observed: Observed{Claimed: true}, prune: Keep, destroy: Forget},
		"written by another":     {observed: Observed{WrittenInRun: "Namespace n"}, prune: Forget, destroy: Forget},
		"its contents written":   {observed: Observed{WrittenInRun: "Pod n/a"}, prune: Keep, destroy: Forget},
		"needed":                 {holder: Holder{PrunesContents: true}, observed: Observed{Needed: true}, prune: Keep, destroy: Forget},
		"holds what was kept":    {holder: Holder{PrunesContents: true}, observed: Observed{Contents: Contents{Own: foreign.Kinds}}, prune: Keep, destroy: Forget},
		"occupied":               {observed: Observed{Contents: foreign}, prune: Keep, destroy: Prune},
		"not counted":            {observed: Observed{Contents: Contents{Unknown: "forbidden"}}, prune: Keep, destroy: Prune},
		"holds another bundle's": {observed: Observed{Contents: held}, prune: Keep, destroy: Forget},
		"prune_contents":         {holder: Holder{PrunesContents: true}, observed: Observed{Contents: held}, prune: Prune, destroy: Forget},
	} {
		c.record.Ref = desired(t, namespace).Object.Ref()
		for destroying, want := range map[bool]Op{false: c.prune, true: c.destroy} {
			c.holder.Destroying = destroying
			if got := Decide(Case{Holder: c.holder, Record: &c.record, Observed: c.observed}); got.Op != want {
				t.Errorf("%s, destroying %v: got %d (%s), want %d", name, destroying, got.Op, got.Reason, want)
			}
		}
	}
}

func TestAMaskLastsAsLongAsItsValue(t *testing.T) {
	with := func(data string) manifest.Object { return desired(t, "data: {"+data+"}").Object }
	for after, want := range map[string]int{"token: one": 1, "token: one, open: b": 1, "token: two": 0, "open: a": 0} {
		var r Record
		r.AddMasks(manifest.Mask{manifest.Keys("data", "token"), manifest.Keys("unused")}, with("token: one"))
		if r.DropSpentMasks(with("token: one, open: a"), with(after)); len(r.Mask()) != want {
			t.Errorf("%s leaves %q", after, r.Masks)
		}
	}
}

func TestInventoriesOfEveryFormat(t *testing.T) {
	for text, want := range map[string]string{
		"": `{"format":1,"objects":null}`, "[]": `{"format":1,"objects":null}`,
		`[{"key":"Pod/n/a","uid":"u","digest":"d","record":{"serverSide":true},"unready":true}]`: `{"format":1,"objects":[{"key":"Pod/n/a","uid":"u","digest":"d","serverSide":true,"unready":true}]}`,
		`[{"path":"a.b","earlier":9007199254740993,"written":null,"existed":2}]`:                 `{"format":1,"objects":[{"undo":[{"path":"a.b","earlier":9007199254740993,"written":null,"existed":2}]}]}`,
		`{"format":2}`: "the state has records of format 2, and this release reads up to 1", "{": "the record of the objects in state cannot be read",
	} {
		inventory, err := ReadInventory(text)
		got := inventory.String()
		if err != nil {
			got = err.Error()
		} else if again, _ := ReadInventory(got); again.String() != got {
			t.Errorf("%s reads back as %s", got, again)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
