package sdkx

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	maxMessage  = 1700 // with Terraform's frame around it, under 2,000
	maxSummary  = 900
	maxWarnings = 25
)

// Diagnostics is the one way by which text reaches the user: redacted, and cut to
// size. None points at an attribute, since Terraform would print that attribute's
// source, secrets and all.
func Diagnostics(ctx context.Context, err error) diag.Diagnostics {
	var all diag.Diagnostics
	add := func(severity diag.Severity, summary, details, advice string) {
		summary, advice = diagnostics.Shorten(ctx, summary, maxSummary), diagnostics.Shorten(ctx, advice, maxSummary/2)
		details = diagnostics.Shorten(ctx, details, maxMessage-len(summary)-len(advice))
		all = append(all, diag.Diagnostic{Severity: severity, Summary: summary, Detail: strings.TrimSpace(details + "\n" + advice)})
	}
	warnings := diagnostics.Warnings(ctx)
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		add(diag.Warning, warning.Summary, warning.Detail, "")
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		add(diag.Warning, fmt.Sprintf("%d more warnings are not shown", more), "", "")
	}
	for _, failure := range problem.Split(err) {
		whole := problem.Of(failure)
		add(diag.Error, whole.Summary, strings.Join(whole.Details, "\n"), whole.Advice)
	}
	return all
}

// ProtocolDiagnostics is Diagnostics for a response that the SDK does not build.
func ProtocolDiagnostics(ctx context.Context, err error) []*tfprotov5.Diagnostic {
	var all []*tfprotov5.Diagnostic
	for _, d := range Diagnostics(ctx, err) {
		severity := tfprotov5.DiagnosticSeverityWarning
		if d.Severity == diag.Error {
			severity = tfprotov5.DiagnosticSeverityError
		}
		all = append(all, &tfprotov5.Diagnostic{Severity: severity, Summary: d.Summary, Detail: d.Detail})
	}
	return all
}
