# Generated from internal/workflow by: go test ./cmd/tfseal -run Generated -update
#
# Releases one root's stuck state lock, once its environment has approved.
name: tfseal unlock

on:
  workflow_call:
    inputs: # docs/reference.md describes them
      environment: {type: string, default: production}
      runs-on: {type: string, default: ubuntu-latest}
      runtime: {type: string, default: container}
      timeout-minutes: {type: number, default: 360}
      max-parallel: {type: number, default: 256}
      before-apply: {type: string}
      archive-command: {type: string}
      aws-region: {type: string}
      aws-apply-role: {type: string}
      aws-session-seconds: {type: string}
      google-identity-provider: {type: string}
      google-apply-service-account: {type: string}
      azure-tenant-id: {type: string}
      azure-subscription-id: {type: string}
      azure-apply-client-id: {type: string}
      working-directory: {type: string}
      roots: {type: string}
      only-environment: {type: string}
      tool: {type: string}
      terraform-version: {type: string}
      terraform-path: {type: string}
      terragrunt-version: {type: string}
      terragrunt-path: {type: string}
      terraform-mirror: {type: string}
      terraform-mirror-key: {type: string}
      workspace: {type: string}
      variables: {type: string}
      var-file: {type: string}
      backend-config: {type: string}
      encryption-recipient: {type: string}
      receipt-retention-days: {type: string}
      approval: {type: string}
      approvers: {type: string}
      allow-self-approval: {type: boolean}
      unlock: {type: string}

    # An environment's secret replaces a passed secret of the same name. Its name
    # cannot have a hyphen, so such secrets have a second name.
    secrets:
      apply-env: {required: false}
      TFSEAL_APPLY_ENV: {required: false}
      hook-env: {required: false}
      TFSEAL_HOOK_ENV: {required: false}
      checkout-token: {required: false}
      action-token: {required: false}

defaults:
  run:
    shell: bash

jobs:
  discover:
    runs-on: &runner ${{ fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    permissions: {contents: read, actions: read}
    # Neither is ever empty, so that later jobs can tell if the runner dropped one.
    outputs:
      order: ${{ steps.discover.outputs.order || 'none' }}
      matrix: ${{ steps.discover.outputs.matrix || '[]' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      # `uses:` takes no expression, so the action comes from a checkout of this
      # workflow's own commit. An empty repository would mean the caller's, so
      # the sentence is there to make checkout fail.
      - &get-tfseal
        name: Get tfseal
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || 'unknown, as on GitHub Enterprise Server or an old runner, which tfseal does not support' }}
          ref: ${{ job.workflow_sha }}
          path: .tfseal-action
          token: ${{ secrets.action-token || github.token }} # zizmor: ignore[secrets-outside-env] every job needs the action
          persist-credentials: false
      - &choose-runtime
        name: Choose the runtime
        if: inputs.runtime != 'container'
        env: {RUNTIME: "${{ inputs.runtime }}"}
        run: .tfseal-action/scripts/use-runtime "$RUNTIME"
      - id: discover
        name: Find the root
        uses: ./.tfseal-action
        with: {command: discover, settings: "${{ toJSON(inputs) }}"}

  check-outputs:
    needs: discover
    if: ${{ !needs.discover.outputs.order || !needs.discover.outputs.matrix }}
    runs-on: *runner
    permissions: {}
    steps:
      - name: Check the outputs
        run: |
          echo "::error title=A job's output was dropped::GitHub drops an output that contains any line of a secret, so nothing was applied." \
            "The usual cause is a secret with JSON on several lines. Store it on one line (jq -c), and re-run all jobs."
          exit 1

  unlock:
    needs: discover
    if: needs.discover.outputs.order && fromJSON(needs.discover.outputs.matrix || '[]')[0]
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.discover.outputs.matrix || '[]').*.name }}", include: "${{ fromJSON(needs.discover.outputs.matrix || '[]') }}"}
    runs-on: ${{ matrix.runner || fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: ${{ matrix.environment }}
    permissions: {contents: read, actions: read, deployments: read, id-token: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {ref: "${{ matrix.ref }}", persist-credentials: false}
      - *get-tfseal
      - *choose-runtime
      - name: Fetch submodules and LFS files
        if: hashFiles('.gitmodules', '**/.gitattributes')
        uses: ./.tfseal-action/.github/actions/fetch
        with: {token: "${{ secrets.checkout-token || github.token }}"}
      - name: Log in to AWS
        if: matrix.identity.aws-apply-role || inputs.aws-apply-role
        uses: ./.tfseal-action/.github/actions/cloud-login/aws
        with: &apply-login {phase: apply, leg: "${{ toJSON(matrix) }}", settings: "${{ toJSON(inputs) }}"}
      - name: Log in to Google Cloud
        if: matrix.identity.google-apply-service-account || inputs.google-apply-service-account
        uses: ./.tfseal-action/.github/actions/cloud-login/google
        with: *apply-login
      - name: Log in to Azure
        if: matrix.identity.azure-apply-client-id || inputs.azure-apply-client-id
        uses: ./.tfseal-action/.github/actions/cloud-login/azure
        with: *apply-login
      - name: before-apply
        if: inputs.before-apply
        uses: ./.tfseal-action/.github/actions/hook
        with:
          commands: ${{ inputs.before-apply }}
          leg: ${{ toJSON(matrix) }}
          hook-env: ${{ secrets.TFSEAL_HOOK_ENV || secrets.hook-env }}
      - id: unlock
        name: Unlock
        uses: ./.tfseal-action
        with:
          command: unlock
          settings: ${{ toJSON(inputs) }}
          environment: ${{ matrix.environment }}
          terraform-env: ${{ secrets.TFSEAL_APPLY_ENV || secrets.apply-env }}
      - name: archive-command
        if: always() && inputs.archive-command && (steps.unlock.outputs.receipt-path)
        uses: ./.tfseal-action/.github/actions/hook
        with:
          commands: ${{ inputs.archive-command }}
          receipt-path: ${{ steps.unlock.outputs.receipt-path }}
          leg: ${{ toJSON(matrix) }}
          hook-env: ${{ secrets.TFSEAL_HOOK_ENV || secrets.hook-env }}
