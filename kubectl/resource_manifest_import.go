package kubectl

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

func importManifest(ctx context.Context, s *providerMeta, c call) error {
	ref, err := importedRef(ctx, s, c)
	if err == nil {
		err = ref.Validate()
	}
	if err != nil {
		return err
	}
	live, err := s.MustFind(ctx, ref)
	if err != nil {
		return problem.About(ref, err)
	}
	ref = live.Ref()
	stored := refAttributes(ref)
	sdkx.FillDefaults(stored, manifestSchema())
	stored["uid"], stored["live_uid"], stored["yaml_body"] = live.UID(), live.UID(), live.Exported().YAML()
	// An import does not see sensitive_fields, so it shows no more than the name.
	named := manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind}
	stored["yaml_body_parsed"] = named.WithMetadata("name", ref.Name).WithMetadata("namespace", ref.Namespace).YAML()
	c.SetId(ref.ID())
	*c.Private = privateState{Format: change.Format, Record: &change.Record{Origin: change.Imported}}
	return errors.Join(c.Store(stored), storeIdentity(c, ref))
}

func importedRef(ctx context.Context, s *providerMeta, c call) (ref manifest.Ref, err error) {
	if c.Id() == "" {
		identity, err := c.Identity()
		if err != nil {
			return ref, err
		}
		part := func(name string) string { return identity.Get(name).(string) }
		return manifest.Ref{APIVersion: part("api_version"), Kind: part("kind"), Namespace: part("namespace"), Name: part("name")}, nil
	}
	if ref, ok := compat.ParseImportID(c.Id()); ok {
		return ref, nil
	}
	ref, plural, ok := manifest.ParseID(c.Id())
	if ref.Kind = plural; !ok || ref.Validate() != nil {
		return ref, problem.New(fmt.Sprintf("the import ID %q is not understood", c.Id()),
			"Write apiVersion//kind//name//namespace, such as apps/v1//Deployment//web//shop, or apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web. Leave off the namespace if the kind has none.")
	}
	ref.Kind, err = s.Client.KindOf(ctx, ref.APIVersion, plural)
	return ref, err
}
