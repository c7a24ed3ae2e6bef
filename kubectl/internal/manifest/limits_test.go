package manifest

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

func TestDenseDocumentsAreRefusedBeforeTheyAreParsed(t *testing.T) {
	for _, text := range []string{
		"l: [" + strings.Repeat("{a: 1},", maxMarks) + "]",
		"l:\n" + strings.Repeat("-\n", maxMarks),
		strings.Repeat("? a\n", maxMarks+1),
		`{"l": [` + strings.Repeat("[],", maxMarks) + "1]}",
		strings.Repeat("{}", maxMarks+1),
		`{a": 1, l: [` + strings.Repeat("1,", maxMarks) + "]}", // to JSON, the list is in a string
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse("f", text)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "f, line 1: the document is over the limit of 1000000 colons") || spent > 1<<20 {
			t.Errorf("%q gave %v, after allocating %d bytes", Shorten(text, 30), err, spent)
		}
	}
}

func TestValuesAddUpOverDocuments(t *testing.T) {
	quarter := `{"l": [` + strings.Repeat("1,", MaxValues/4-3) + "1]}\n---\n" // with the document and its field
	full := strings.Repeat(quarter, 4)
	if stream, err := Parse("f", full+"a: 1"); len(stream.Documents) != 4 || err == nil || !strings.Contains(err.Error(), "f, line 9: the text is over the limit") {
		t.Errorf("%d documents, %v", len(stream.Documents), err)
	}
	// Dashboards are JSON in a string, and cost only their bytes.
	dashboard := "json: |\n  " + strings.Repeat(`{"a":1},`, MaxValues/3) + "\n---\n"
	if _, err := Parse("f", strings.Repeat(dashboard, 4)); err != nil {
		t.Error(err)
	}
}

func TestMostValuesIsAnUpperBound(t *testing.T) {
	pieces := []string{"a", "b", "c", " ", " ", "\n", "\n", "\n ", "\r", "\t", "\u0085", "\u2028", "-", "- ", "? ", ":", ": ", ",", "[", "]", "{", "}", `"`, "#", "|"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 50000 {
		var text string
		for range 1 + random.IntN(10) {
			text += pieces[random.IntN(len(pieces))]
		}
		if value, problem := decodeYAML(text); problem == nil {
			var c converter
			if _, err := c.convert(value.value, 1); err == nil && c.count > mostValues(text) {
				t.Fatalf("%q has %d values, not at most %d", text, c.count, mostValues(text))
			}
		}
	}
}
