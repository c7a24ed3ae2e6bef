#!/usr/bin/env bash
# Puts the provider into a local mirror under another provider's address, for the
# default registries of Terraform and OpenTofu, or takes it out again.
#
#   mirror.sh install MIRROR OWNER/kubectl@VERSION BUILD-COMMAND...
#   mirror.sh uninstall MIRROR OWNER/kubectl@VERSION
set -euo pipefail
action=$1 mirror=$2 as=$3
shift 3

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

[[ $as =~ ^([a-z0-9][a-z0-9-]*/kubectl)@([0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?)$ ]] ||
  fail "AS=$as is not an address and a version." "Write it like AS=gavinbunney/kubectl@1.19.0 or AS=alekc/kubectl@2.4.1."
source=${BASH_REMATCH[1]} version=${BASH_REMATCH[2]}
[[ $as != alekc/kubectl@3.* ]] ||
  fail "This provider cannot stand in for alekc/kubectl 3, whose state has a higher schema version." \
    "See \"From alekc/kubectl 3\" in docs/guides/migration.md."

package=$source/$version/$(go env GOOS)_$(go env GOARCH)
folders=("$mirror/registry.terraform.io/$package" "$mirror/registry.opentofu.org/$package")
binary=terraform-provider-kubectl_v$version

# Somebody may keep the real provider in this mirror.
module=$(go list -m)
for folder in "${folders[@]}"; do
  for file in "$folder"/terraform-provider-*; do
    [[ ! -e $file || $(go version -m "$file" 2>&1) == *"$module"* ]] ||
      fail "$file is not a build of this provider, so nothing was changed." "Move it out of the mirror if you no longer want it."
  done
done

if [ "$action" = install ]; then
  "$@" -o "${folders[0]}/$binary" .
  mkdir -p "${folders[1]}"
  ln -f "${folders[0]}/$binary" "${folders[1]}/$binary"
  echo "Installed as $source $version in $mirror, for every configuration that you run."
  echo "Undo it with: make uninstall AS=$as"
  echo
  echo "THE OLD BINARY GOES ON RUNNING wherever .terraform.lock.hcl has $source $version,"
  echo "even after init -upgrade. In each configuration, remove that entry and run init:"
else
  [[ -d ${folders[0]} || -d ${folders[1]} ]] || fail "$as is not installed in $mirror."
  for folder in "${folders[@]}"; do
    rm -f "$folder"/terraform-provider-*
    (cd "$mirror" && rmdir -p "${folder#"$mirror/"}" 2>/dev/null) || true # as far up as they are empty
  done
  echo "Removed $source $version from $mirror."
  echo
  echo "Lock files still hold this provider's checksum. In each configuration, remove that"
  echo "entry and run init:"
fi
cat <<TEXT

  sed -i.bak '\\|^provider ".*/$source"|,/^}/d' .terraform.lock.hcl
  terraform init

This prints a line if this provider runs, and nothing if the old one does:

  TF_LOG=info terraform validate 2>&1 | grep 'This is terraform-provider-kubectl'
TEXT
