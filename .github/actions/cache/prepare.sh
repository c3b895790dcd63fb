#!/usr/bin/env bash
# Points tfseal and Terraform at .tfseal/cache, and writes the output key.
# Jobs whose roots lock the same providers share an entry. The key has the
# month in it, because "the newest release" changes and an entry never does.
set -euo pipefail

providers() {
  local root
  while IFS= read -r root; do
    if [ -f "$root/.terraform.lock.hcl" ]; then
      awk '$1 == "provider" { name = $2 } $1 == "version" { print name, $3 }' "$root/.terraform.lock.hcl"
    fi
  done <<<"$ROOTS"
}

digest=$({ echo "$VERSIONS" && providers | tr -d '\r' | sort -u; } | git hash-object --stdin)
echo "key=tfseal-$RUNNER_OS-$RUNNER_ARCH-$(date -u +%Y-%m)-$digest" >>"$GITHUB_OUTPUT"

mkdir -p .tfseal/cache/tools .tfseal/cache/providers
cat >>"$GITHUB_ENV" <<END
TFSEAL_CACHE_DIR=$GITHUB_WORKSPACE/.tfseal/cache/tools
TF_PLUGIN_CACHE_DIR=$GITHUB_WORKSPACE/.tfseal/cache/providers
END
