package testcluster

import (
	"crypto/tls"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// Serve runs a handler on loopback, with a certificate that the cluster's CA signs.
func (c *Cluster) Serve(handler http.Handler) (*httptest.Server, error) {
	certificate, err := tls.X509KeyPair([]byte(c.CA), []byte(c.key))
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return server, nil
}

// Interceptor sees each request on its way to the API server, which is next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Proxy stands between a client and the API server.
func (c *Cluster) Proxy(intercept Interceptor) (*httptest.Server, error) {
	target, err := url.Parse(c.URL)
	if err != nil {
		return nil, err
	}
	next := httputil.NewSingleHostReverseProxy(target)
	next.FlushInterval, next.ErrorLog = -1, log.New(io.Discard, "", 0)
	if next.Transport, err = rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte(c.CA)}}); err != nil {
		return nil, err
	}
	return c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, next) }))
}

// IsWatch reports whether a request opens a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// Refuse answers with a status code.
func Refuse(code int, retryAfter string) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		http.Error(w, "injected fault", code)
	}
}

// Reset drops the connection before the request reaches the server.
func Reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseReply drops the connection after the server has acted. A watch stalls instead.
func LoseReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if IsWatch(r) {
		_ = http.NewResponseController(w).Flush() // the client may be gone
		<-r.Context().Done()
		return
	}
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Faults fails a share of requests, in every way above, and counts them.
func Faults(seed uint64, share float64, injected *atomic.Int64) Interceptor {
	faults := []Interceptor{
		Refuse(http.StatusTooManyRequests, ""), Refuse(http.StatusTooManyRequests, "1"), Refuse(http.StatusInternalServerError, ""), Reset, LoseReply,
	}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, seed))
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		fail, fault := random.Float64() < share, faults[random.IntN(len(faults))]
		mu.Unlock()
		if !fail {
			next.ServeHTTP(w, r)
			return
		}
		injected.Add(1)
		fault(w, r, next)
	}
}
