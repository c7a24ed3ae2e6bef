package render

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// quotedInput matches where kustomize and its parsers repeat what they were
// given: a patch, a plugin's configuration, an object, or the start of a value.
var quotedInput = regexp.MustCompile(`(?s)(?: from|:)? \[patch: "(?:[^"\\]|\\.)*"\]| with config: \x60.*\x60|(?::? node contents:|\s*\*{4} Too many possible).*| ?\x60[^\x60]*\.\.\.\x60|:? (?:map\[|\[\]interface).*`)

var (
	// A generator's error repeats its literals, and a JSON patch's the patch.
	quotedLiterals = regexp.MustCompile(`(?s)literal sources \[.*\]: |(invalid literal source) .*(, expected)|(decoding) [\[{].*[\]}](: )`)

	// kustomize also tries a URL as a path, which leaves it one slash. A token may
	// stand in place of the user, and a password may hold an unescaped slash.
	urlCredentials = regexp.MustCompile(`(?i)(https?:/+)(?:[^\s/:@]*:\d*[^\s/\d][^\s@]*@(?:[^\s/]*@)?|[^\s/]*@)`)
	urlToken       = regexp.MustCompile(`(?i)([?&][\w-]*(?:token|key|secret|password|sig|signature|credential)=)[^&\s'"]+`)
)

// WithoutCredentials takes users, passwords and tokens out of the URLs in a text.
func WithoutCredentials(text string) string {
	return urlToken.ReplaceAllString(urlCredentials.ReplaceAllString(text, "$1"), "${1}xxxxx")
}

// withoutInput returns the text of an error of kustomize's, less what may be secret in it.
func withoutInput(err error) string {
	text := err.Error()
	if before, objects, found := strings.Cut(text, "ID conflict: ["); found { // it prints them whole
		var first manifest.Object
		_ = json.NewDecoder(strings.NewReader(objects)).Decode(&first)
		text = before + "ID conflict: several objects would become " + first.Ref().String()
	}
	text = quotedInput.ReplaceAllString(text, "")
	return WithoutCredentials(quotedLiterals.ReplaceAllString(text, "$1$2$3$4"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
