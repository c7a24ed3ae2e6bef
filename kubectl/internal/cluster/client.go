// Package cluster talks to an API server: it connects on first use, limits the
// request rate, maps kinds to resources and retries passing failures.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/diagnostics"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// requestTimeout bounds one request, a watch's stream excepted. The server's own
// limit is a minute, and webhooks may use most of it.
const requestTimeout = 65 * time.Second

// Client is one provider configuration's access to its cluster.
type Client struct {
	settings Settings
	bucket   *bucket
	flights  singleflight.Group

	mu        sync.Mutex
	conn      *connection
	reached   bool      // some request has been answered
	downSince time.Time // when an unbroken run of failed connections began
	kinds     map[string][]metav1.APIResource
	identity  *Identity
}

type connection struct {
	endpoint
	rest       *rest.RESTClient
	filesStamp string
	failing    bool
	// pluginOutput explains a failure of the credential plugin.
	pluginOutput func() string
}

// New returns a client that has read no file and sent no request yet.
func New(settings Settings) *Client {
	return &Client{
		settings: settings,
		bucket:   newBucket(settings.qps, settings.burst),
		kinds:    map[string][]metav1.APIResource{},
	}
}

// UnknownArgument names a connection argument that is not known yet, or is "".
// While there is one, the client sends nothing.
func (c *Client) UnknownArgument() string { return c.settings.unknown }

func (c *Client) connect() (*connection, error) {
	if name := c.settings.unknown; name != "" {
		return nil, fmt.Errorf("the provider's %s is not known until apply, so no cluster can be reached: add depends_on for the resource that creates the cluster", name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A connection that works is kept, so that `kubectl config use-context` in
	// another window cannot move a run to another cluster.
	if c.conn != nil && (!c.conn.failing || c.conn.filesStamp == c.settings.filesStamp()) {
		return c.conn, nil
	}
	pinned := ""
	if c.reached {
		pinned = c.conn.context
	}
	conn := &connection{filesStamp: c.settings.filesStamp()}
	var err error
	if conn.endpoint, err = c.settings.endpoint(pinned, rest.InClusterConfig); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(conn.config)
	config.QPS = -1 // send takes the token, because client-go lets watches pass
	config.UserAgent, config.WarningHandlerWithContext = c.settings.userAgent, serverWarnings{}
	config.GroupVersion, config.NegotiatedSerializer = &schema.GroupVersion{Version: "v1"}, scheme.Codecs.WithoutConversion()
	if conn.rest, err = rest.RESTClientFor(config); err != nil {
		return nil, fmt.Errorf("the credentials for %s cannot be used: %w. Certificates and keys must be PEM text, not base64", conn.origin, err)
	}
	conn.pluginOutput = sync.OnceValue(func() string { return pluginOutput(config.ExecProvider) })
	c.conn, c.downSince = conn, time.Time{}
	return conn, nil
}

// send is the one way out of the process. It takes a token, and runs request
// within timeout, if that is not 0.
func send[T any](ctx context.Context, c *Client, timeout time.Duration, request func(context.Context, *rest.RESTClient) (T, error)) (T, error) {
	var zero T
	conn, err := c.connect()
	if err != nil {
		return zero, err
	}
	asked := time.Now()
	if !c.bucket.take(ctx) {
		return zero, context.Cause(ctx)
	}
	attempt := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		attempt, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	result, err := abandonable(attempt, func() (T, error) { return request(attempt, conn.rest) })
	if err != nil && ctx.Err() != nil {
		return zero, context.Cause(ctx)
	}
	if apierrors.IsTooManyRequests(err) {
		c.bucket.slowDown(asked)
	}
	return result, c.observe(conn, err)
}

// abandonable returns when ctx ends even if work does not, as a hung credential
// plugin will not.
func abandonable[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

// observe notes whether the server answered, and says which settings were in
// use if it did not.
func (c *Client) observe(conn *connection, err error) error {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	answered = answered || err == nil
	rejected := apierrors.IsUnauthorized(err)
	c.mu.Lock()
	conn.failing, c.reached = !answered || rejected, c.reached || answered && !rejected
	if answered {
		c.downSince = time.Time{}
	} else if c.downSince.IsZero() {
		c.downSince = time.Now()
	}
	c.mu.Unlock()
	switch {
	case rejected:
		return conn.failure(fmt.Errorf("the server rejected the credentials: %w", err), "Renew the credentials, or use exec for ones that expire.")
	case !answered:
		return newConnectionError(conn, err)
	}
	return err
}

// sleep reports whether the whole duration passed.
func sleep(ctx context.Context, duration time.Duration) bool {
	if duration > 0 {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

type subjectKey struct{}

// about names the object to which the server's warnings belong.
func about(ctx context.Context, ref manifest.Ref) context.Context {
	return context.WithValue(ctx, subjectKey{}, ref)
}

type serverWarnings struct{}

func (serverWarnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if ref, ok := ctx.Value(subjectKey{}).(manifest.Ref); ok {
		// Terraform folds warnings that share a summary, which would hide all but one.
		diagnostics.Warn(ctx, fmt.Sprintf("%s: %s", strings.TrimSuffix(ref.String(), "/"), text), "The API server sent this warning.")
	}
}
