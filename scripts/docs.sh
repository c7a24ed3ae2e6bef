#!/usr/bin/env bash
# Generates the reference pages in docs/ from the schema, examples/ and
# scripts/templates/. With --check, it fails if they are stale.
set -euo pipefail
cd "$(dirname "$0")/.."

# Not straight into docs/: tfplugindocs would delete the guides.
fresh=.tools/docs
rm -rf "$fresh"
PATH="$PWD/.tools/bin:$PATH" TF_CLI_CONFIG_FILE=/dev/null CHECKPOINT_DISABLE=1 \
  go run github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0 generate \
  --provider-name kubectl --website-source-dir scripts/templates --rendered-website-dir "$fresh" >/dev/null

for page in index.md resources data-sources ephemeral-resources list-resources functions; do
  if [ "${1:-}" != --check ]; then
    rm -rf "docs/$page"
    cp -r "$fresh/$page" "docs/$page"
  elif ! diff -ru "docs/$page" "$fresh/$page"; then
    echo "docs/$page is stale: run make docs" >&2
    exit 1
  fi
done
