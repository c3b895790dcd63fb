# Plans every root and keeps one issue open for each root that has drifted from
# its source. It applies nothing. Copy workflows/drift.yml to use it.
name: tfseal drift

on:
  workflow_call:
    inputs:
      environment:
        description: The environment of a root for which .tfseal.yml names none.
        type: string
        default: production
      runs-on:
        description: A runner label, or a JSON list of labels.
        type: string
        default: ubuntu-latest
      runtime:
        description: Where tfseal runs, container or host. Choose host for roots that call the runner's programs.
        type: string
        default: container
      plan-environment:
        description: A GitHub environment for the plan jobs. {0} stands for the root's environment, as in "{0}-plan".
        type: string
      before-plan:
        description: Bash commands to run after cloud login and before planning.
        type: string

      # Cloud login: one value, or lines of "environment: value". See docs/how-to/cloud-login.md.
      aws-region: {type: string}
      aws-plan-role: {type: string}
      aws-session-seconds: {type: string}
      google-identity-provider: {type: string}
      google-plan-service-account: {type: string}
      azure-tenant-id: {type: string}
      azure-subscription-id: {type: string}
      azure-plan-client-id: {type: string}

      # The action's inputs, with the action's defaults. See docs/reference.md.
      working-directory: {type: string}
      tool: {type: string}
      terraform-version: {type: string}
      terraform-path: {type: string}
      terraform-mirror: {type: string}
      terraform-mirror-key: {type: string}
      workspace: {type: string}
      variables: {type: string}
      var-file: {type: string}
      backend-config: {type: string}
      target: {type: string}
      parallelism: {type: string}
      lock: {type: boolean, default: true}
      lock-timeout: {type: string}
      details: {type: string}

    secrets:
      plan-env:
        description: NAME=value lines for Terraform while it plans.
      TFSEAL_PLAN_ENV:
        description: plan-env, as a secret of the plan environment.
      action-token:
        description: A token that can read tfseal's own repository, where that is private.

defaults:
  run:
    shell: bash

jobs:
  discover:
    runs-on: &runner ${{ fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    permissions:
      contents: read
      actions: read
    outputs:
      order: ${{ steps.discover.outputs.order }}
      matrix: ${{ steps.discover.outputs.matrix }}
    steps:
      - &checkout
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The action at this workflow's own commit, as in terraform.yml.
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
        env:
          RUNTIME: ${{ inputs.runtime }}
        run: .tfseal-action/scripts/use-runtime "$RUNTIME"
      - id: discover
        name: Find the roots
        uses: ./.tfseal-action
        with:
          command: discover
          settings: ${{ toJSON(inputs) }}
          apply-on: never

  drift:
    name: drift ${{ matrix.name }}
    needs: discover
    if: fromJSON(needs.discover.outputs.matrix || '[]')[0]
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.discover.outputs.matrix || '[]') }}
    runs-on: *runner
    environment: ${{ format(inputs.plan-environment, matrix.environment) }}
    permissions:
      contents: read
      actions: read
      issues: write
      id-token: write
    steps:
      - *checkout
      - *get-tfseal
      - *choose-runtime
      - name: Log in to read
        if: inputs.aws-plan-role || inputs.google-plan-service-account || inputs.azure-plan-client-id
        uses: ./.tfseal-action/.github/actions/cloud-login
        with:
          phase: plan
          environment: ${{ matrix.environment }}
          runtime: ${{ inputs.runtime }}
          aws-region: ${{ inputs.aws-region }}
          aws-role: ${{ inputs.aws-plan-role }}
          aws-session-seconds: ${{ inputs.aws-session-seconds }}
          google-identity-provider: ${{ inputs.google-identity-provider }}
          google-service-account: ${{ inputs.google-plan-service-account }}
          azure-tenant-id: ${{ inputs.azure-tenant-id }}
          azure-subscription-id: ${{ inputs.azure-subscription-id }}
          azure-client-id: ${{ inputs.azure-plan-client-id }}
      - name: before-plan
        if: inputs.before-plan
        env:
          COMMANDS: ${{ inputs.before-plan }}
          TFSEAL_ENVIRONMENT: ${{ matrix.environment }}
        run: bash -eo pipefail -c "$COMMANDS"
      - name: Look for drift
        uses: ./.tfseal-action
        with:
          command: drift
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          batch: ${{ matrix.batch }}
          terraform-env: ${{ secrets.TFSEAL_PLAN_ENV || secrets.plan-env }}
