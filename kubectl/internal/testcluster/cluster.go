// Package testcluster runs a throwaway control plane on loopback, and the real
// Terraform CLI against it, for the tests, the demo and the benchmark.
package testcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Cluster is etcd, an API server, the controllers, a scheduler and three nodes.
type Cluster struct {
	*APIServer
	// Dir is removed by Stop.
	Dir string
	// CA signs the certificate of every API server and proxy.
	CA string
	// Admin may do everything, and its requests are not counted.
	Admin *dynamic.DynamicClient

	key, secret string
	etcd        string
	users       atomic.Int32
	processes   []*process
	stopKubelet context.CancelFunc
}

// maxUsers is how many users the API server is told of. It reads them only once.
const maxUsers = 1000

// Start returns a cluster that is ready to run pods.
func Start(ctx context.Context) (_ *Cluster, err error) {
	c := &Cluster{secret: rand.Text(), stopKubelet: func() {}}
	if c.Dir, err = os.MkdirTemp("", "kubectl-cluster-"); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{c.writeFiles, c.startEtcd, c.startMainAPIServer, c.startControllers} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, c.Stop())
		}
	}
	return c, nil
}

// Stop ends the cluster's processes and removes its files.
func (c *Cluster) Stop() error {
	c.stopKubelet()
	if c.APIServer != nil {
		c.Kill()
	}
	for _, p := range slices.Backward(c.processes) {
		p.kill()
	}
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) start(name string, args ...string) (*process, error) {
	p, err := startProcess(c.Dir, name, args...)
	if err == nil {
		c.processes = append(c.processes, p)
	}
	return p, err
}

func (c *Cluster) writeFiles(context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return err
	}
	c.CA, c.key = string(certificate), string(key)
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	var tokens strings.Builder
	fmt.Fprintf(&tokens, "%s,admin,admin,system:masters\n", c.secret)
	for i := range maxUsers {
		fmt.Fprintf(&tokens, "%[1]s-root-%[2]d,root-%[2]d,,\"counted,system:masters\"\n%[1]s-user-%[2]d,user-%[2]d,,counted\n", c.secret, i)
	}
	for name, content := range map[string]string{
		"server.crt": c.CA, "server.key": c.key, "accounts.key": string(accountKey), "tokens.csv": tokens.String(), "audit.yaml": auditPolicy,
	} {
		err = errors.Join(err, os.WriteFile(c.path(name), []byte(content), 0o600))
	}
	return err
}

func (c *Cluster) startEtcd(context.Context) error {
	client, clientErr := freePort()
	peer, peerErr := freePort()
	if err := errors.Join(clientErr, peerErr); err != nil {
		return err
	}
	c.etcd, peer = "http://127.0.0.1:"+client, "http://127.0.0.1:"+peer
	_, err := c.start("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--listen-client-urls="+c.etcd, "--advertise-client-urls="+c.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return err
}

func (c *Cluster) startMainAPIServer(ctx context.Context) (err error) {
	if c.APIServer, err = c.StartAPIServer(ctx); err != nil {
		return err
	}
	c.Admin, err = dynamic.NewForConfig(c.adminConfig(c.URL))
	return err
}

func (c *Cluster) adminConfig(url string) *rest.Config {
	return &rest.Config{Host: url, BearerToken: c.secret, QPS: -1, WarningHandler: rest.NoWarnings{}, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(c.CA)}}
}

func (c *Cluster) startControllers(ctx context.Context) error {
	if err := os.WriteFile(c.path("admin.kubeconfig"), []byte(c.Kubeconfig(c.URL, User{Token: c.secret})), 0o600); err != nil {
		return err
	}
	common := []string{"--kubeconfig=" + c.path("admin.kubeconfig"), "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500"}
	// With no kubelet to send heartbeats, nodelifecycle would evict every pod.
	manager, err := c.start("kube-controller-manager", append(common, "--controllers=*,-nodelifecycle", "--root-ca-file="+c.path("server.crt"))...)
	if err != nil {
		return err
	}
	if _, err := c.start("kube-scheduler", common...); err != nil {
		return err
	}
	if c.stopKubelet, err = startKubelet(ctx, c.Admin); err != nil {
		c.stopKubelet = func() {}
		return err
	}
	return manager.await(ctx, func() error {
		_, err := c.Admin.Resource(core("serviceaccounts")).Namespace("default").Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// User is somebody whose requests are counted.
type User struct{ Name, Token string }

// NewUser returns a user of its own, who may do everything or, until given a role, nothing.
func (c *Cluster) NewUser(privileged bool) User {
	name := fmt.Sprintf("user-%d", c.users.Add(1))
	if privileged {
		name = strings.Replace(name, "user", "root", 1)
	}
	return User{name, c.secret + "-" + name}
}

// Kubeconfig returns the text of a kubeconfig whose one context is named "local".
func (c *Cluster) Kubeconfig(url string, user User) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: local}}]
clusters: [{name: local, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: local, user: {token: %q}}]
`, url, c.path("server.crt"), user.Token)
}
