// Package kubectl is the provider: its schemas, and the translation between
// Terraform's values and the packages that do the work.
package kubectl

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-mux/tf5muxserver"
)

// NewServer returns a factory of protocol 5 servers, for tf5server.Serve or for
// another tf5muxserver. version appears in the User-Agent of requests.
func NewServer(version string) func() tfprotov5.ProviderServer {
	return func() tfprotov5.ProviderServer {
		sdk := newSDKServer(version)
		mux, err := tf5muxserver.NewMuxServer(context.Background(),
			func() tfprotov5.ProviderServer { return sdk },
			func() tfprotov5.ProviderServer { return newFrameworkServer(sdk.Meta) },
		)
		if err != nil {
			panic(fmt.Sprintf("the provider's two halves do not fit together: %v", err))
		}
		return mux.ProviderServer()
	}
}
