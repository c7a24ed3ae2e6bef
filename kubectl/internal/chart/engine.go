package chart

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// pass is one run of Helm's engine. The zero value is what a plan shows.
type pass struct {
	dice      dice
	disguised []any    // sensitive values to alter
	moreAPIs  []string // beyond those of the cluster and of crds/
	everyAPI  bool
}

// run does what Helm's install action does before it sends anything. It returns
// when ctx ends, although a template cannot be stopped.
func (p pass) run(ctx context.Context, r Release, v *view) (*Rendered, error) {
	keepValuesOutOfLog()
	var rendered *Rendered
	done := make(chan error, 1)
	go func() {
		err := errors.New("Helm's library cannot process it: check it with `helm lint`")
		defer func() {
			_ = recover() // its text may quote a value
			done <- err
		}()
		rendered, err = p.render(ctx, r, v)
	}()
	select {
	case err := <-done:
		return rendered, err
	case <-ctx.Done():
		return nil, fmt.Errorf("its templates were still running: %w", context.Cause(ctx))
	}
}

func (p pass) render(ctx context.Context, r Release, v *view) (*Rendered, error) {
	chart, err := r.Chart.Open()
	if err != nil {
		return nil, err
	}
	if err := checkKubeVersion(chart, v.capabilities.KubeVersion.Version); err != nil {
		return nil, err
	}
	values, err := r.Values.disguising(p.disguised)
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, inOneLine(err, "Check the values of its subcharts.")
	}
	out, apis := &Rendered{}, slices.Clone(p.moreAPIs)
	if !r.SkipCRDs {
		if out.Documents, err = crdsOf(chart); err != nil {
			return nil, err
		}
		// Helm installs these before it asks what the cluster serves.
		for _, crd := range out.Documents {
			apis = append(apis, apisOf(crd.Object)...)
		}
	}
	capabilities := v.with(apis)
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: r.Revision, IsInstall: r.Revision == 1, IsUpgrade: r.Revision > 1}
	top, err := valuesutil.ToRenderValuesWithSchemaValidation(chart, values, options, capabilities, p.disguised != nil)
	if err != nil {
		return nil, inOneLine(err, "Correct the values.")
	}
	if p.everyAPI {
		top["Capabilities"] = map[string]any{"APIVersions": everyAPI(capabilities.APIVersions), "KubeVersion": &capabilities.KubeVersion, "HelmVersion": capabilities.HelmVersion}
	}
	functions := p.dice.functions(&out.generates)
	functions["lookup"] = v.lookup(ctx, p.disguised == nil)
	files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, chart, top)
	if err != nil {
		return nil, inOneLine(err, "Correct the template, or the values that it reads.")
	}
	out.Notes = files[path.Join(chart.Name(), "templates", "NOTES.txt")]
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		documents, err := parse(name+" as rendered", files[name])
		if err != nil {
			return nil, problem.Advise(err, "`helm template --debug` shows the rendered text.")
		}
		out.Documents = append(out.Documents, documents...)
	}
	return out, out.finish(r)
}

func checkKubeVersion(chart *helm.Chart, actual string) error {
	wanted := chart.Metadata.KubeVersion
	// A vendor's suffix, as in v1.34.1-eks-1, does not make a pre-release.
	if plain, err := common.ParseKubeVersion(actual); wanted == "" || err == nil && chartutil.IsCompatibleRange(wanted, plain.String()) {
		return nil
	}
	return problem.New(fmt.Sprintf("it needs Kubernetes %s, and the cluster is %s", wanted, actual), "Choose another version of the chart.")
}

// crdsOf reads the crds/ folders. Two subcharts may bring the same file.
func crdsOf(chart *helm.Chart) (all []Document, err error) {
	files, seen := chart.CRDObjects(), map[string]bool{}
	slices.SortFunc(files, func(a, b helm.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for _, file := range files {
		stream, err := manifest.Parse(file.Filename, string(file.File.Data))
		if err != nil {
			return nil, err
		}
		for _, document := range stream.Documents {
			if key := document.Object.Key(); !seen[key] {
				seen[key], all = true, append(all, Document{Object: document.Object, Source: file.Filename, CRD: true})
			}
		}
	}
	return all, nil
}

// parse cuts text where Helm does, which is also at a "---" that a template has
// joined to the next line.
func parse(source, text string) (all []Document, err error) {
	parts, offset := releaseutil.SplitManifests(text), 0
	names := slices.Collect(maps.Keys(parts))
	sort.Sort(releaseutil.BySplitManifestsOrder(names))
	for _, name := range names {
		offset += strings.Index(text[offset:], parts[name])
		stream, err := manifest.Parse(source, parts[name]+"\n")
		if err != nil {
			// Again, to count lines from the top of the file.
			_, err = manifest.Parse(source, strings.Repeat("\n", strings.Count(text[:offset], "\n"))+parts[name]+"\n")
			return nil, err
		}
		offset += len(parts[name])
		for _, document := range stream.Documents {
			all = append(all, Document{Object: document.Object, Source: source})
		}
	}
	return all, nil
}

// inOneLine takes apart an error of Helm's. Its lines stay whole, or a secret
// in one would not be found.
func inOneLine(err error, advice string) error {
	var lines []string
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) <= 3 {
		return problem.New(strings.Join(lines, " "), advice)
	}
	return &problem.Problem{Summary: lines[0], Details: lines[1:], Advice: advice}
}

// keepValuesOutOfLog is for the warnings of Helm's merge, which quote the value
// that loses and go to the standard logger, and so to Terraform's log.
var keepValuesOutOfLog = sync.OnceFunc(func() { log.SetOutput(withoutValues{log.Writer()}) })

type withoutValues struct{ io.Writer }

var quotedValue = regexp.MustCompile(`(?s)(cannot overwrite table with non table for .*?|Ignoring non-table value) \(.*\)`)

func (w withoutValues) Write(line []byte) (int, error) {
	_, err := w.Writer.Write(quotedValue.ReplaceAll(line, []byte("$1")))
	return len(line), err
}
