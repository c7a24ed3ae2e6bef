package kubectl

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/sdkx"
)

// This file has what the data sources that split text share.

func documentsSchema(documents string) schemaMap {
	return schemaMap{
		"documents": computed(schema.TypeList, documents),
		"manifests": computed(schema.TypeMap, "Each document with sorted keys, by an ID such as `/apis/apps/v1/namespaces/shop/deployments/web`. Made for `for_each`."),
	}
}

const trimmedDocuments = "The text of each document, without the white space around it."

func splitText(ctx context.Context, source, text string) ([]manifest.Document, error) {
	stream, err := manifest.Parse(source, text)
	warnOfParse(ctx, stream)
	return stream.Documents, err
}

// rendered returns the documents as YAML, by key.
func rendered(documents []manifest.Document, key func(manifest.Object) string) (map[string]string, error) {
	index, err := manifest.Index(documents, key)
	texts := make(map[string]string, len(index))
	for name, document := range index {
		texts[name] = document.Object.YAML()
	}
	return texts, err
}

// storeDocuments sets documents and manifests, and returns the former.
func storeDocuments(s *providerMeta, c call, documents []manifest.Document) ([]string, error) {
	manifests, err := rendered(documents, manifest.Object.DocumentID)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(documents))
	for i, document := range documents {
		var exact bool
		if texts[i], exact = document.Trimmed(); !exact {
			s.trimmings.offer(document, texts[i])
		}
	}
	return texts, c.Store(sdkx.Attributes{"documents": texts, "manifests": manifests})
}
