package chart

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/cluster"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

const maxRecord = 200 << 20

// HelmRelease is what Helm has on record of a release.
type HelmRelease struct {
	// Rendered has the objects of the last good revision, and of any tried since.
	Rendered
	Revision                   int
	Chart, Version, AppVersion string
	// ValuesDigest is "" unless the last revision succeeded.
	ValuesDigest string
}

// State returns the release as one that has been applied here.
func (h *HelmRelease) State() State {
	return State{Documents: h.Documents, Notes: h.Notes, Revision: h.Revision, Chart: h.Chart + " " + h.Version, Values: h.ValuesDigest, HalfDone: h.ValuesDigest == ""}
}

// HelmRecords returns the metadata of the Secrets in which Helm keeps a release, newest first.
func HelmRecords(ctx context.Context, client *cluster.Client, namespace, name string) (records []manifest.Object, err error) {
	secrets := cluster.Target{Ref: manifest.Ref{APIVersion: "v1", Kind: "Secret", Namespace: namespace}, Resource: "secrets"}
	if err := cmp.Or(ValidateName(name), secrets.ValidateKind()); err != nil {
		return nil, err
	}
	err = client.Retry(ctx, func() error {
		page, err := client.List(ctx, secrets, cluster.Query{Labels: labels.Set{"owner": "helm", "name": name}.String(), Fields: "type=helm.sh/release.v1", MetadataOnly: true})
		records = page.Items
		return err
	})
	revision := func(record manifest.Object) int {
		n, _ := strconv.Atoi(record.Str("metadata", "labels", "version"))
		return n
	}
	slices.SortFunc(records, func(a, b manifest.Object) int { return revision(b) - revision(a) })
	return records, err
}

// ReadHelmRelease returns nil if Helm has no such release, or has uninstalled it.
func ReadHelmRelease(ctx context.Context, client *cluster.Client, namespace, name string) (release *HelmRelease, err error) {
	records, err := HelmRecords(ctx, client, namespace, name)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		status := record.Str("metadata", "labels", "status")
		if status == "uninstalled" {
			break
		}
		var secret manifest.Object
		if err := client.Retry(ctx, func() (err error) {
			secret, err = client.Get(ctx, cluster.Target{Ref: record.Ref(), Resource: "secrets"})
			return err
		}); err != nil {
			return nil, problem.About(record.Ref(), err)
		}
		revision, err := decodeRecord(secret.Str("data", "release"), name, namespace)
		if err != nil {
			return nil, problem.About(record.Ref(), err)
		}
		if release == nil {
			release = revision
		} else {
			release.ValuesDigest = ""
			release.Documents = append(release.Documents, slices.DeleteFunc(revision.Documents, func(d Document) bool {
				return d.IsHook() || release.has(d.Object.Ref(), namespace)
			})...)
		}
		if status == "deployed" {
			break
		}
		release.ValuesDigest = ""
	}
	return release, nil
}

// decodeRecord undoes the Secret's base64, then Helm's, then gzip.
func decodeRecord(data, name, namespace string) (*HelmRelease, error) {
	var record struct {
		Version  int
		Manifest string
		Config   map[string]any
		Info     struct{ Notes string }
		Hooks    []struct{ Path, Manifest string }
		Chart    struct {
			Metadata struct{ Name, Version, AppVersion string }
		}
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(data))))
	if err != nil || json.NewDecoder(io.LimitReader(unzipped, maxRecord)).Decode(&record) != nil {
		return nil, problem.New("it is not a record that Helm 3 or 4 has written", "Check the release with `helm history`.")
	}
	about := record.Chart.Metadata
	release := &HelmRelease{Revision: record.Version, Chart: about.Name, Version: about.Version, AppVersion: about.AppVersion}
	if record.Config == nil {
		record.Config = map[string]any{}
	}
	release.Notes, release.ValuesDigest = record.Info.Notes, manifest.Digest(record.Config)
	text := record.Manifest
	for _, hook := range record.Hooks {
		text += "\n---\n" + hook.Manifest
	}
	if release.Documents, err = parse(fmt.Sprint("Helm's revision ", record.Version), text); err != nil {
		return nil, err
	}
	return release, release.finish(Release{Name: name, Namespace: namespace, Revision: record.Version})
}
