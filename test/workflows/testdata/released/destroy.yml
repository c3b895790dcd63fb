# Plans the destruction of one root, by hand. The plan passes the same gate as
# any other: nothing is destroyed until a reviewer approves it.
name: destroy
on:
  workflow_dispatch:
    inputs:
      working-directory:
        description: The root to destroy.
        required: true
      environment:
        description: Its environment.
        type: environment
        required: true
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
      working-directory: ${{ inputs.working-directory }}
      environment: ${{ inputs.environment }}
      destroy: true
      require-code: true
      status-name: tfseal destroy
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
