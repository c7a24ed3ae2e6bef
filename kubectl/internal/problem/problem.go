// Package problem is the error type for failures that a user has to act on.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Problem is a failure in parts. Its Error is one line, so that fmt.Errorf can
// wrap it like any other error; Of gathers the rest from the whole chain.
type Problem struct {
	// Object names what failed, such as "Deployment shop/web".
	Object string
	// Summary says what went wrong. If it is "", Cause does.
	Summary string
	// Details are further findings, a sentence each.
	Details []string
	// Advice is the way out. It replaces that of Cause.
	Advice string
	Cause  error
}

func (p *Problem) Error() string {
	line := p.Summary
	if line == "" {
		line = p.Cause.Error()
	}
	if p.Object == "" {
		return line
	}
	return p.Object + ": " + line
}

func (p *Problem) Unwrap() error { return p.Cause }

// New returns a problem with no cause.
func New(summary, advice string) error { return &Problem{Summary: summary, Advice: advice} }

// About names the object of an error, if there is one.
func About(object any, err error) error {
	if err == nil {
		return nil
	}
	return &Problem{Object: fmt.Sprint(object), Cause: err}
}

// Advise gives an error, if there is one, its way out.
func Advise(err error, advice string) error {
	if err == nil {
		return nil
	}
	return &Problem{Advice: advice, Cause: err}
}

// Detail adds findings to an error, if there is one.
func Detail(err error, details ...string) error {
	if err == nil {
		return nil
	}
	return &Problem{Details: details, Cause: err}
}

// Of returns the whole first line of an error as Summary, with the details of
// every problem that it wraps and the advice of the outermost that has any.
func Of(err error) Problem {
	whole := Problem{Summary: err.Error(), Cause: err}
	for p, ok := errors.AsType[*Problem](err); ok; p, ok = errors.AsType[*Problem](p.Cause) {
		whole.Details, whole.Advice = slices.Concat(p.Details, whole.Details), cmp.Or(whole.Advice, p.Advice)
	}
	return whole
}

// Body returns what follows the summary: the details, then the advice.
func (p Problem) Body() string {
	return strings.TrimSpace(strings.Join(append(slices.Clip(p.Details), p.Advice), "\n"))
}

// Text returns all of an error, for a place that takes only one string.
func Text(err error) string {
	whole := Of(err)
	return strings.TrimSpace(whole.Summary + "\n" + whole.Body())
}

// Split returns the errors that errors.Join has put together.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	// An error that fmt.Errorf made of several has a text of its own, and stays whole.
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, Split(part)...)
	}
	return all
}
