package kubectl

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func dataSourceServerVersion() *schema.Resource {
	return &schema.Resource{
		Description:        "Reads the API server's version.",
		Schema:             serverVersionSchema(),
		ReadWithoutTimeout: operation(readServerVersion),
	}
}

func serverVersionSchema() schemaMap {
	text := func(description string) *schema.Schema { return computed(schema.TypeString, description) }
	return schemaMap{
		"version":     text("The version up to its first `-`, such as `v1.34.3`."),
		"major":       text("Its first number."),
		"minor":       text("Its second number."),
		"patch":       text("Its third number, with any build suffix, as in the other kubectl providers: `4+k3s1` for `v1.31.4+k3s1`."),
		"git_version": text("The version in full, such as `v1.34.3-eks-1a2b3c`."),
		"git_commit":  text("The commit from which the server was built."),
		"build_date":  text("When it was built."),
		"platform":    text("Its operating system and architecture."),
	}
}

func readServerVersion(ctx context.Context, s *providerMeta, c call) error {
	info, err := s.Client.Version(ctx)
	if err != nil {
		return problem.About("the server's version", err)
	}
	version, _, _ := strings.Cut(info.GitVersion, "-")
	major, minor, patch := info.Major, info.Minor, ""
	if part := strings.Split(strings.TrimPrefix(version, "v"), "."); len(part) >= 3 {
		major, minor, patch = part[0], part[1], part[2]
	}
	c.SetId(manifest.SHA256(info.GitVersion))
	return c.Store(sdkx.Attributes{
		"version": version, "major": major, "minor": minor, "patch": patch,
		"git_version": info.GitVersion, "git_commit": info.GitCommit, "build_date": info.BuildDate, "platform": info.Platform,
	})
}
