package chart

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// State is the render that was applied, and what it was made from.
type State struct {
	Format    int        `json:"format"`
	Documents []Document `json:"documents"`
	Notes     string     `json:"notes,omitempty"`
	Revision  int        `json:"revision"`
	// Arguments is a digest of the arguments, Chart of the chart's files, and Values
	// of the merged values. A release that is still as Helm left it has no Arguments,
	// and only the name and version as its Chart.
	Arguments string `json:"arguments,omitempty"`
	Chart     string `json:"chart"`
	Values    string `json:"values"`
	// Local is set if the chart was read from this machine.
	Local bool `json:"local,omitempty"`

	// Failed is the last render whose apply failed, for its generated values.
	Failed *State `json:"failed,omitempty"`
	// HalfDone is set if an apply has failed after its first hooks.
	HalfDone bool `json:"halfDone,omitempty"`
}

// String packs the state for an attribute. A chart's CRDs alone can be megabytes.
func (s State) String() string {
	s.Format = change.Format
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	_, _ = zipped.Write(manifest.JSON(s)) // writes to memory do not fail
	_ = zipped.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// ReadState reverses String. "" is the state before an install.
func ReadState(text string) (s State, err error) {
	if text == "" {
		return s, nil
	}
	var plain []byte
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err == nil {
		plain, err = io.ReadAll(unzipped)
	}
	if err != nil || json.Unmarshal(plain, &s) != nil {
		return s, problem.New("the rendered chart in state cannot be read", "Restore the state from a backup, or remove the resource from it and apply, which adopts the objects.")
	}
	return s, change.CheckFormat(s.Format)
}

// Step is the way from one state to the next.
type Step struct {
	State
	// Before and After are the events whose hooks run, or "" if nothing is released.
	Before, After Event
}

func (s *State) madeFrom(r Release) bool {
	return s != nil && s.Values == r.Values.Digest() && (s.Chart == r.Chart.Digest || s.Chart == r.Chart.Name+" "+r.Chart.Version)
}

// Next renders the release that follows s. With the same chart and values, generated
// fields keep their values. It returns nil if render does.
func (s State) Next(r Release, render func(Release) (*Rendered, error)) (*Step, error) {
	next := func(revision int) (*Step, error) {
		r.Revision = revision
		rendered, err := render(r)
		if rendered == nil || err != nil {
			return nil, err
		}
		for _, earlier := range []*State{&s, s.Failed} {
			if earlier.madeFrom(r) {
				rendered.keepGenerated(earlier.Documents)
				if rendered.generates { // they may quote a password
					rendered.Notes = earlier.Notes
				}
			}
		}
		return &Step{State: State{Documents: rendered.Documents, Notes: rendered.Notes, Revision: revision, Chart: r.Chart.Digest, Values: r.Values.Digest()}}, nil
	}
	if s.Revision > 0 && s.madeFrom(r) && !s.HalfDone {
		// As after a move, or a change of mirror: nothing is new, unless the objects differ.
		if step, err := next(s.Revision); step == nil || same(Objects(step.Documents, false), Objects(s.Documents, false)) {
			return step, err
		}
	}
	step, err := next(s.Revision + 1)
	switch {
	case step == nil:
	case s.Revision == 0:
		step.Before, step.After = PreInstall, PostInstall
	case s.HalfDone || !same(step.Documents, s.Documents):
		step.Before, step.After = PreUpgrade, PostUpgrade
	default:
		step.Revision = s.Revision
	}
	return step, err
}

// Objects returns the documents that are no hooks, with or without those of crds/.
func Objects(documents []Document, crds bool) []Document {
	return slices.DeleteFunc(slices.Clone(documents), func(d Document) bool { return d.IsHook() || d.CRD && !crds })
}

func same(a, b []Document) bool {
	equal := 0
	for d, twin := range pairs(a, b) {
		if manifest.Equal(d.Object, twin.Object) {
			equal++
		}
	}
	return equal == len(a) && equal == len(b)
}
