# Plans the roots that a change touches and applies them after the merge, one
# environment after another, as .tfseal.yml says. A manual run takes every root.
# Add no path filter: the status "tfseal" must be reported to be a required check.
name: terraform
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  workflow_dispatch:
permissions: {}
jobs:
  terraform:
    uses: your-org/tfseal/.github/workflows/terraform.yml@v1
    permissions:
      contents: read
      actions: read
      pull-requests: write
      statuses: write
      deployments: write
      id-token: write
    with:
      # An approved plan still applies while newer commits leave its files alone.
      allow-older-commit: true
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
