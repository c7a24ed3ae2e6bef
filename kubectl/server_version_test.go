package kubectl_test

import (
	"net/http"
	"testing"
)

// gavinbunney 1.19.0 and alekc 2.4.1 cut a version at its first -, and not at a +.
func TestServerVersionKeepsABuildSuffix(t *testing.T) {
	e := newEnv(t)
	e.intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"gitVersion": "v1.31.4+k3s1"}`))
	})
	e.config(data("kubectl_server_version", "v"))
	e.apply()
	state := e.state("v")
	e.equal([]any{state["version"], state["major"], state["minor"], state["patch"]}, `["v1.31.4+k3s1","1","31","4+k3s1"]`)
}
