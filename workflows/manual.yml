# Plans chosen roots by hand: to retry a root that failed, to replace or target
# a resource, or to destroy a root, even one whose folder is gone. The plan passes
# the same gate as any other. Give it the same inputs as your main workflow.
name: terraform by hand
on:
  workflow_dispatch:
    inputs:
      roots:
        description: The roots, separated by commas. Leave it empty for all.
      environment:
        description: Their environment. Leave it empty for all.
      target:
        description: Addresses to limit the plan to, separated by commas.
      replace:
        description: Addresses to replace, separated by commas.
      destroy:
        description: Destroy everything in these roots.
        type: boolean
      follow-up:
        description: Leave this empty. tfseal sets it when it starts the next wave.
permissions: {}
jobs:
  terraform:
    uses: your-org/tfseal/.github/workflows/terraform.yml@v1
    permissions:
      contents: read
      actions: write # starts the next wave
      pull-requests: write
      statuses: write
      deployments: write
      id-token: write
    with:
      roots: ${{ inputs.roots }}
      only-environment: ${{ inputs.environment }}
      target: ${{ inputs.target }}
      replace: ${{ inputs.replace }}
      destroy: ${{ inputs.destroy }}
      require-code: ${{ inputs.destroy }}
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
