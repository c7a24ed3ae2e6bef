package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const (
	userAgent     = "Helm/4 (terraform-provider-kubectl)" // some repositories answer only Helm
	tries         = 4
	firstPause    = 250 * time.Millisecond
	answerTimeout = 30 * time.Second
	tryTimeout    = 2 * time.Minute
)

// server is a repository or registry, with the credentials that only it may see.
type server struct {
	url                *url.URL
	client             *http.Client
	username, password string
}

func newServer(at *url.URL, s Source, known repositoryEntry) (*server, error) {
	r := &server{url: at, username: s.Username, password: s.Password}
	if r.username == "" && r.password == "" {
		r.username, r.password = known.Username, known.Password
		if at.User != nil {
			r.username = at.User.Username()
			r.password, _ = at.User.Password()
		}
	}
	at.User = nil
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	r.client = &http.Client{Transport: transport, CheckRedirect: r.redirect}
	var err error
	transport.TLSClientConfig, err = tlsConfig(s.CA, known)
	return r, err
}

func tlsConfig(ca string, known repositoryEntry) (*tls.Config, error) {
	config := &tls.Config{}
	if known.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(known.CertFile, known.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate in Helm's repositories.yaml cannot be used: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if ca == "" && known.CAFile != "" {
		content, err := os.ReadFile(known.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the caFile in Helm's repositories.yaml cannot be read: %w", err)
		}
		ca = string(content)
	}
	if ca == "" {
		return config, nil
	}
	system, _ := x509.SystemCertPool() // a machine may have none
	if config.RootCAs = cmp.Or(system, x509.NewCertPool()); !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
		return nil, problem.New("the repository's CA holds no certificate", "Give repository_ca_certificate PEM text, as file(\"ca.pem\") does, and not a path or base64.")
	}
	return config, nil
}

// sameHost reports whether credentials meant for one URL may go to another.
func sameHost(from, to *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	}
	return host(from) == host(to) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

var errRedirects = errors.New("it redirects more than 10 times")

// redirect is stricter than net/http, which lets credentials go to another port or a subdomain.
func (r *server) redirect(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // its query may hold a token
	if !sameHost(via[0].URL, next.URL) {
		next.Header.Del("Authorization")
	}
	if len(via) > 10 {
		return errRedirects
	}
	return nil
}

// status is an HTTP reply other than 200.
type status int

func (s status) Error() string { return fmt.Sprintf("HTTP %d %s", int(s), http.StatusText(int(s))) }

func (r *server) get(ctx context.Context, at *url.URL, limit int64) (content []byte, err error) {
	err = retry(ctx, at, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", userAgent)
		if !strings.HasSuffix(at.Path, "/index.yaml") {
			// Some servers call an archive's own gzip an encoding, and net/http would undo it.
			request.Header.Set("Accept-Encoding", "identity")
		}
		if r.username+r.password != "" && sameHost(r.url, at) {
			request.SetBasicAuth(r.username, r.password)
		}
		response, err := r.client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		switch {
		case response.StatusCode != http.StatusOK:
			return status(response.StatusCode)
		case response.ContentLength > limit:
			return tooLarge(limit)
		}
		content, err = readAll(response.Body, limit)
		return err
	})
	return content, err
}

// retry repeats a whole download, since a connection may break in the body too.
func retry(ctx context.Context, at *url.URL, try func(context.Context) error) error {
	for n := 1; ; n++ {
		limited, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(limited)
		cancel()
		if err == nil {
			return nil
		}
		cause, advice, passing := judge(err)
		if passing && n < tries {
			select {
			case <-time.After(firstPause << (2 * (n - 1))):
				continue
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			cause, advice = context.Cause(ctx), ""
		}
		return problem.Advise(fmt.Errorf("cannot get %s://%s%s: %w", at.Scheme, at.Host, at.Path, cause), advice)
	}
}

// judge strips a failure of the URLs and replies that it quotes, which may hold tokens.
func judge(err error) (cause error, advice string, passing bool) { //nolint:staticcheck // the error is a result like the others
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch reply, ok := errors.AsType[*errcode.ErrorResponse](err); {
	case ok:
		err = status(reply.StatusCode)
	case errors.Is(err, errdef.ErrNotFound):
		err = status(http.StatusNotFound)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		err = status(http.StatusUnauthorized)
	}
	code, _ := errors.AsType[status](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, large := errors.AsType[tooLarge](err)
	_, explained := errors.AsType[*problem.Problem](err)
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return err, "Set repository_username and repository_password, or log in with `helm repo add` or `helm registry login`. Credentials go only to the repository's own host.", false
	case code != 0 && code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests:
		return err, "Check repository, chart and version.", false
	case untrusted:
		return err, "Give the issuer's certificate as repository_ca_certificate.", false
	case large, explained, errors.Is(err, errRedirects), errors.Is(err, http.ErrSchemeMismatch):
		return err, "", false
	}
	return err, fmt.Sprintf("It was tried %d times. Check that the repository is up, and that it is the one you mean.", tries), true
}
