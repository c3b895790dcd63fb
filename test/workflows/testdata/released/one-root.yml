# Plans each pull request. After the merge: plans, waits for approval, applies.
name: terraform
on:
  pull_request:
  push:
    branches: [main]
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
      working-directory: infra
      environment: production
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
