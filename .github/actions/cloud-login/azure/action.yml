name: tfseal Azure login
description: Takes a job's Azure identity by OIDC. A part of tfseal's reusable workflows, and no public interface.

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
        ALL_AZURE_TENANT_ID: ${{ fromJSON(inputs.leg).identity.azure-tenant-id || fromJSON(inputs.settings).azure-tenant-id }}
        ALL_AZURE_SUBSCRIPTION_ID: ${{ fromJSON(inputs.leg).identity.azure-subscription-id || fromJSON(inputs.settings).azure-subscription-id }}
        ALL_AZURE_CLIENT_ID: ${{ fromJSON(inputs.leg).identity[format('azure-{0}-client-id', inputs.phase)] || fromJSON(inputs.settings)[format('azure-{0}-client-id', inputs.phase)] }}
      run: '"$GITHUB_ACTION_PATH/../choose.sh"'

    # Only for az and kubelogin, which the container lacks.
    - if: steps.chosen.outputs.AZURE_CLIENT_ID && fromJSON(inputs.settings).runtime == 'host'
      uses: azure/login@f5d393ae46f8fde4be8b75f32e3fc50e654ad0ca # v3.0.1
      with:
        client-id: ${{ steps.chosen.outputs.AZURE_CLIENT_ID }}
        tenant-id: ${{ steps.chosen.outputs.AZURE_TENANT_ID }}
        subscription-id: ${{ steps.chosen.outputs.AZURE_SUBSCRIPTION_ID }}

    - if: steps.chosen.outputs.AZURE_CLIENT_ID
      shell: bash
      env:
        CLIENT_ID: ${{ steps.chosen.outputs.AZURE_CLIENT_ID }}
        TENANT_ID: ${{ steps.chosen.outputs.AZURE_TENANT_ID }}
        SUBSCRIPTION_ID: ${{ steps.chosen.outputs.AZURE_SUBSCRIPTION_ID }}
      run: '"$GITHUB_ACTION_PATH/export.sh"'
