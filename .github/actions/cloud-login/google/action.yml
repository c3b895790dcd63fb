name: tfseal Google Cloud login
description: Takes a job's Google Cloud identity by OIDC. A part of tfseal's reusable workflows, and no public interface.

inputs:
  phase: {description: plan or apply., required: true}
  leg: {description: "The job's matrix values, as JSON.", required: true}
  settings: {description: "The workflow's inputs, as JSON.", required: true}

runs:
  using: composite
  steps:
    - id: chosen
      shell: bash
      env:
        ENVIRONMENT: ${{ fromJSON(inputs.leg).environment }}
        ALL_GOOGLE_IDENTITY_PROVIDER: ${{ fromJSON(inputs.leg).identity.google-identity-provider || fromJSON(inputs.settings).google-identity-provider }}
        ALL_GOOGLE_SERVICE_ACCOUNT: ${{ fromJSON(inputs.leg).identity[format('google-{0}-service-account', inputs.phase)] || fromJSON(inputs.settings)[format('google-{0}-service-account', inputs.phase)] }}
      run: '"$GITHUB_ACTION_PATH/../choose.sh"'

    # It writes its credentials file into the workspace, where the container sees it.
    - if: steps.chosen.outputs.GOOGLE_SERVICE_ACCOUNT
      uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
      with:
        workload_identity_provider: ${{ steps.chosen.outputs.GOOGLE_IDENTITY_PROVIDER }}
        service_account: ${{ steps.chosen.outputs.GOOGLE_SERVICE_ACCOUNT }}
