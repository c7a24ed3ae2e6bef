package kubectl

import (
	"bytes"
	"context"
	"fmt"

	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// This file opens stored state: our own, and that of other providers.

// UpgradeResourceState completes another provider's state. The SDK's upgraders
// cannot, because that state has our own schema version.
func (s *sdkServer) UpgradeResourceState(ctx context.Context, req *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	if req.TypeName == manifestType && req.RawState != nil && len(req.RawState.JSON) > 0 {
		if state, ok := s.current(req); ok {
			return &tfprotov5.UpgradeResourceStateResponse{UpgradedState: state}, nil
		}
		state, err := completeManifestState(req.RawState.JSON, s.provider.ResourcesMap[manifestType])
		if err != nil {
			return &tfprotov5.UpgradeResourceStateResponse{Diagnostics: protocolDiagnostics(ctx, err)}, nil
		}
		req = &tfprotov5.UpgradeResourceStateRequest{TypeName: req.TypeName, Version: req.Version, RawState: &tfprotov5.RawState{JSON: state}}
	}
	return s.GRPCProviderServer.UpgradeResourceState(ctx, req)
}

// current converts state that has all of today's attributes, and so is ours and
// needs no upgrade. Terraform asks this of every resource in every run.
func (s *sdkServer) current(req *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.DynamicValue, bool) {
	resource, stateType := s.provider.ResourcesMap[req.TypeName], s.types[req.TypeName]()
	for name := range resource.Schema {
		if req.Version != int64(resource.SchemaVersion) || !bytes.Contains(req.RawState.JSON, []byte(`"`+name+`"`)) {
			return nil, false
		}
	}
	value, err := ctyjson.Unmarshal(req.RawState.JSON, stateType)
	if err != nil {
		return nil, false
	}
	state, err := s.encode(req.TypeName, value)
	return state, err == nil
}

// MoveResourceState serves moved blocks. It runs on an unconfigured provider.
func (s *sdkServer) MoveResourceState(ctx context.Context, req *tfprotov5.MoveResourceStateRequest) (*tfprotov5.MoveResourceStateResponse, error) {
	upgrade := &tfprotov5.UpgradeResourceStateRequest{TypeName: req.TargetTypeName, Version: req.SourceSchemaVersion, RawState: req.SourceState}
	var m memo
	var err error
	switch {
	case req.TargetTypeName == manifestType:
		m, err = moveToManifest(req, upgrade)
	case req.SourceTypeName != req.TargetTypeName:
		err = fmt.Errorf("a %s cannot be moved to a %s\nDrop it with a removed block (destroy = false) instead.", req.SourceTypeName, req.TargetTypeName)
	}
	if err != nil {
		return &tfprotov5.MoveResourceStateResponse{Diagnostics: protocolDiagnostics(ctx, err)}, nil
	}
	upgraded, err := s.UpgradeResourceState(ctx, upgrade)
	if err != nil {
		return nil, err
	}
	return &tfprotov5.MoveResourceStateResponse{TargetState: upgraded.UpgradedState, TargetPrivate: m.storeIn(nil), Diagnostics: upgraded.Diagnostics}, nil
}
