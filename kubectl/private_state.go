package kubectl

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/compat"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// The types of package sdkx, with our configured provider and private state.
type (
	resourceType = sdkx.Resource[*providerMeta, privateState]
	call         = sdkx.Call[privateState]
	plan         = sdkx.Plan[privateState]
)

// privateState is what a resource must remember, and no plan should show. All of it
// may be absent, as it is in another provider's state.
type privateState struct {
	Format int `json:"format,omitempty"`
	// Record is that of a kubectl_manifest, less what its attributes say. The other
	// resources have theirs in an attribute, which the delete of a tainted one gets too.
	Record *change.Record `json:"record,omitempty"`
	// Cluster is where the objects were applied.
	Cluster cluster.Identity `json:"cluster,omitzero"`
	// Alekc3 is set while some arguments may hold the defaults of alekc/kubectl 3.
	Alekc3 bool `json:"inherited,omitempty"`
	// Foreign is set while yaml_body is the one that another provider applied. After
	// that, Trimmed names the value in it that stays as that provider read it.
	Foreign bool            `json:"foreign,omitempty"`
	Trimmed compat.Trimming `json:"trimmed,omitempty"`
	// Planned goes from a plan to its apply, and no further.
	Planned planned `json:"planned,omitzero"`
}

// planned is what a plan has found out, and its apply decides by.
type planned struct {
	Observed map[string]change.Observed `json:"observed,omitempty"`
	// Leaving names the other holders that the same plan destroys.
	Leaving []string `json:"leaving,omitempty"`
	// Creates is set by the plan of a create, and so tells a delete that it is the first
	// half of a replacement. Keys are that create's objects, if they are known.
	Creates bool     `json:"creates,omitempty"`
	Keys    []string `json:"keys,omitempty"`
	// Trimmed is the trimming that outlasts the replacement of the one object in Keys.
	Trimmed compat.Trimming `json:"trimmed,omitempty"`
}

// UnmarshalJSON also reads format 0, which had some of a record's fields beside it.
func (p *privateState) UnmarshalJSON(text []byte) error {
	type current privateState
	stored := struct {
		*current
		Hidden  []manifest.Path `json:"hidden"`
		Origin  string          `json:"origin"`
		Unready bool            `json:"unready"`
	}{current: (*current)(p)}
	err := json.Unmarshal(text, &stored)
	if stored.Hidden != nil || stored.Origin != "" || stored.Unready {
		p.Record = cmp.Or(p.Record, &change.Record{})
		p.Record.Hidden, p.Record.Origin, p.Record.Unready = stored.Hidden, stored.Origin, stored.Unready
		if stored.Origin == compat.KubernetesManifest {
			p.Record.Origin = change.Moved
		}
	}
	return cmp.Or(change.CheckFormat(p.Format), err)
}

// remember passes on to the apply what the plan knows, unless the apply assumes just
// that: an update starts from what the refresh found, and a destroy from nothing.
func (p *planned) remember(changes ...change.Change) {
	p.Observed = map[string]change.Observed{}
	for _, c := range changes {
		if c.Record == nil {
			continue
		}
		assumed := c.Record.Found
		if c.Holder.Destroying {
			assumed = change.Observed{}
		}
		if !reflect.DeepEqual(c.Observed, assumed) {
			p.Observed[c.Key()] = c.Observed
		}
	}
}

// destroyCase returns what is known of an object before its delete looks at it.
func (p planned) destroyCase(holder change.Holder, record *change.Record) change.Case {
	holder.Destroying = true
	observed := p.Observed[record.Key]
	// A replacement has no plan of its own destroy, and goes by the refresh.
	shared := observed.Shared || p.Creates && record.Found.Shared
	binding := change.Observed{Shared: shared, Claimed: observed.Claimed}
	if record.Ref.IsContainer() && !p.Creates { // a plan that leaves one has not counted what would go with it
		binding.Marked, binding.Contents.Held, binding.Contents.Own = observed.Marked, observed.Contents.Held, observed.Contents.Own
	}
	return change.Case{Holder: holder, Record: record, Observed: binding}
}

// operation adapts a create, read, update or delete to the SDK.
func operation(run func(context.Context, *providerMeta, call) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return sdkx.Operation(func(ctx context.Context, s *providerMeta, c call) error {
		err := run(ctx, s, c)
		if c.Private != nil {
			if c.Private.Planned = (planned{}); !reflect.ValueOf(*c.Private).IsZero() {
				c.Private.Format = change.Format
			}
		}
		return err
	})
}
