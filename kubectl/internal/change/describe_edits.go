package change

import (
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/drift"
)

const (
	// editLines is how many lines a plan spends on edits, beyond one for each object.
	editLines = 80
	// blockLines is what Terraform adds to a text of several lines.
	blockLines = 2
)

func (c Change) style(show string) drift.Style { return drift.Style{Show: show, Mask: c.Mask()} }

// wordEdits returns, by key, the text that follows "change" or "replace". If all
// the edits do not fit, a lone one goes on its object's line and the other objects
// share the room. If that is too little, their fields are only named.
func wordEdits(changes []Change, show string) map[string]string {
	words, total := map[string]string{}, 0
	var single, several []Change
	for _, c := range changes {
		if c.Op != Update && c.Op != Replace || c.before() == nil {
			continue
		}
		if c.onlyRelabels() {
			words[c.Key()] = ": only its version labels"
			continue
		}
		edits := c.style(show).Edits(c.before(), c.Desired.Object.Stored())
		if edits == "" {
			continue
		}
		words[c.Key()], total = "\n"+edits, total+strings.Count(edits, "\n")+1+blockLines
		if strings.Contains(edits, "\n") {
			several = append(several, c)
		} else {
			single = append(single, c)
		}
	}
	if total <= editLines {
		return words
	}
	for _, c := range single {
		words[c.Key()] = ": " + strings.TrimSpace(words[c.Key()])
	}
	for _, c := range several {
		style := c.style(show)
		if style.Lines = editLines/len(several) - blockLines; style.Lines < 2 {
			words[c.Key()] = ": " + style.Summary(c.before(), c.Desired.Object.Stored())
		} else if strings.Count(words[c.Key()], "\n") > style.Lines {
			words[c.Key()] = "\n" + style.Edits(c.before(), c.Desired.Object.Stored())
		}
	}
	return words
}
