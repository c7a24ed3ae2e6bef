package manifest

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	o := object(t, `{apiVersion: v1, kind: Secret, data: {a: aHVudGVyMg==}, stringData: {b: "line one\n\"line\" two", c: x}, stringdata: {d: {braced}}, type: hello,
		metadata: {misplaced: {e: f}, ownerReferences: [{value: 123456}], annotations: {`+LastApplied+`: everything}}}`)
	pattern, _ := ParsePattern("metadata.ownerReferences.*.value")
	shown := Mask{pattern}.Apply(o)
	if got := strings.ReplaceAll(string(JSON(shown)), Masked, "_"); got != `{"apiVersion":"v1","data":"_","kind":"Secret","metadata":{"annotations":{"`+LastApplied+`":"_"},"misplaced":"_","ownerReferences":[{"value":"_"}]},"stringData":"_","stringdata":"_","type":"hello"}` {
		t.Error(got)
	}
	if value, _ := Keys("data", "a").Get(shown); value != Masked || o.Str("data", "a") == "" {
		t.Errorf("a field below a mask reads as %v, and the original has %v", value, o["data"])
	}
	secrets := Secrets{}
	secrets.Add(Mask{pattern}, o)
	for text, want := range map[string]string{
		"hunter2 aHVudGVyMg== 123456 hello": "_ _ _ hello", `got "line one\n\"line\" two"`: `got "_"`, `"line one\\n\\\"line\\\" two"`: `"_"`,
		"at line one": "at _", "map[braced:<nil>]": "map[_:<nil>]", `"x" in a box`: "_ in a box",
	} {
		if got := strings.ReplaceAll(secrets.Redact(text), Masked, "_"); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}
