package readiness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Check is one field, condition or expression of wait_for or fail_on.
type Check interface {
	// look compares o. shown is o with its secrets masked, for the finding's text.
	look(o, shown manifest.Object) finding
	// wanted completes "waiting for ...". sample is an empty object of the kind.
	wanted(sample manifest.Object, mask manifest.Mask) string
}

type finding struct {
	holds  bool
	seen   string
	stale  string
	broken string // why no later version of the object can be judged either
}

// Field checks the value at a path: against Pattern if set, else against Value.
type Field struct {
	Path    manifest.Path
	Value   string
	Pattern *regexp.Regexp
}

func (f Field) look(o, shown manifest.Object) finding {
	result := finding{seen: f.Path.String() + " is not set"}
	visible, _ := f.Path.Get(shown)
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

func (f Field) wanted(sample manifest.Object, mask manifest.Mask) string {
	value := strconv.Quote(f.Value)
	if hides(mask, sample, f.Path) {
		value = manifest.Masked
	}
	if f.Pattern != nil {
		value = "a match of " + value
	}
	return f.Path.String() + " to be " + value
}

// hides reports whether a mask would hide the field at a path, if sample had it.
func hides(mask manifest.Mask, sample manifest.Object, at manifest.Path) bool {
	sample = sample.Copy()
	at.Set(sample, "")
	visible, _ := at.Get(mask.Apply(sample))
	return visible == manifest.Masked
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
	result := finding{seen: "there is no condition " + c.Type}
	if found := condition(o, c.Type); found != nil {
		result.holds = strings.EqualFold(manifest.Text(found["status"]), c.Status)
		result.seen = "condition " + describe(found)
		result.stale = staleness(o, o.Map("status"), found)
	}
	return result
}

func (c Condition) wanted(manifest.Object, manifest.Mask) string {
	return "condition " + c.Type + "=" + c.Status
}

func (f finding) verdict() Verdict {
	switch {
	case f.broken != "":
		return Failure("%s", f.broken)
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
	Jobs    bool    // await a Job's completion, whatever Rules says
	WaitFor []Check // all must hold
	FailOn  []Check // none may hold
	Mask    manifest.Mask
}

// Applies reports whether there is anything to wait for in an object of o's kind.
func (c Criteria) Applies(o manifest.Object) bool {
	return len(c.WaitFor)+len(c.FailOn) > 0 || c.rule(o.Ref()) != nil
}

func (c Criteria) rule(ref manifest.Ref) *rule {
	if c.Jobs && ref.GroupKind() == manifest.JobKind {
		return rules[manifest.JobKind]
	}
	return c.Rules.find(ref.GroupKind())
}

// Judge decides on one version of an object.
func (c Criteria) Judge(o manifest.Object) Verdict {
	shown := c.Mask.Apply(o)
	for _, check := range c.FailOn {
		switch found := check.look(o, shown); {
		case found.broken != "":
			return Failure("fail_on: %s", found.broken)
		case found.holds && found.stale == "":
			return Failure("fail_on matched: %s", found.seen)
		}
	}
	var verdicts []Verdict
	if rule := c.rule(o.Ref()); rule != nil {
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
	if rule := c.rule(ref); rule != nil {
		parts = append(parts, rule.awaited)
	}
	sample := manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": map[string]any{}}
	for _, check := range c.WaitFor {
		parts = append(parts, check.wanted(sample, c.Mask))
	}
	if parts == nil {
		return "it to exist"
	}
	return strings.Join(parts, " and ")
}
