package manifest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func objects(stream Stream) []any {
	all := []any{}
	for _, document := range stream.Documents {
		all = append(all, map[string]any(document.Object))
	}
	return all
}

func object(t testing.TB, text string) Object {
	t.Helper()
	stream, err := Parse("test", text)
	if err != nil || len(stream.Documents) != 1 {
		t.Fatalf("%d documents, %v", len(stream.Documents), err)
	}
	return stream.Documents[0].Object
}

func inputs(t testing.TB) (texts map[string]string, expected map[string]any) {
	texts = map[string]string{}
	content, err := os.ReadFile("testdata/inputs/expected.json")
	if err != nil || json.Unmarshal(content, &expected) != nil || len(expected) == 0 {
		t.Fatal("expected.json cannot be read", err)
	}
	for name := range expected {
		if content, err = os.ReadFile("testdata/inputs/" + name); err != nil {
			t.Fatal(err)
		}
		texts[name] = string(content)
	}
	return texts, expected
}

func TestReadsWhatKubectlReads(t *testing.T) {
	texts, expected := inputs(t)
	for name, text := range texts {
		stream, err := Parse(name, text)
		if err != nil || !Equal(objects(stream), expected[name]) {
			t.Errorf("%s: got %s, %v", name, JSON(objects(stream)), err)
		}
		if warned := len(stream.Warnings) > 0; warned != (name == "repeated-key.yaml") {
			t.Errorf("%s: warnings %q", name, stream.Warnings)
		}
		for _, document := range stream.Documents {
			trimmed, exact := document.Trimmed()
			if exact != (name != "block-scalar-last.yaml") || exact != Equal(object(t, trimmed), document.Object) {
				t.Errorf("%s: trimmed to %q, exact %v", name, trimmed, exact)
			}
		}
	}
}

func TestTrimmingUnicodeSpacesIsReported(t *testing.T) {
	for text, want := range map[string]bool{
		"a: b \t\r\n":      true,
		"a: b\u00a0\n":     false,
		"\u3000a: b\n":     false,
		"a: b # c\u00a0\n": true,
	} {
		stream, err := Parse("test", text)
		if err != nil {
			t.Fatal(err)
		}
		if trimmed, exact := stream.Documents[0].Trimmed(); exact != want || trimmed != strings.TrimSpace(text) {
			t.Errorf("%q: trimmed to %q, exact %v", text, trimmed, exact)
		}
	}
}

func TestNoDocumentIsDropped(t *testing.T) {
	for _, text := range []string{
		"a: 1\n--- {b: 2}\n", "a: 1\n...\nb: 2\n", "a: 1\n------\nb: 2", "a: 1\n---# c\nb: 2", "a: 1\r---\rb: 2\r",
		"%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 2\n...\n", "\ufeffa: 1\n\ufeff---\nb: 2", "a: 1\n---\n\ufeffb: 2",
		"# c\n{\"a\": 1}{\"b\": 2}\n# c\n", "{\"a\": 1}\n---\n{b: 2}", "--- !!map\na: 1\n---\nnull\n---\n{}\n---\nb: 2",
		"kind: List\nitems: [{a: 1}, {kind: List, items: [{b: 2}]}, {kind: List, items: null}]",
	} {
		stream, err := Parse("test", text)
		if got := string(JSON(objects(stream))); err != nil || got != `[{"a":1},{"b":2}]` {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	megabyte := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: ["
	for text, want := range map[string]string{
		"a: 1\n---\n# c\nb: 1\n  c: 2\n":          "f, line 5: invalid YAML",
		"a: 1\n---\nb:\n  - 1\n c: 2\n":           "f, line 5: invalid YAML",
		"a:\n\tb: 1\n":                            "f, line 2: invalid YAML",
		"  a: 1\nb: 2\n":                          "f, line 2: invalid YAML",
		"{a: 1}\n{b: 2}\n":                        "f, line 2: invalid YAML",
		"{\"a\": 1}\n{\"b\": \n":                  "invalid YAML",
		"a: 1\n---\n- b\n":                        "f, line 3: the document is not a map",
		"a: 1\nb: \xff\n":                         "f: line 2 is not UTF-8",
		"a:\n  b: 1\n\tc: 1\n":                    "not tabs",
		"a:\u00a01\nb: 1\n":                       "no-break space",
		"```yaml\na: 1\n```\n":                    "Markdown fence",
		"a: .inf":                                 "JSON cannot hold",
		"1: a\n'1': b":                            "read as the same text",
		"a: 1\u2028---\u2028b: 2\n":               "unusual line ending",
		laughs:                                    "limit of 8 MiB",
		megabyte + strings.Repeat("*a,", 8) + "]": "limit of 8 MiB",
		strings.Repeat(megabyte+strings.Repeat("*a,", 6)+"]\n---\n", 10):      "aliases expand the text",
		strings.Repeat("#", MaxInput+1):                                       "limit of 32 MiB",
		"a: " + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth): "limit of 200 levels",
		strings.Repeat(`{"a":`, 20000):                                        "limit of 200 levels",
	} {
		if _, err := Parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", Shorten(text, 60), err, want)
		}
	}
	object(t, "a: "+strings.Repeat("[", MaxDepth-1)+strings.Repeat("]", MaxDepth-1))
}

func TestRepeatedKeys(t *testing.T) {
	for text, want := range map[string]string{
		"z: 1\n---\na: 1\nb: 1\na: 2":       `f, line 5: the key "a" is repeated`,
		"{\"a\": \"x:\\\"\",\n\"a\": 2}":    `f, line 2: the key "a" is repeated`,
		"b: &b {a: 1}\nc: {<<: *b, a: 2}\n": "",
	} {
		stream, err := Parse("f", text)
		if got := strings.Join(stream.Warnings, ""); err != nil || !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%q warned %q, %v", text, got, err)
		}
	}
}

