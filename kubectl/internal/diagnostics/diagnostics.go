// Package diagnostics carries, in a context, what one Terraform operation has to tell
// the user and the secrets that it must not.
package diagnostics

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Warning is something that the user should know although nothing failed.
type Warning struct{ Summary, Detail string }

type collector struct {
	mu       sync.Mutex
	warnings []Warning
	seen     map[Warning]bool
	secrets  manifest.Secrets
	hidden   []hidden // not yet in secrets: most operations never say anything
}

type hidden struct {
	mask   manifest.Mask
	object manifest.Object
}

type contextKey struct{}

// Start returns a context that collects warnings and secrets.
func Start(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, &collector{})
}

// with runs use on the context's collector, if it has one.
func with(ctx context.Context, use func(*collector)) {
	if c, ok := ctx.Value(contextKey{}).(*collector); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		use(c)
	}
}

// Warn records a warning, once.
func Warn(ctx context.Context, summary, format string, args ...any) {
	warning := Warning{summary, fmt.Sprintf(format, args...)}
	with(ctx, func(c *collector) {
		if c.seen == nil {
			c.seen = map[Warning]bool{}
		}
		if !c.seen[warning] {
			c.seen[warning], c.warnings = true, append(c.warnings, warning)
		}
	})
}

// Warnings returns the warnings so far, not yet redacted.
func Warnings(ctx context.Context) (warnings []Warning) {
	with(ctx, func(c *collector) { warnings = slices.Clone(c.warnings) })
	return warnings
}

// Hide keeps the values that mask hides in objects out of all later text.
func Hide(ctx context.Context, mask manifest.Mask, objects ...manifest.Object) {
	for _, object := range objects {
		if object != nil && mask.Hides(object) {
			with(ctx, func(c *collector) { c.hidden = append(c.hidden, hidden{mask, object}) })
		}
	}
}

// Redact removes the hidden values from text.
func Redact(ctx context.Context, text string) string {
	with(ctx, func(c *collector) {
		if c.secrets == nil {
			c.secrets = manifest.Secrets{}
		}
		for _, h := range c.hidden {
			c.secrets.Add(h.mask, h.object)
		}
		c.hidden = nil
		text = c.secrets.Redact(text)
	})
	return text
}

// Log writes a redacted line to Terraform's log.
func Log(ctx context.Context, format string, args ...any) {
	log.Print("[INFO] ", Redact(ctx, fmt.Sprintf(format, args...)))
}

// Shorten redacts text before cutting it, since half a secret would not be found.
func Shorten(ctx context.Context, text string, limit int) string {
	return manifest.Shorten(Redact(ctx, text), limit)
}
