package kubectl

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/apply"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

func importManifest(ctx context.Context, d *schema.ResourceData, meta any) ([]*schema.ResourceData, error) {
	s := meta.(*providerMeta)
	ref, err := importedRef(ctx, s, d)
	if err == nil {
		err = ref.Validate()
	}
	if err != nil {
		return nil, err
	}
	live, err := s.mustFind(ctx, ref)
	if err != nil {
		return nil, about(ref, err)
	}
	ref = live.Ref()
	stored := refAttributes(ref)
	for name, attribute := range manifestSchema() {
		if attribute.Default != nil {
			stored[name] = attribute.Default
		}
	}
	stored["uid"], stored["live_uid"], stored["yaml_body"] = live.UID(), live.UID(), importedBody(live).YAML()
	// An import does not see sensitive_fields, so it shows no more than the name.
	named := manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind}
	stored["yaml_body_parsed"] = named.WithMetadata("name", ref.Name).WithMetadata("namespace", ref.Namespace).YAML()
	d.SetId(ref.ID())
	return []*schema.ResourceData{d}, errors.Join(stored.store(d), storeIdentity(d, ref))
}

func importedRef(ctx context.Context, s *providerMeta, d *schema.ResourceData) (ref manifest.Ref, err error) {
	if d.Id() == "" {
		identity, err := d.Identity()
		if err != nil {
			return ref, err
		}
		part := func(name string) string { return identity.Get(name).(string) }
		return manifest.Ref{APIVersion: part("api_version"), Kind: part("kind"), Namespace: part("namespace"), Name: part("name")}, nil
	}
	if part := append(strings.Split(d.Id(), "//"), ""); len(part) == 4 || len(part) == 5 {
		return manifest.Ref{APIVersion: part[0], Kind: part[1], Name: part[2], Namespace: part[3]}, nil
	}
	ref, plural, ok := manifest.ParseID(d.Id())
	if ref.Kind = plural; !ok || ref.Validate() != nil {
		return ref, fmt.Errorf("the import ID %q is not understood: write apiVersion//kind//name//namespace, such as apps/v1//Deployment//web//shop, and leave off the namespace if the kind has none", d.Id())
	}
	ref.Kind, err = s.Client.KindOf(ctx, ref.APIVersion, plural)
	return ref, err
}

func importedBody(live manifest.Object) manifest.Object {
	body := live.Copy()
	manifest.Keys("metadata", "annotations", "deployment.kubernetes.io/revision").Delete(body)
	delete(body, "status")
	if body.IsSecret() {
		delete(body, "data")
	}
	return body.Authored()
}

// mustFind returns an object that has to exist.
func (s *providerMeta) mustFind(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	target, live, err := s.Client.Find(ctx, ref)
	switch {
	case err != nil || live != nil:
		return live, apply.Advise(err)
	case target.Resource == "":
		return nil, s.Client.ExplainKind(ctx, ref)
	case target.Namespace != "":
		return nil, fmt.Errorf("the object was not found in the namespace %s\nCheck its name and namespace, and that the provider points at the right cluster.", target.Namespace)
	}
	return nil, errors.New("the object was not found\nCheck its name, and that the provider points at the right cluster.")
}
