package readiness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Check is one field or condition block of wait_for or fail_on.
type Check interface {
	// look compares o. shown is o with its secrets masked, for the finding's text.
	look(o, shown manifest.Object) finding
}

type finding struct {
	holds  bool
	wanted string
	seen   string
	stale  string
}

// Field checks the value at a path: against Pattern if set, else against Value.
type Field struct {
	Path    manifest.Path
	Value   string
	Pattern *regexp.Regexp
}

func (f Field) look(o, shown manifest.Object) finding {
	result := finding{wanted: strconv.Quote(f.Value), seen: f.Path.String() + " is not set"}
	visible, _ := f.Path.Get(shown)
	if visible == manifest.Masked {
		result.wanted = manifest.Masked
	}
	if f.Pattern != nil {
		result.wanted = "a match of " + result.wanted
	}
	result.wanted = f.Path.String() + " to be " + result.wanted
	value, _ := f.Path.Get(o)
	if value == nil {
		return result
	}
	result.holds = f.matches(value)
	result.seen = fmt.Sprintf("%s is %s", f.Path, manifest.JSON(visible))
	if at := f.Path.Find(o)[0]; at.HasPrefix(manifest.Keys("status")) {
		element, _ := at.Element().Get(o)
		holder, _ := element.(map[string]any)
		result.stale = staleness(o, o.Map("status"), holder)
	}
	return result
}

func (f Field) matches(value any) bool {
	text := manifest.Text(value)
	if f.Pattern != nil {
		return f.Pattern.MatchString(text)
	}
	if number, err := strconv.ParseFloat(f.Value, 64); err == nil && strings.ContainsAny(f.Value, ".eE") {
		if _, isString := value.(string); !isString {
			return text == manifest.Text(number) // "1.0", "2e+09"
		}
	}
	return text == f.Value
}

// Condition checks a status condition. Like kubectl wait, it ignores case.
type Condition struct{ Type, Status string }

func (c Condition) look(o, _ manifest.Object) finding {
	result := finding{wanted: "condition " + c.Type + "=" + c.Status, seen: "there is no condition " + c.Type}
	if found := condition(o, c.Type); found != nil {
		result.holds = strings.EqualFold(manifest.Text(found["status"]), c.Status)
		result.seen = "condition " + describe(found)
		result.stale = staleness(o, o.Map("status"), found)
	}
	return result
}

func (f finding) verdict() Verdict {
	switch {
	case !f.holds:
		return Waiting("%s", f.seen)
	case f.stale != "":
		return Waiting("%s, but %s", f.seen, f.stale)
	}
	return ready
}

// Criteria is everything that one wait asks of an object.
type Criteria struct {
	Rules   Rules
	WaitFor []Check // all must hold
	FailOn  []Check // none may hold
	Mask    manifest.Mask
}

// Applies reports whether there is anything to wait for in an object of o's kind.
func (c Criteria) Applies(o manifest.Object) bool {
	return len(c.WaitFor)+len(c.FailOn) > 0 || c.Rules.find(o.Ref().GroupKind()) != nil
}

// Judge decides on one version of an object.
func (c Criteria) Judge(o manifest.Object) Verdict {
	shown := c.Mask.Apply(o)
	for _, check := range c.FailOn {
		if found := check.look(o, shown); found.holds && found.stale == "" {
			return Failure("fail_on matched: %s", found.seen)
		}
	}
	var verdicts []Verdict
	if rule := c.Rules.find(o.Ref().GroupKind()); rule != nil {
		verdicts = append(verdicts, rule.judge(o))
	}
	for _, check := range c.WaitFor {
		verdicts = append(verdicts, check.look(o, shown).verdict())
	}
	return All(verdicts...)
}

// Awaited completes the sentence "waiting for ..." for an object of ref's kind.
func (c Criteria) Awaited(ref manifest.Ref) string {
	var parts []string
	if rule := c.Rules.find(ref.GroupKind()); rule != nil {
		parts = append(parts, rule.awaited)
	}
	sample := manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": map[string]any{}}
	for _, check := range c.WaitFor {
		shown := sample.Copy()
		if field, ok := check.(Field); ok {
			field.Path.Set(shown, "")
		}
		parts = append(parts, check.look(sample, c.Mask.Apply(shown)).wanted)
	}
	if parts == nil {
		return "it to exist"
	}
	return strings.Join(parts, " and ")
}
