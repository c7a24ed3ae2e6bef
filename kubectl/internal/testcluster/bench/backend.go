package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
)

// backend keeps states in memory for Terraform's http backend. Terraform saves to
// any remote backend every 20 s, but to a local file after every resource.
type backend struct {
	server *httptest.Server
	states sync.Map // by path
}

func newBackend() *backend {
	b := &backend{}
	b.server = httptest.NewServer(b)
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		state, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		b.states.Store(r.URL.Path, state)
	} else if state, ok := b.states.Load(r.URL.Path); ok {
		_, _ = w.Write(state.([]byte)) // Terraform reports a reply that is cut short
	} else {
		http.NotFound(w, r)
	}
}

// config returns the block that gives a workspace a state of its own here.
func (b *backend) config(dir string) string {
	return fmt.Sprintf("terraform {\n  backend \"http\" {\n    address = %q\n  }\n}\n", b.server.URL+"/"+filepath.Base(dir))
}
