// Command terraform-provider-kubectl is a Terraform and OpenTofu provider that
// applies Kubernetes YAML.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl"
	_ "github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/startup"
)

const address = "terraform.local/local/kubectl"

// version is set by the linker.
var version = "dev"

func main() {
	debugging := flag.Bool("debug", false, "run for a debugger, and print how Terraform can attach")
	printVersion := flag.Bool("version", false, "print the version")
	flag.Parse()
	if *printVersion {
		fmt.Println(version)
		return
	}
	var options []tf5server.ServeOpt
	if *debugging {
		options = append(options, tf5server.WithManagedDebug())
	} else {
		silenceUnreadLogs()
	}
	log.SetFlags(0) // Terraform adds the time, and looks for the level at the start of a line
	// Under another provider's address, nothing else tells which of the two runs.
	log.Printf("[INFO] This is terraform-provider-kubectl %s, started as %s", version, os.Args[0])

	if err := tf5server.Serve(address, kubectl.NewServer(version), options...); err != nil {
		log.Fatal(err)
	}
}

// Unless told otherwise, the SDK formats every trace line, and Terraform parses it,
// even when no log is kept.
func silenceUnreadLogs() {
	if !slices.ContainsFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TF_LOG") && !strings.HasSuffix(variable, "=")
	}) {
		for _, logger := range []string{"SDK", "SDK_PROTO", "SDK_MUX", "SDK_HELPER_SCHEMA", "SDK_FRAMEWORK", "PROVIDER_KUBECTL"} {
			_ = os.Setenv("TF_LOG_"+logger, "off") // the name is valid
		}
	}
}
