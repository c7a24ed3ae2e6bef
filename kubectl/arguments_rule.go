package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/readiness"
)

// ruleArgs has text for its single values, since the SDK stores a block's unset
// boolean as false, and a rule must be able to say nothing.
type ruleArgs struct {
	waitArgs
	Match            string   `tf:"match"`
	IgnoreFields     []string `tf:"ignore_fields"`
	SensitiveFields  []string `tf:"sensitive_fields"`
	Keep             string   `tf:"keep"`
	Wave             string   `tf:"wave"`
	ReplaceImmutable string   `tf:"replace_on_immutable_change"`
	ForceConflicts   string   `tf:"force_conflicts"`
	WaitForRollout   string   `tf:"wait_for_rollout"`
}

func ruleSchema() *schema.Schema {
	toggle := func(description string) *schema.Schema {
		s := optional(schema.TypeString, description+" `true` or `false`.")
		s.ValidateFunc = validation.StringInSlice([]string{"true", "false"}, false)
		return s
	}
	wave := optional(schema.TypeString, "A whole number. The objects are written when all those of lower waves are ready, and deleted before them. Defaults to `0`.")
	wave.ValidateFunc = validation.StringMatch(regexp.MustCompile(`^-?\d{1,9}$`), "must be a whole number")
	return block("Settings for some of the objects. Lists and blocks add up, and of single values the last matching rule wins.", merged(waitSchema(), schemaMap{
		"match":                       required("A glob over the keys of `objects`: `*` within a segment, `**` across them."),
		"ignore_fields":               optional(schema.TypeList, "More paths to ignore."),
		"sensitive_fields":            optional(schema.TypeList, "More paths to hide."),
		"keep":                        toggle("Never prune, replace or destroy the objects."),
		"wave":                        wave,
		"replace_on_immutable_change": toggle("In place of the resource's."),
		"force_conflicts":             toggle("In place of the resource's."),
		"wait_for_rollout":            toggle("In place of the resource's."),
	}))
}

// rule is a rule block, parsed.
type rule struct {
	ruleArgs
	pattern *regexp.Regexp
	// adds holds its lists.
	adds change.Settings
}

type rules []rule

var globSteps = strings.NewReplacer(`/\*\*/`, `/(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)

func parseRules(blocks []ruleArgs) (all rules, err error) {
	for _, args := range blocks {
		r := rule{ruleArgs: args, pattern: regexp.MustCompile("^" + globSteps.Replace(regexp.QuoteMeta(args.Match)) + "$")}
		var ignoreErr, maskErr error
		r.adds.Ignore, ignoreErr = patterns("ignore_fields", args.IgnoreFields)
		r.adds.Mask, maskErr = patterns("sensitive_fields", args.SensitiveFields)
		invalid := cmp.Or(args.addTo(&r.adds), ignoreErr, maskErr)
		all, err = append(all, r), errors.Join(err, problem.About(fmt.Sprintf("rule %q", args.Match), invalid))
	}
	return all, err
}

// over returns the settings of one object, given those of the resource.
func (all rules) over(s change.Settings, key string) change.Settings {
	awaitsRollout := s.Criteria.Rules != readiness.NoRules
	for _, r := range all {
		if !r.pattern.MatchString(key) {
			continue
		}
		s.Ignore, s.Mask, s.Checks = slices.Concat(s.Ignore, r.adds.Ignore), slices.Concat(s.Mask, r.adds.Mask), s.Checks+r.adds.Checks
		s.Criteria.WaitFor, s.Criteria.FailOn = slices.Concat(s.Criteria.WaitFor, r.adds.Criteria.WaitFor), slices.Concat(s.Criteria.FailOn, r.adds.Criteria.FailOn)
		for setting, value := range map[*bool]string{&s.Keep: r.Keep, &s.ReplaceImmutable: r.ReplaceImmutable, &s.ForceConflicts: r.ForceConflicts, &awaitsRollout: r.WaitForRollout} {
			if value != "" {
				*setting = value == "true"
			}
		}
		if wave, err := strconv.Atoi(r.Wave); err == nil {
			s.Wave = wave
		}
	}
	s.Criteria.Rules = rollouts(awaitsRollout)
	return s
}

func (all rules) warnOfUnused(ctx context.Context, changes []change.Change) {
	for _, r := range all {
		if !slices.ContainsFunc(changes, func(c change.Change) bool { return r.pattern.MatchString(c.Key()) }) {
			diagnostics.Warn(ctx, fmt.Sprintf("The rule %q matches nothing", r.Match),
				"match is a glob over the keys of objects, such as %q. * stays within a segment, and ** spans them.", changes[0].Key())
		}
	}
}
