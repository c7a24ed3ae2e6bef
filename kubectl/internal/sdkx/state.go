package sdkx

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// This file opens stored state: that of earlier releases, and of other providers.

// UpgradeResourceState gives the arguments that a state lacks their defaults, so
// that they are no change in a plan. The SDK's upgraders do not run at an equal version.
func (s *Server[M, P]) UpgradeResourceState(ctx context.Context, req *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	resource, ok := s.resources[req.TypeName]
	if !ok || req.RawState == nil || len(req.RawState.JSON) == 0 {
		return s.GRPCProviderServer.UpgradeResourceState(ctx, req)
	}
	if state, ok := s.current(req); ok {
		return &tfprotov5.UpgradeResourceStateResponse{UpgradedState: state}, nil
	}
	state, err := DecodeState(req.RawState.JSON)
	if err != nil {
		return &tfprotov5.UpgradeResourceStateResponse{Diagnostics: ProtocolDiagnostics(ctx, err)}, nil
	}
	if FillDefaults(state, resource.Schema); resource.Complete != nil {
		resource.Complete(state)
	}
	completed, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	return s.GRPCProviderServer.UpgradeResourceState(ctx, &tfprotov5.UpgradeResourceStateRequest{TypeName: req.TypeName, Version: req.Version, RawState: &tfprotov5.RawState{JSON: completed}})
}

// DecodeState reads the JSON of a resource's attributes.
func DecodeState(raw []byte) (state map[string]any, err error) {
	if json.Unmarshal(raw, &state) != nil || state == nil {
		return nil, problem.New("the resource's state is not a JSON object", "Restore the state from a backup, or remove the resource from it and import the object.")
	}
	return state, nil
}

// FillDefaults sets the arguments that are absent or null, those in blocks too.
func FillDefaults(state map[string]any, fields map[string]*schema.Schema) {
	for name, attribute := range fields {
		if state[name] == nil && attribute.Default != nil {
			state[name] = attribute.Default
		}
		blocks, _ := state[name].([]any)
		for _, block := range blocks {
			if nested, ok := attribute.Elem.(*schema.Resource); ok && block != nil {
				FillDefaults(block.(map[string]any), nested.Schema)
			}
		}
	}
}

// current converts state that has all of today's attributes, and so is ours and
// needs no upgrade. Terraform asks this of every resource in every run.
func (s *Server[M, P]) current(req *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.DynamicValue, bool) {
	resource := s.resources[req.TypeName]
	for name := range resource.Schema {
		if req.Version != int64(resource.SchemaVersion) || !bytes.Contains(req.RawState.JSON, []byte(`"`+name+`"`)) {
			return nil, false
		}
	}
	value, err := ctyjson.Unmarshal(req.RawState.JSON, s.types[req.TypeName]())
	if err != nil || lacksDefault(value, resource.Schema) {
		return nil, false
	}
	state, err := s.encode(req.TypeName, value)
	return state, err == nil
}

func lacksDefault(value cty.Value, fields map[string]*schema.Schema) bool {
	for name, attribute := range fields {
		field := Values{value}.Attr(name)
		nested, isBlock := attribute.Elem.(*schema.Resource)
		if field.IsNull() && attribute.Default != nil || isBlock && !field.IsNull() &&
			slices.ContainsFunc(field.AsValueSlice(), func(block cty.Value) bool { return lacksDefault(block, nested.Schema) }) {
			return true
		}
	}
	return false
}

// Source is the resource that a moved block starts from.
type Source struct {
	Type           string
	Version        int64
	State, Private []byte
}

// MoveResourceState serves moved blocks. It runs on an unconfigured provider.
func (s *Server[M, P]) MoveResourceState(ctx context.Context, req *tfprotov5.MoveResourceStateRequest) (*tfprotov5.MoveResourceStateResponse, error) {
	source := Source{Type: req.SourceTypeName, Version: req.SourceSchemaVersion, Private: req.SourcePrivate}
	if req.SourceState != nil {
		source.State = req.SourceState.JSON
	}
	var err error
	switch move := s.resources[req.TargetTypeName].Move; {
	case move != nil:
		var private P
		if source.State, source.Version, private, err = move(source); err == nil {
			source.Private, err = storePrivate(nil, &private)
		}
	case req.SourceTypeName != req.TargetTypeName:
		source.State = nil
	}
	if err == nil && source.State == nil {
		err = problem.New(fmt.Sprintf("a %s of schema version %d cannot be moved to a %s", req.SourceTypeName, req.SourceSchemaVersion, req.TargetTypeName),
			"Drop it with a removed block (destroy = false), and import or adopt its objects.")
	}
	if err != nil {
		return &tfprotov5.MoveResourceStateResponse{Diagnostics: ProtocolDiagnostics(ctx, err)}, nil
	}
	upgraded, err := s.UpgradeResourceState(ctx, &tfprotov5.UpgradeResourceStateRequest{TypeName: req.TargetTypeName, Version: source.Version, RawState: &tfprotov5.RawState{JSON: source.State}})
	if err != nil {
		return nil, err
	}
	return &tfprotov5.MoveResourceStateResponse{TargetState: upgraded.UpgradedState, TargetPrivate: source.Private, Diagnostics: upgraded.Diagnostics}, nil
}
