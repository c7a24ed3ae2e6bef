package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// The methods in this file make one request each. Retry repeats them.

type request struct {
	verb    string
	path    string
	query   url.Values
	header  [2]string
	body    []byte
	timeout time.Duration
}

func (r request) on(client *rest.RESTClient) *rest.Request {
	built := client.Verb(r.verb).AbsPath(r.path).MaxRetries(0)
	for name := range r.query {
		if value := r.query.Get(name); value != "" {
			built.Param(name, value)
		}
	}
	if r.header[0] != "" {
		built.SetHeader(r.header[0], r.header[1])
	}
	if r.body != nil {
		built.Body(r.body)
	}
	return built
}

// do sends a request and decodes its reply.
func (c *Client) do(ctx context.Context, r request, reply any) error {
	if r.timeout == 0 {
		r.timeout = requestTimeout
	}
	body, err := send(ctx, c, r.timeout, func(ctx context.Context, client *rest.RESTClient) ([]byte, error) {
		result := r.on(client).Do(ctx)
		body, _ := result.Raw()
		return body, result.Error()
	})
	if err == nil && utiljson.Unmarshal(body, reply) != nil {
		return fmt.Errorf("the reply to %s %s is not Kubernetes JSON: check that the provider points at an API server", r.verb, r.path)
	}
	return err
}

// object sends a request about one object.
func (c *Client) object(ctx context.Context, t Target, r request) (manifest.Object, error) {
	var reply map[string]any
	err := c.do(about(ctx, t.Ref), r, &reply)
	return reply, c.checkServed(t, err)
}

// isAbsent reports whether the server says that the object does not exist. A
// bare 404 may mean only that its API version is not served.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) && Status(err).Details.Name != "" && !apierrors.IsUnexpectedServerError(err)
}

// Get returns an object, or nil if it is proven absent.
func (c *Client) Get(ctx context.Context, t Target) (manifest.Object, error) {
	object, err := c.object(ctx, t, request{verb: "GET", path: t.path()})
	if isAbsent(err) {
		return nil, nil
	}
	return object, err
}

// Write holds the options of a create or patch.
type Write struct {
	Manager    string
	Validation string // Ignore, Warn or Strict
	DryRun     bool
	Force      bool
}

func (c *Client) write(ctx context.Context, t Target, w Write, r request) (manifest.Object, error) {
	r.query = url.Values{"fieldManager": {w.Manager}, "fieldValidation": {w.Validation}}
	if w.Force {
		r.query.Set("force", "true")
	}
	if w.DryRun {
		r.query.Set("dryRun", metav1.DryRunAll)
	} else {
		defer c.wrote(t)
	}
	return c.object(ctx, t, r)
}

// Create posts a new object.
func (c *Client) Create(ctx context.Context, t Target, object manifest.Object, w Write) (manifest.Object, error) {
	return c.write(ctx, t, w, request{verb: "POST", path: t.collection(), header: [2]string{"Content-Type", "application/json"}, body: manifest.JSON(object)})
}

// Patch changes an object, or with server-side apply creates it.
func (c *Client) Patch(ctx context.Context, t Target, kind types.PatchType, patch []byte, w Write) (manifest.Object, error) {
	return c.write(ctx, t, w, request{verb: "PATCH", path: t.path(), header: [2]string{"Content-Type", string(kind)}, body: patch})
}

// Delete deletes the object with the given UID and resourceVersion. It returns the
// object if the server still holds it, and nil if it is gone.
func (c *Client) Delete(ctx context.Context, t Target, uid, version, propagation string) (manifest.Object, error) {
	defer c.wrote(t)
	options := metav1.DeleteOptions{PropagationPolicy: (*metav1.DeletionPropagation)(&propagation)}
	if options.Preconditions = metav1.NewUIDPreconditions(uid); version != "" {
		options.Preconditions.ResourceVersion = &version
	}
	reply, err := c.object(ctx, t, request{verb: "DELETE", path: t.path(), header: [2]string{"Content-Type", "application/json"}, body: manifest.JSON(options)})
	if isAbsent(err) || err == nil && !reply.Terminating() {
		return nil, nil
	}
	return reply, err
}

// Query selects from a collection. If the target has a name, only that object matches.
type Query struct {
	Labels, Fields  string
	Limit           int
	Continue        string
	ResourceVersion string
	MetadataOnly    bool
}

func (q Query) request(t Target) request {
	if t.Name != "" {
		q.Fields = fields.OneTermEqualSelector("metadata.name", t.Name).String()
	}
	r := request{verb: "GET", path: t.collection(), query: url.Values{
		"labelSelector": {q.Labels}, "fieldSelector": {q.Fields}, "continue": {q.Continue}, "resourceVersion": {q.ResourceVersion},
	}}
	if q.Limit > 0 {
		r.query.Set("limit", strconv.Itoa(q.Limit))
	}
	if q.MetadataOnly {
		r.header = [2]string{"Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"}
	}
	return r
}

// Page is one reply to a list request.
type Page struct {
	Items           []manifest.Object
	ResourceVersion string
	Continue        string
}

// List returns one page of a collection.
func (c *Client) List(ctx context.Context, t Target, q Query) (Page, error) {
	var reply map[string]any
	err := c.checkServed(t, c.do(ctx, q.request(t), &reply))
	list := manifest.Object(reply)
	page := Page{list.Maps("items"), list.ResourceVersion(), list.Str("metadata", "continue")}
	for _, item := range page.Items {
		item["apiVersion"], item["kind"] = t.APIVersion, t.Kind // built-in lists leave them off
	}
	return page, err
}

// Watch calls handle for each change, until that returns true, the stream ends
// (both give nil), or it fails.
func (c *Client) Watch(ctx context.Context, t Target, q Query, handle func(object manifest.Object, deleted bool) bool) error {
	r := q.request(t)
	r.query.Set("watch", "true")
	stream, err := send(ctx, c, 0, func(ctx context.Context, client *rest.RESTClient) (io.ReadCloser, error) {
		return r.on(client).Stream(ctx)
	})
	if err != nil {
		return c.checkServed(t, err)
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		var object map[string]any
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || utiljson.Unmarshal(event.Object, &object) != nil {
			return classified{errors.New("the watch broke off"), passing}
		}
		if event.Type == watch.Error {
			return classified{fmt.Errorf("the watch ended: %s", object["message"]), passing}
		}
		if event.Type != watch.Bookmark && handle(object, event.Type == watch.Deleted) {
			return nil
		}
	}
}

// Version returns the API server's version, retrying passing failures.
func (c *Client) Version(ctx context.Context) (info version.Info, err error) {
	err = c.Retry(ctx, func() error { return c.do(ctx, request{verb: "GET", path: "/version"}, &info) })
	return info, err
}
