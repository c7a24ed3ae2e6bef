package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// class says what a failure promises for another try.
type class int

const (
	permanent   class = iota
	passing           // the server is busy, restarting or in a race
	unreachable       // as passing, but shared by all requests
	missing           // a kind or namespace that another resource may be creating
	denied            // credentials or permissions that a new cluster may lack yet
)

// classified is an error whose class is known where it is made.
type classified struct {
	error
	class class
}

func (e classified) Unwrap() error { return e.error }

// Missing marks err as the absence of something that this run may be creating.
func Missing(err error) error { return classified{err, missing} }

// Final marks err as not worth another try, whatever it wraps.
func Final(err error) error { return classified{err, permanent} }

// IsMissing reports whether err is about an absent kind or namespace.
func IsMissing(err error) bool { return classify(err) == missing }

// IsPassing reports whether err may clear with no help from the user.
func IsPassing(err error) bool {
	class := classify(err)
	return class == passing || class == unreachable || class == missing
}

// MayHaveLanded reports whether a write that failed may have been made all the same.
func MayHaveLanded(err error) bool {
	code := Status(err).Code
	class := classify(err)
	return class == unreachable || code >= http.StatusInternalServerError && class == passing && !IsWebhookDown(err)
}

// IsWebhookDown reports whether the server could not reach an admission webhook.
func IsWebhookDown(err error) bool {
	return strings.Contains(Status(err).Message, "failed calling webhook")
}

// IsDenied reports whether err is about credentials or permissions.
func IsDenied(err error) bool { return classify(err) == denied }

// Status returns the server's own account of a failure, if there is one.
func Status(err error) metav1.Status {
	status := metav1.Status{}
	if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = statusErr.Status()
	}
	if status.Details == nil {
		status.Details = &metav1.StatusDetails{}
	}
	return status
}

// invalidAs500 starts the messages of bad input that the server reports as its own fault.
var invalidAs500 = []string{"failed to create typed patch object", "failed to create manager for existing fields", "failed to convert new object",
	"failed to convert to unversioned", "unable to convert unstructured object", "etcdserver: request is too large", "rpc error: code = ResourceExhausted"}

func classify(err error) class {
	if known, ok := errors.AsType[classified](err); ok {
		return known.class
	}
	status := Status(err)
	says := func(text string) bool { return strings.Contains(status.Message, text) }
	switch code := status.Code; {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict), slices.ContainsFunc(invalidAs500, says):
		return permanent
	case code == http.StatusNotFound && status.Details.Kind == "namespaces",
		apierrors.HasStatusCause(err, "NamespaceTerminating"),
		says("while custom resource definition is terminating"),
		code == http.StatusForbidden && says("error looking up service account"):
		return missing
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return denied
	case code == http.StatusNotFound, // deleted between our read and our write
		code == http.StatusConflict, code == http.StatusGone, code == http.StatusRequestTimeout,
		code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		return passing
	}
	return permanent
}

// failure says which settings chose the cluster that an error is about.
func (conn *connection) failure(cause error, advice string) error {
	return &problem.Problem{Cause: cause, Details: []string{"The cluster is " + conn.origin + "."}, Advice: advice}
}

// newConnectionError explains a request that got no answer.
func newConnectionError(conn *connection, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	plugin := conn.config.ExecProvider
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case plugin != nil && strings.HasPrefix(err.Error(), "getting credentials"):
		// After the first line come client-go's install hints, or the plugin's own output.
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "getting credentials: "), "\n")
		if strings.HasPrefix(cause, "decoding stdout") {
			cause = "its output is not an ExecCredential of " + plugin.APIVersion
		} else if strings.Contains(cause, "failed with exit code") {
			cause += conn.pluginOutput()
		}
		return classified{conn.failure(fmt.Errorf("the credential plugin %q failed: %s", plugin.Command, cause), "Run the plugin by hand to check it."), denied}
	case untrusted:
		return classified{conn.failure(fmt.Errorf("the server's certificate is not trusted (%w)", err), "Check cluster_ca_certificate and tls_server_name."), denied}
	case plugin != nil && errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer in time, from the server or from the credential plugin %q", plugin.Command)
	}
	return classified{conn.failure(fmt.Errorf("cannot reach the cluster: %w", err), "Check that it is up, and that it is the one you mean."), unreachable}
}

// pluginOutput runs a failed credential plugin once more for its error output,
// which client-go sends where no user of Terraform sees it.
func pluginOutput(plugin *api.ExecConfig) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, plugin.Command, plugin.Args...)
	command.WaitDelay = time.Second
	command.Env = append(os.Environ(), fmt.Sprintf(`KUBERNETES_EXEC_INFO={"kind":"ExecCredential","apiVersion":%q,"spec":{"interactive":false}}`, plugin.APIVersion))
	given := map[string]any{}
	for _, variable := range plugin.Env {
		command.Env, given[variable.Name] = append(command.Env, variable.Name+"="+variable.Value), variable.Value
	}
	var stderr strings.Builder
	command.Stderr = &stderr
	if command.Run() == nil || stderr.Len() == 0 {
		return ""
	}
	secrets := manifest.Secrets{}
	secrets.Add(manifest.Mask{manifest.Keys("env")}, manifest.Object{"env": given})
	return ". It said: " + manifest.Shorten(secrets.Redact(strings.TrimSpace(stderr.String())), 600)
}