var awkward = []string{"", "a", "a.b", "yes", "0644", "1e3", "null", "~", "---", "a\n---\nb\n", " x ", "x\n\n", "# c", "é世😀", "*a", "k: v", "2024-01-02", `"`, `\`, "[0]", strings.Repeat("long ", 40)}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(7); {
	case kind == 0 && depth > 0:
		return map[string]any(randomObject(r, depth-1))
	case kind == 1 && depth > 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	case kind == 2:
		return []any{nil, true, int64(1) << 53, int64(-1), 0.5}[r.IntN(5)]
	}
	return awkward[r.IntN(len(awkward))]
}

func randomObject(r *rand.Rand, depth int) Object {
	o := Object{}
	for range 1 + r.IntN(4) {
		o[awkward[r.IntN(len(awkward))]] = randomValue(r, depth)
	}
	return o
}

func TestAnyStreamReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	separators := []string{"---\n", "--- # c\n", "---  \n\n", "...\n---\n", "---\n---\n# c\n---\n"}
	for range 500 {
		var text strings.Builder
		var want []any
		for range 1 + r.IntN(4) {
			o := randomObject(r, 3)
			if kubectls, _ := yaml.Marshal(o); string(kubectls) != o.YAML() {
				t.Fatalf("rendered %q, kubectl renders %q", o.YAML(), kubectls)
			}
			want = append(want, map[string]any(o))
			text.WriteString([]string{o.YAML(), string(JSON(o)) + "\n"}[r.IntN(2)] + separators[r.IntN(len(separators))])
		}
		saved := strings.ReplaceAll(text.String(), "\n", []string{"\n", "\r\n"}[r.IntN(2)])
		if stream, err := Parse("test", saved); err != nil || !Equal(objects(stream), want) {
			t.Fatalf("%q gave %s, %v", saved, JSON(objects(stream)), err)
		}
	}
}

func TestMemoryGrowsLinearly(t *testing.T) {
	allocated := func(count int) float64 {
		text := strings.Repeat("kind: ConfigMap\ndata:\n  a: |\n    some text\n---\n", count)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		stream, err := Parse("test", text)
		runtime.ReadMemStats(&after)
		if err != nil || len(stream.Documents) != count {
			t.Fatalf("%d of %d documents, %v", len(stream.Documents), count, err)
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if ratio := allocated(5000) / allocated(500); ratio > 11 {
		t.Errorf("ten times the documents took %.1f times the memory", ratio)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{500, 5000} {
		text := strings.Repeat("kind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    some text\n---\n", count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse("test", text)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	texts, _ := inputs(f)
	for _, text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := Parse("fuzz", text)
		if err != nil && !strings.HasPrefix(err.Error(), "fuzz") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, document := range stream.Documents {
			if again := object(t, document.Object.YAML()); !Equal(again, document.Object) {
				t.Fatalf("%s reads back as %s", JSON(document.Object), JSON(again))
			}
			if trimmed, exact := document.Trimmed(); exact && !document.readsFrom(trimmed) {
				t.Fatalf("%q is not %s", trimmed, JSON(document.Object))
			}
		}
	})
}
