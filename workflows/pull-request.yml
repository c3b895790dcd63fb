# Applies from the pull request, before the merge: approve the run's deployment,
# and merge once it is green. Make the status "tfseal (infra, production)" a
# required check, and let the environment accept deployments from any branch.
# For roots that depend on each other, also take `actions: write` and the
# workflow_dispatch trigger from monorepo.yml, so that a run can start the next wave.
name: terraform
on:
  pull_request:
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
      apply-on: pull-request
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
