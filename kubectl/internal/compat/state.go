// Package compat holds all that concerns other providers: their states, their
// fingerprints, their import IDs and their defaults.
package compat

import (
	"cmp"
	"context"
	"strings"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// Alekc3Version is the schema version of kubectl_manifest in alekc/kubectl 3.
// That of gavinbunney/kubectl and alekc/kubectl 2 is 1, as ours is.
const Alekc3Version = 2

// Alekc3Defaults are those that are not ours. They give way at the first real update.
var Alekc3Defaults = map[string]string{"drift_engine": "client", "show_drift_values": "none"}

// UpgradeManifestV0 hashes the fingerprints, which version 0 kept as plain text.
func UpgradeManifestV0(_ context.Context, state map[string]any, _ any) (map[string]any, error) {
	for _, name := range []string{"yaml_incluster", "live_manifest_incluster"} {
		state[name] = manifest.SHA256(manifest.Object(state).Str(name))
	}
	return state, nil
}

// LastWrite is what another kubectl provider's apply has left, given its arguments.
func LastWrite(serverSide bool, manager string) change.Written {
	if serverSide {
		return change.Written{ServerSide: true, Manager: manager}
	}
	return change.Written{}
}

// Fingerprints returns yaml_incluster and live_manifest_incluster after a refresh.
// They are equal exactly if there is no drift. alekc/kubectl's own form of them is
// kept until the next write, so that nothing seems to change.
func Fingerprints(applied, live string, drifted bool) (string, string) {
	switch {
	case drifted:
		return applied, live
	case live == "" || strings.Contains(applied, "="):
		return applied, applied
	}
	return live, live
}

// KubernetesManifest is the type of hashicorp/kubernetes that a kubectl_manifest can be moved from.
const KubernetesManifest = "kubernetes_manifest"

// FromKubernetesManifest reads its state, in which manifest is what the user wrote
// and object what the server made of it. It returns the body, and the object's record.
func FromKubernetesManifest(state manifest.Object) (manifest.Object, change.Record, error) {
	record := change.Record{Origin: change.Moved, Written: change.Written{ServerSide: true, Manager: "Terraform"}}
	for _, manager := range state.Maps("field_manager") {
		record.Manager = cmp.Or(manager.Str("name"), record.Manager)
	}
	written, object := state.Map("manifest", "value"), state.Map("object", "value")
	if written == nil { // imported there, and never applied
		written, record.Origin = object.Exported(), change.Imported
	}
	if record.Ref = written.Ref(); object != nil {
		record.Ref.Namespace = object.Ref().Namespace
	}
	return written, record, problem.About("the state of the kubernetes_manifest names no object", written.Ref().Validate())
}

// ParseImportID reads the other kubectl providers' apiVersion//kind//name//namespace,
// and kubernetes_manifest's apiVersion=...,kind=...,namespace=...,name=...
func ParseImportID(id string) (ref manifest.Ref, ok bool) {
	if part := append(strings.Split(id, "//"), ""); len(part) == 4 || len(part) == 5 {
		return manifest.Ref{APIVersion: part[0], Kind: part[1], Name: part[2], Namespace: part[3]}, true
	}
	fields := map[string]*string{"apiVersion": &ref.APIVersion, "kind": &ref.Kind, "namespace": &ref.Namespace, "name": &ref.Name}
	for pair := range strings.SplitSeq(id, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if fields[name] == nil || *fields[name] != "" {
			return manifest.Ref{}, false
		}
		*fields[name] = value
	}
	if ref.Name == "" {
		return manifest.Ref{}, false
	}
	return ref, true
}
