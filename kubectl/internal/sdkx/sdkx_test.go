package sdkx

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func TestDecode(t *testing.T) {
	type shared struct {
		Name string `tf:"name"`
	}
	type arguments struct {
		shared
		Flag   *bool    `tf:"flag"`
		Count  int      `tf:"count"`
		Blocks []shared `tf:"blocks"`
	}
	values := Values{cty.ObjectVal(map[string]cty.Value{
		"name": cty.UnknownVal(cty.String), "flag": cty.NullVal(cty.Bool), "count": cty.NumberIntVal(3),
		"blocks": cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal("a")})}),
	})}
	if got := fmt.Sprint(Decode[arguments](values), Names[arguments]()); got != "{{} <nil> 3 [{a}]} [name flag count blocks]" {
		t.Error(got)
	}
	defer func() {
		if recover() == nil {
			t.Error("a misspelt name was read, from a null state")
		}
	}()
	Decode[struct {
		Name string `tf:"names"`
	}](Values{cty.NullVal(values.Type())})
}

func TestEveryResourceGetsTheDefaultsThatItsStateLacks(t *testing.T) {
	flag := &schema.Schema{Type: schema.TypeBool, Optional: true, Default: true}
	server := NewServer(&schema.Provider{}, map[string]Resource[any, struct{}]{"any": {Resource: &schema.Resource{Schema: map[string]*schema.Schema{
		"flag": flag, "block": {Type: schema.TypeList, Optional: true, Elem: &schema.Resource{Schema: map[string]*schema.Schema{"flag": flag}}},
	}}}})
	type flagged struct {
		Flag bool `tf:"flag"`
	}
	for state, want := range map[string]string{`{"id":"a"}`: "{{true} []}", `{"id":"a","flag":false,"block":[{}]}`: "{{false} [{true}]}"} {
		resp, err := server.UpgradeResourceState(t.Context(), &tfprotov5.UpgradeResourceStateRequest{TypeName: "any", RawState: &tfprotov5.RawState{JSON: []byte(state)}})
		if err != nil || resp.Diagnostics != nil {
			t.Fatal(err, resp.Diagnostics)
		}
		upgraded, _ := server.decode("any", resp.UpgradedState)
		if got := fmt.Sprint(Decode[struct {
			flagged
			Blocks []flagged `tf:"block"`
		}](upgraded)); got != want {
			t.Errorf("%s: %s", state, got)
		}
	}
}

func TestAPlanAwaitsTheOthersOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		traffic, began := newTraffic(), time.Now()
		_, leaveSlow := traffic.enter(t.Context(), true)
		time.AfterFunc(10*time.Second, leaveSlow)
		for range 100 {
			ctx, leave := traffic.enter(t.Context(), false)
			AwaitOthers(ctx)
			leave()
		}
		if waited := time.Since(began); waited != 10*time.Second+quietForPlans {
			t.Error(waited)
		}
	})
}

func TestInvocation(t *testing.T) {
	for line, want := range map[string]string{
		"destroy -auto-approve": "destroy true false", "-chdir=plan apply --destroy=true": "apply true false", "apply -var destroy=true destroy": "apply false false",
		"plan -replace module.m.a.b": "plan false true", "plan -replace=b.b": "plan false false", "": " false false",
	} {
		i := parseInvocation(strings.Fields(line))
		if got := fmt.Sprint(i.command, " ", i.destroys(), i.replaces("a")); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}
