name: tfseal AWS login
description: Takes a job's AWS identity by OIDC. A part of tfseal's reusable workflows, and no public interface.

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
        ALL_AWS_REGION: ${{ fromJSON(inputs.leg).identity.aws-region || fromJSON(inputs.settings).aws-region }}
        ALL_AWS_ROLE: ${{ fromJSON(inputs.leg).identity[format('aws-{0}-role', inputs.phase)] || fromJSON(inputs.settings)[format('aws-{0}-role', inputs.phase)] }}
        ALL_AWS_SESSION_SECONDS: ${{ fromJSON(inputs.settings).aws-session-seconds }}
      run: '"$GITHUB_ACTION_PATH/../choose.sh"'

    - if: steps.chosen.outputs.AWS_ROLE
      uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
      with:
        aws-region: ${{ steps.chosen.outputs.AWS_REGION }}
        role-to-assume: ${{ steps.chosen.outputs.AWS_ROLE }}
        role-duration-seconds: ${{ steps.chosen.outputs.AWS_SESSION_SECONDS || 3600 }}
        role-session-name: tfseal-${{ inputs.phase }}-${{ github.run_id }}
