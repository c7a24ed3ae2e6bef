package testcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"k8s.io/client-go/rest"
)

// auditPolicy logs a request before it is handled, so a count is never behind.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules: [{level: Metadata, userGroups: [counted]}]
`

// APIServer is one kube-apiserver on the cluster's etcd.
type APIServer struct {
	URL string

	cluster *Cluster
	port    string
	process *process

	mu       sync.Mutex
	logRead  int64
	requests map[string][]Request
}

// StartAPIServer adds an API server, which a test may kill without harming others.
func (c *Cluster) StartAPIServer(ctx context.Context) (*APIServer, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &APIServer{URL: "https://127.0.0.1:" + port, cluster: c, port: port, requests: map[string][]Request{}}
	return s, s.Restart(ctx)
}

// Kill ends the server with no warning to its clients.
func (s *APIServer) Kill() {
	if s.process != nil {
		s.process.kill()
	}
}

func (s *APIServer) auditLog() string { return s.cluster.path("audit-" + s.port + ".log") }

// Restart starts a killed server on the same address, and waits until it is ready.
func (s *APIServer) Restart(ctx context.Context) (err error) {
	c := s.cluster
	s.process, err = startProcess(c.Dir, "kube-apiserver",
		"--etcd-servers="+c.etcd, "--secure-port="+s.port, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		// With the usual range, the server would dial private addresses for webhooks and APIServices.
		"--service-cluster-ip-range=127.77.0.0/16",
		"--tls-cert-file="+c.path("server.crt"), "--tls-private-key-file="+c.path("server.key"), "--cert-dir="+c.Dir,
		"--token-auth-file="+c.path("tokens.csv"), "--authorization-mode=RBAC", "--allow-privileged",
		"--service-account-issuer=https://localhost", "--service-account-key-file="+c.path("accounts.key"), "--service-account-signing-key-file="+c.path("accounts.key"),
		"--disable-admission-plugins=TaintNodesByCondition",
		"--audit-policy-file="+c.path("audit.yaml"), "--audit-log-path="+s.auditLog(), "--audit-log-maxsize=100000")
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(c.adminConfig(s.URL))
	if err != nil {
		return err
	}
	return s.process.await(ctx, func() error {
		response, err := client.Get(s.URL + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz: %s", response.Status)
		}
		return nil
	})
}

// Request is one line of the audit log.
type Request struct {
	Verb string `json:"verb"`
	URI  string `json:"requestURI"`
}

// TakeRequests returns what a user has asked for since the last call.
func (s *APIServer) TakeRequests(user User) ([]Request, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log, err := os.Open(s.auditLog())
	if err != nil {
		return nil, err
	}
	defer log.Close()
	text, err := io.ReadAll(io.NewSectionReader(log, s.logRead, 1<<40))
	if err != nil {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	s.logRead += int64(len(text))
	for line := range bytes.Lines(text) {
		var event struct {
			Request
			User struct{ Username string }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		s.requests[event.User.Username] = append(s.requests[event.User.Username], event.Request)
	}
	defer delete(s.requests, user.Name)
	return s.requests[user.Name], nil
}
