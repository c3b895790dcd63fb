#!/usr/bin/env bash
# Lets Azure's providers and backend ask GitHub for OIDC tokens. One token would
# expire during a long apply, and then the state could not be written.
set -euo pipefail

if [ -z "${ACTIONS_ID_TOKEN_REQUEST_URL-}" ]; then
  echo "::error::Azure login needs the permission 'id-token: write' in the calling workflow."
  exit 64
fi

echo "::add-mask::$ACTIONS_ID_TOKEN_REQUEST_TOKEN"
cat >>"$GITHUB_ENV" <<END
ARM_USE_OIDC=true
ARM_OIDC_REQUEST_URL=$ACTIONS_ID_TOKEN_REQUEST_URL
ARM_OIDC_REQUEST_TOKEN=$ACTIONS_ID_TOKEN_REQUEST_TOKEN
ARM_CLIENT_ID=$CLIENT_ID
ARM_TENANT_ID=$TENANT_ID
ARM_SUBSCRIPTION_ID=$SUBSCRIPTION_ID
END
