name: tfseal hook
description: Runs a user's commands. A part of tfseal's reusable workflows, and no public interface.

inputs:
  commands: {description: The Bash commands., required: true}
  leg: {description: "The job's matrix values, as JSON.", required: true}
  hook-env: {description: Secret NAME=value lines.}
  receipt-path: {description: "The job's receipts, one per line."}

runs:
  using: composite
  steps:
    - shell: bash
      env:
        TFSEAL_COMMANDS: ${{ inputs.commands }}
        TFSEAL_HOOK_ENV: ${{ inputs.hook-env }}
        TFSEAL_ENVIRONMENT: ${{ fromJSON(inputs.leg).environment }}
        TFSEAL_ROOTS: ${{ fromJSON(inputs.leg).roots }}
        RECEIPT_PATH: ${{ inputs.receipt-path }}
      run: '"$GITHUB_ACTION_PATH/run.sh"'
