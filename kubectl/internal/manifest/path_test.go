package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const sample = `
a: [{b: 1}, {b: 2}]
labels: {app.kubernetes.io/name: web, "0": zero, .dotted: d, "*": star}
conditions: [{type: Other, reason: x}, {type: Ready, reason: z, port: 80}]
deep: {er: {password: p1}, password: p2}`

func TestPaths(t *testing.T) {
	o := object(t, sample)
	for text, want := range map[string]string{
		"a[1].b": "2", "a.[1].b": "2", "a.1.b": "2", ".a[0]": `{"b":1}`, "a[2]": "", "a.b": "", "a[0].b.c": "",
		`labels["app.kubernetes.io/name"]`: "web", `labels['app.kubernetes.io/name']`: "web", `labels.app\.kubernetes\.io/name`: "web",
		"labels.app.kubernetes.io/name": "web", "labels.0": "zero", "labels[0]": "", "labels.app": "", `labels["*"]`: "star", "labels..dotted": "d",
		"conditions[type=Ready].reason": "z", `conditions[type="Ready", port=80].reason`: "z", "conditions[type=Ready,port=81]": "",
		"a[*].b": "1 2", "a.*.b": "1 2", "conditions.*.port": "80", "**.password": "p2 p1",
	} {
		path, err := ParsePattern(text)
		var got []string
		for _, at := range path.Find(o) {
			value, _ := at.Get(o)
			got = append(got, Text(value))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s found %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "a.", "a..b", "a[", "a[]", "a]", "a[b]", "a[-1]", `a["b]`, "a[0]b", "a[b=]", "a[b=c,]", `a\`, "a.*", `a[?(@.type=="Ready")]`} {
		if _, err := ParsePath(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSetAndDelete(t *testing.T) {
	o := object(t, "list: [{name: a, v: 1}, {name: b, v: 1}, {name: c}]")
	Keys("list").Select(Match{"name", "b"}).Key("v").Set(o, "2")
	Keys("new", "list").Select(Match{"name", "x"}).Key("v").Set(o, "3")
	pattern, _ := ParsePattern("list[v=1]")
	pattern.Delete(o)
	if got := string(JSON(o)); got != `{"list":[{"name":"b","v":"2"},{"name":"c"}],"new":{"list":[{"name":"x","v":"3"}]}}` {
		t.Error(got)
	}
}

func TestEveryFieldHasAPathThatReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	everything, _ := ParsePattern("**.*")
	for range 300 {
		o := randomObject(r, 3)
		for _, at := range everything.Find(o) {
			var stored Path
			want, _ := at.Get(o)
			err := stored.UnmarshalText([]byte(at.String()))
			if got, ok := stored.Get(o); err != nil || !ok || !Equal(got, want) {
				t.Fatalf("%s in %s gave %v, %v", at, JSON(o), got, err)
			}
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, text := range []string{"a[0].b", `labels["a.b"]`, `a\.b.*.**`, "conditions[type=Ready,port='80'].reason"} {
		f.Add(text)
	}
	o := object(f, sample)
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParsePattern(text)
		if err != nil {
			return
		}
		again, err := ParsePattern(path.String())
		if err != nil || len(again) != len(path) || !again.HasPrefix(path) {
			t.Fatalf("%q prints as %q, which reads as %q, %v", text, path, again, err)
		}
		path.Delete(o.Copy())
		Mask{path}.Apply(o)
	})
}
