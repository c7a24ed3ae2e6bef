package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

type transport func(*http.Request) (int, string, error)

func (serve transport) RoundTrip(r *http.Request) (*http.Response, error) {
	code, body, err := serve(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body)), Header: http.Header{"Content-Type": {"application/json"}}}, nil
}

// inMemory returns a client whose requests never leave the process, so that a
// test can run on synctest's fake clock.
func inMemory(t *testing.T, arguments string, serve transport) *Client {
	settings, err := Resolve(Arguments{Text: pairs(arguments + " load_config_file=false host=http://127.0.0.1/" + t.Name())}, func(string) string { return "" })
	client := New(settings)
	conn, connectErr := client.connect()
	if err = errors.Join(err, connectErr); err != nil {
		t.Fatal(err)
	}
	conn.rest.Client = &http.Client{Transport: serve}
	return client
}

var configMap = Target{manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "a", Name: "b"}, "configmaps"}

func TestHowLongFailuresAreRetried(t *testing.T) {
	for _, c := range []struct {
		code    int
		details string
		seconds [3]int // with apply_retry_count 0, 1 and 4
	}{
		{429, "", [3]int{0, 60, 150}},
		{500, `"message":"failed calling webhook"`, [3]int{0, 60, 150}},
		{409, "", [3]int{0, 60, 150}},
		{0, "", [3]int{0, 60, 150}},
		{404, `"details":{"kind":"namespaces","name":"a"}`, [3]int{0, 30, 120}},
		{404, "", [3]int{0, 30, 120}},
		{401, "", [3]int{0, 0, 150}},
		{403, "", [3]int{0, 0, 150}},
		{422, "", [3]int{}},
		{500, `"message":"failed to create typed patch object"`, [3]int{}},
		{409, `"details":{"causes":[{"reason":"FieldManagerConflict"}]}`, [3]int{}},
	} {
		for i, count := range []int{0, 1, 4} {
			synctest.Test(t, func(t *testing.T) {
				start, tries := time.Now(), 0
				client := inMemory(t, fmt.Sprint("apply_retry_count=", count), func(*http.Request) (int, string, error) {
					if tries++; c.code == 0 {
						return 0, "", errors.New("connection refused")
					}
					return c.code, fmt.Sprintf(`{%s"kind":"Status","apiVersion":"v1","status":"Failure","code":%d}`, strings.TrimPrefix(c.details+",", ","), c.code), nil
				})
				err := client.Retry(t.Context(), func() error {
					_, err := client.Create(t.Context(), configMap, manifest.Object{}, Write{})
					return err
				})
				once := c.seconds[i] == 0 && (c.code != 401 || count == 0) // a 401 may be cured by a new token
				if seconds := int(time.Since(start).Seconds()); err == nil || seconds != c.seconds[i] || once != (tries == 1) || tries > 10+seconds/4 {
					t.Errorf("%d %s with a count of %d: %d tries in %d s, %v", c.code, c.details, count, tries, seconds, err)
				}
			})
		}
	}
}

func TestResourcesShareTheMinuteThatAClusterIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		client := inMemory(t, "", func(*http.Request) (int, string, error) { return 0, "", errors.New("connection refused") })
		for range 10 {
			if _, _, err := client.Find(t.Context(), configMap.Ref); err == nil {
				t.Fatal("no error")
			}
		}
		if time.Since(start) != time.Minute {
			t.Errorf("they took %v", time.Since(start))
		}
	})
}

func TestOneBucketLimitsEveryRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		client := inMemory(t, "qps=2 burst=10", func(*http.Request) (int, string, error) { return 200, "{}", nil })
		var group sync.WaitGroup
		for range 10 {
			group.Go(func() { _, _ = client.Get(t.Context(), configMap) })
			group.Go(func() { _, _ = client.Version(t.Context()) })
			group.Go(func() {
				_ = client.Watch(t.Context(), configMap, Query{}, func(manifest.Object, bool) bool { return true })
			})
		}
		group.Wait()
		if time.Since(start) != 10*time.Second {
			t.Errorf("30 requests took %v", time.Since(start))
		}
	})
}

func TestAHungRequestEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		client := inMemory(t, "", func(*http.Request) (int, string, error) {
			<-release // as a credential plugin does, whatever the context says
			return 200, "{}", nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := client.Get(ctx, configMap); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestNamesStayTextInURLs(t *testing.T) {
	var urls []string
	client := inMemory(t, "", func(r *http.Request) (int, string, error) {
		urls = append(urls, strings.TrimPrefix(r.URL.RequestURI(), "/"+t.Name()))
		return 403, "", nil
	})
	odd := configMap
	odd.Name = "a?b=c#d,e"
	_, err := client.Get(t.Context(), odd)
	_, _ = client.List(t.Context(), odd, Query{})
	want := `/api/v1/namespaces/a/configmaps/a%3Fb=c%23d,e /api/v1/namespaces/a/configmaps?fieldSelector=metadata.name%3Da%3Fb%5C%3Dc%23d%5C%2Ce`
	if got := strings.Join(urls, " "); got != want || !apierrors.IsForbidden(err) {
		t.Errorf("%s, %v", got, err)
	}
}

func TestAKindResolvesToTheResourceThatCanBeRead(t *testing.T) {
	client := inMemory(t, "", func(*http.Request) (int, string, error) {
		return 200, `{"resources":[{"name":"processedtemplates","kind":"Template","verbs":["create"]},
			{"name":"templates/status","kind":"Template","verbs":["get"]},{"name":"templates","kind":"Template","verbs":["create","get"]}]}`, nil
	})
	if target, err := client.Resolve(t.Context(), manifest.Ref{APIVersion: "example.com/v1", Kind: "Template"}); target.Resource != "templates" {
		t.Errorf("%q, %v", target.Resource, err)
	}
}

func TestCRDCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crdCaches.Clear()
		lists := 0
		serve := func(r *http.Request) (int, string, error) {
			switch {
			case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/customresourcedefinitions"):
				lists++
				time.Sleep(time.Second)
				return 200, `{"items":[{"metadata":{"name":"cacti.example.com"}}]}`, nil
			case strings.HasSuffix(r.URL.Path, "/cacti.example.com"):
				return 200, `{"spec":{"names":{"kind":"Cactus"}}}`, nil
			}
			return 404, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":404,"details":{"name":"x"}}`, nil
		}
		ctx, crd := t.Context(), crdTarget("cacti.example.com")
		client, twin := inMemory(t, "", serve), inMemory(t, "", serve)
		lookUp := func(c *Client) {
			if found, err := c.definition(ctx, manifest.Ref{APIVersion: "example.com/v1", Kind: "Cactus"}); found == nil {
				t.Error("not found", err)
			}
		}
		for i, write := range []func(){
			func() {},
			func() { _, _ = client.Create(ctx, crd, manifest.Object{}, Write{}) },
			func() { _, _ = client.Patch(ctx, crd, types.MergePatchType, []byte("{}"), Write{}) },
			func() { _, _ = twin.Delete(ctx, crd, "", "", "Background") },
		} {
			write()
			var group sync.WaitGroup
			for range 5 {
				group.Go(func() { lookUp(client) })
				group.Go(func() { lookUp(twin) })
			}
			if group.Wait(); lists != i+1 {
				t.Fatalf("%d lists after %d writes", lists, i)
			}
		}
		// A list that began before a write is not kept.
		client.wrote(crd)
		time.AfterFunc(time.Second/2, func() { client.wrote(crd) })
		lookUp(client)
		if lookUp(client); lists != 6 {
			t.Errorf("%d lists", lists)
		}
	})
}
