package kubectl

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	maxMessage  = 1700 // with Terraform's frame around it, under 2,000
	maxSummary  = 900
	maxWarnings = 25
)

// sdkDiagnostics is the one way by which text reaches the user: redacted, and cut
// to size. An error's first line is its summary. None points at an attribute,
// since Terraform would print that attribute's source, secrets and all.
func sdkDiagnostics(ctx context.Context, err error) diag.Diagnostics {
	var all diag.Diagnostics
	add := func(severity diag.Severity, summary, detail string) {
		summary = diagnostics.Shorten(ctx, summary, maxSummary)
		all = append(all, diag.Diagnostic{Severity: severity, Summary: summary, Detail: diagnostics.Shorten(ctx, detail, maxMessage-len(summary))})
	}
	warnings := diagnostics.Warnings(ctx)
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		add(diag.Warning, warning.Summary, warning.Detail)
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		add(diag.Warning, fmt.Sprintf("%d more warnings are not shown", more), "")
	}
	if err != nil {
		summary, detail, _ := strings.Cut(diagnostics.Redact(ctx, problem.Text(err)), "\n")
		add(diag.Error, summary, detail)
	}
	return all
}

func protocolDiagnostics(ctx context.Context, err error) []*tfprotov5.Diagnostic {
	var all []*tfprotov5.Diagnostic
	for _, d := range sdkDiagnostics(ctx, err) {
		severity := tfprotov5.DiagnosticSeverityWarning
		if d.Severity == diag.Error {
			severity = tfprotov5.DiagnosticSeverityError
		}
		all = append(all, &tfprotov5.Diagnostic{Severity: severity, Summary: d.Summary, Detail: d.Detail})
	}
	return all
}

// operation adapts a create, read, update or delete to the SDK.
func operation(run func(context.Context, *providerMeta, *schema.ResourceData) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		ctx = diagnostics.Start(ctx)
		return sdkDiagnostics(ctx, run(ctx, meta.(*providerMeta), d))
	}
}

// about puts the object's name in front of an error, if there is one.
func about(subject any, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", subject, err)
}

type attributes map[string]any

func (a attributes) store(d *schema.ResourceData) error {
	var err error
	for name, value := range a {
		err = errors.Join(err, d.Set(name, value))
	}
	return err
}
