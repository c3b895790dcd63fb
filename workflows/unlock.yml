# Releases a state lock that a lost or cancelled job left behind, once a reviewer
# of the root's environment approves. Give it your main workflow's cloud login.
name: unlock
on:
  workflow_dispatch:
    inputs:
      root:
        description: The root whose state is locked.
        required: true
      environment:
        description: Its environment.
        type: environment
        required: true
      lock:
        description: The lock's id, from the failed run's message.
        required: true
permissions: {}
jobs:
  unlock:
    uses: your-org/tfseal/.github/workflows/unlock.yml@v1
    permissions:
      contents: read
      actions: read
      deployments: read
      id-token: write
    with:
      roots: ${{ inputs.root }}
      only-environment: ${{ inputs.environment }}
      unlock: ${{ inputs.lock }}
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
