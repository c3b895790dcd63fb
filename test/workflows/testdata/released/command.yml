# For private repositories without GitHub Enterprise, which have no required
# reviewers. A second person with write access approves by commenting
# "tfseal apply CODE" on the pull request, or by starting this workflow with the
# code. Keep all four triggers in one file: a plan is only taken from the
# workflow that applies it.
name: terraform
on:
  pull_request:
  push:
    branches: [main]
  issue_comment:
    types: [created]
  workflow_dispatch:
    inputs:
      code:
        description: The code of the plan to apply. Leave it empty to plan.
permissions: {}
jobs:
  terraform:
    if: github.event_name != 'issue_comment' || (github.event.issue.pull_request && contains(github.event.comment.body, 'tfseal apply'))
    uses: your-org/tfseal/.github/workflows/terraform.yml@v1
    permissions:
      contents: read
      actions: write # deletes the saved plan once it is used
      pull-requests: write
      statuses: write
      deployments: write
      id-token: write
    with:
      working-directory: infra
      environment: production
      approval: command
      code: ${{ inputs.code }}
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
