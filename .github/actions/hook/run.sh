#!/usr/bin/env bash
# Runs TFSEAL_COMMANDS with the NAME=value lines of TFSEAL_HOOK_ENV in their
# environment. The values are masked, and are never a program's arguments.
set -euo pipefail

# This script's variables have a prefix, so that no secret replaces one.
tfseal_pair='^[[:space:]]*(export[[:space:]]+)?([A-Za-z_][A-Za-z0-9_]*)[[:space:]]*=[[:space:]]*(.*[^[:space:]])?[[:space:]]*$'
tfseal_number=0
while IFS= read -r tfseal_line; do
  tfseal_number=$((tfseal_number + 1))
  if [[ $tfseal_line =~ ^[[:space:]]*(#|$) ]]; then
    continue
  fi
  if ! [[ $tfseal_line =~ $tfseal_pair ]]; then
    echo "::error::hook-env: line $tfseal_number is not NAME=value. Encode a value of several lines with base64."
    exit 64
  fi
  tfseal_name=${BASH_REMATCH[2]} tfseal_value=${BASH_REMATCH[3]-}
  if [[ $tfseal_value =~ ^\"(.*)\"$ || $tfseal_value =~ ^\'(.*)\'$ ]]; then
    tfseal_value=${BASH_REMATCH[1]}
  fi
  # Masking a shorter value would garble the log, and so give it away.
  if [ ${#tfseal_value} -ge 6 ]; then
    echo "::add-mask::${tfseal_value//%/%25}"
  fi
  export "$tfseal_name=$tfseal_value"
done <<<"${TFSEAL_HOOK_ENV#$'\xEF\xBB\xBF'}"

tfseal_commands=${TFSEAL_COMMANDS:?}
unset TFSEAL_COMMANDS TFSEAL_HOOK_ENV
exec "$BASH" -eo pipefail -c "$tfseal_commands"
