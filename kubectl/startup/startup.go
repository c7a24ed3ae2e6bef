// Package startup shortens the start of the provider's process, of which Terraform
// makes three to five a run. It is imported for its effects. Because it imports only
// the standard library, Go initializes it before Helm, CEL and Kubernetes.
package startup

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. The collector counts it as live,
// and so lets that much more garbage gather: a small run needs no collection at all.
var ballast []byte //nolint:unused // Its size is its use.

func init() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 24<<20)
	}
	// Without a limit, the largest input would peak at twice what it needs.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(1 << 30)
	}
	// The plugin handshake makes a P-521 key, and most of the time for the first one
	// goes into a table. Another core can build that meanwhile.
	if os.Getenv("PLUGIN_CLIENT_CERT") != "" {
		go func() { _, _ = ecdsa.GenerateKey(elliptic.P521(), rand.Reader) }()
	}
}
