# Plans the roots that a change touches, waits for a person, and applies exactly
# what they approved. Copy a caller from workflows/ to use it.
#
#   discover -> plan (a matrix) -> report -> apply-1 ... apply-5 -> conclude
#
# There is no concurrency group, on purpose: a run that waits for approval would
# hold it and block newer commits. State locks keep applies apart.
name: tfseal

on:
  workflow_call:
    inputs:
      environment:
        description: The GitHub environment that guards a root for which .tfseal.yml names none.
        type: string
        default: production
      apply-on:
        description: When plans are applied, one of merge, pull-request and never.
        type: string
        default: merge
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
      before-apply:
        description: Bash commands to run after the checks and cloud login, and before applying.
        type: string
      archive-command:
        description: Bash commands to run after an apply, a refusal or a failure. RECEIPT_PATH lists the receipts, one a line.
        type: string

      # Cloud login: one value, or lines of "environment: value". See docs/how-to/cloud-login.md.
      aws-region: {type: string}
      aws-plan-role: {type: string}
      aws-apply-role: {type: string}
      aws-session-seconds: {type: string}
      google-identity-provider: {type: string}
      google-plan-service-account: {type: string}
      google-apply-service-account: {type: string}
      azure-tenant-id: {type: string}
      azure-subscription-id: {type: string}
      azure-plan-client-id: {type: string}
      azure-apply-client-id: {type: string}

      # The action's inputs, with the action's defaults. See docs/reference.md.
      working-directory: {type: string}
      roots: {type: string}
      only-environment: {type: string}
      tool: {type: string}
      terraform-version: {type: string}
      terraform-path: {type: string}
      terraform-mirror: {type: string}
      terraform-mirror-key: {type: string}
      workspace: {type: string}
      create-workspace: {type: boolean}
      variables: {type: string}
      var-file: {type: string}
      backend-config: {type: string}
      target: {type: string}
      replace: {type: string}
      destroy: {type: boolean}
      refresh-only: {type: boolean}
      parallelism: {type: string}
      lock: {type: boolean, default: true}
      lock-timeout: {type: string}
      expect: {type: string}
      carry: {type: string}
      source-paths: {type: string}
      retention-days: {type: string}
      receipt-retention-days: {type: string}
      keep-payload: {type: string}
      max-age: {type: string}
      encryption-recipient: {type: string}
      unsafe-allow-plaintext: {type: boolean}
      approval: {type: string}
      approvers: {type: string}
      code: {type: string}
      require-code: {type: boolean}
      allow-self-approval: {type: boolean}
      allow-older-commit: {type: boolean}
      allow-different-directory: {type: boolean}
      on-difference: {type: string}
      check-convergence: {type: boolean, default: true}
      fail-on-divergence: {type: boolean}
      comment: {type: boolean, default: true}
      labels: {type: boolean}
      details: {type: string}
      fail-on: {type: string}
      status-name: {type: string}

    secrets:
      encryption-key:
        description: The age key that opens saved plans.
      plan-env:
        description: NAME=value lines for Terraform while it plans.
      apply-env:
        description: NAME=value lines for Terraform while it applies.
      # An environment's secret replaces a passed secret of the same name, and
      # its name cannot have a hyphen.
      TFSEAL_KEY:
        description: encryption-key, as a secret of the environment.
      TFSEAL_PLAN_ENV:
        description: plan-env, as a secret of the plan environment.
      TFSEAL_APPLY_ENV:
        description: apply-env, as a secret of the environment.
      action-token:
        description: A token that can read tfseal's own repository, where that is private.

    outputs:
      changes:
        description: Whether any plan has changes.
        value: ${{ jobs.report.outputs.changes }}
      to-add:
        description: Resources to add, over all plans.
        value: ${{ jobs.report.outputs.to-add }}
      to-change:
        description: Resources to change, over all plans.
        value: ${{ jobs.report.outputs.to-change }}
      to-destroy:
        description: Resources to destroy, over all plans.
        value: ${{ jobs.report.outputs.to-destroy }}
      verdict:
        description: The worst verdict, one of safe, care and do-not-apply.
        value: ${{ jobs.report.outputs.verdict }}
      comment-url:
        description: The pull request comment.
        value: ${{ jobs.report.outputs.comment-url }}
      stages:
        description: A JSON list of what this run set out to apply, with each environment's seal.
        value: ${{ jobs.report.outputs.matrix }}
      applied:
        description: true when there was something to apply and every stage applied it.
        value: ${{ jobs.conclude.outputs.applied || 'false' }}

defaults:
  run:
    shell: bash

jobs:
  discover:
    runs-on: &runner ${{ fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    permissions:
      contents: read
      actions: read
      pull-requests: write
      statuses: write
      deployments: write
    outputs:
      order: ${{ steps.discover.outputs.order }}
      matrix: ${{ steps.discover.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      # `uses:` takes no expression, so the action comes from a checkout of this
      # very workflow's commit. An empty repository would mean the caller's: the
      # sentence makes checkout fail instead.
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

  plan:
    name: plan ${{ matrix.name }}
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
      deployments: read
      id-token: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ matrix.ref }}
          persist-credentials: false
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
      - name: Plan
        uses: ./.tfseal-action
        with:
          command: plan
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          batch: ${{ matrix.batch }}
          terraform-env: ${{ secrets.TFSEAL_PLAN_ENV || secrets.plan-env }}

  report:
    needs: [discover, plan]
    if: ${{ !cancelled() && needs.discover.outputs.order }}
    runs-on: *runner
    outputs:
      matrix: ${{ steps.report.outputs.matrix }}
      changes: ${{ steps.report.outputs.changes }}
      to-add: ${{ steps.report.outputs.to-add }}
      to-change: ${{ steps.report.outputs.to-change }}
      to-destroy: ${{ steps.report.outputs.to-destroy }}
      verdict: ${{ steps.report.outputs.verdict }}
      comment-url: ${{ steps.report.outputs.comment-url }}
    steps:
      - *get-tfseal
      - *choose-runtime
      - id: report
        name: Report
        uses: ./.tfseal-action
        with:
          command: report
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          results: ${{ needs.plan.result }}

  # One job a stage, because a matrix cannot order its legs. The apply jobs name
  # no permissions and so have the caller's: only `approval: command` needs
  # `actions: write`, and asking for it here would demand it of every caller.
  apply-1:
    name: apply ${{ matrix.leg.name }}
    needs: report
    if: ${{ !cancelled() && needs.report.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[0] }}
    strategy:
      fail-fast: false
      matrix:
        stage: ["${{ fromJSON(needs.report.outputs.matrix || '[]')[0] }}"]
        leg: ${{ fromJSON(needs.report.outputs.matrix || '[]')[0].batches }}
    runs-on: *runner
    environment: &stage-environment
      name: ${{ matrix.stage.environment }}
      url: ${{ matrix.stage.url }}
    steps: &apply-steps
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ matrix.stage.ref }}
          persist-credentials: false
      - *get-tfseal
      - *choose-runtime
      - id: verify
        name: Verify
        uses: ./.tfseal-action
        with:
          command: verify
          settings: ${{ toJSON(inputs) }}
          seal: ${{ matrix.stage.seal }}
          environment: ${{ matrix.stage.environment }}
          approval: ${{ matrix.stage.approval }}
          approvers: ${{ matrix.stage.approvers }}
          batch: ${{ matrix.leg.batch }}
          encryption-key: ${{ secrets.TFSEAL_KEY || secrets.encryption-key }}
      - name: Log in to write
        if: inputs.aws-apply-role || inputs.google-apply-service-account || inputs.azure-apply-client-id
        uses: ./.tfseal-action/.github/actions/cloud-login
        with:
          phase: apply
          environment: ${{ matrix.stage.environment }}
          runtime: ${{ inputs.runtime }}
          aws-region: ${{ inputs.aws-region }}
          aws-role: ${{ inputs.aws-apply-role }}
          aws-session-seconds: ${{ inputs.aws-session-seconds }}
          google-identity-provider: ${{ inputs.google-identity-provider }}
          google-service-account: ${{ inputs.google-apply-service-account }}
          azure-tenant-id: ${{ inputs.azure-tenant-id }}
          azure-subscription-id: ${{ inputs.azure-subscription-id }}
          azure-client-id: ${{ inputs.azure-apply-client-id }}
      - name: before-apply
        if: inputs.before-apply
        env:
          COMMANDS: ${{ inputs.before-apply }}
          TFSEAL_ENVIRONMENT: ${{ matrix.stage.environment }}
        run: bash -eo pipefail -c "$COMMANDS"
      - id: apply
        name: Apply
        uses: ./.tfseal-action
        with:
          command: apply
          settings: ${{ toJSON(inputs) }}
          terraform-env: ${{ secrets.TFSEAL_APPLY_ENV || secrets.apply-env }}
          seal: ${{ matrix.stage.seal }}
          environment: ${{ matrix.stage.environment }}
          approval: ${{ matrix.stage.approval }}
          approvers: ${{ matrix.stage.approvers }}
          batch: ${{ matrix.leg.batch }}
          encryption-key: ${{ secrets.TFSEAL_KEY || secrets.encryption-key }}
      - name: archive-command
        if: always() && inputs.archive-command && (steps.apply.outputs.receipt-path || steps.verify.outputs.receipt-path)
        env:
          COMMANDS: ${{ inputs.archive-command }}
          RECEIPT_PATH: ${{ steps.apply.outputs.receipt-path || steps.verify.outputs.receipt-path }}
          TFSEAL_ENVIRONMENT: ${{ matrix.stage.environment }}
        run: bash -eo pipefail -c "$COMMANDS"

  apply-2:
    name: apply ${{ matrix.leg.name }}
    needs: [report, apply-1]
    if: ${{ !cancelled() && needs.apply-1.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[1] }}
    strategy:
      fail-fast: false
      matrix:
        stage: ["${{ fromJSON(needs.report.outputs.matrix || '[]')[1] }}"]
        leg: ${{ fromJSON(needs.report.outputs.matrix || '[]')[1].batches }}
    runs-on: *runner
    environment: *stage-environment
    steps: *apply-steps

  apply-3:
    name: apply ${{ matrix.leg.name }}
    needs: [report, apply-2]
    if: ${{ !cancelled() && needs.apply-2.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[2] }}
    strategy:
      fail-fast: false
      matrix:
        stage: ["${{ fromJSON(needs.report.outputs.matrix || '[]')[2] }}"]
        leg: ${{ fromJSON(needs.report.outputs.matrix || '[]')[2].batches }}
    runs-on: *runner
    environment: *stage-environment
    steps: *apply-steps

  apply-4:
    name: apply ${{ matrix.leg.name }}
    needs: [report, apply-3]
    if: ${{ !cancelled() && needs.apply-3.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[3] }}
    strategy:
      fail-fast: false
      matrix:
        stage: ["${{ fromJSON(needs.report.outputs.matrix || '[]')[3] }}"]
        leg: ${{ fromJSON(needs.report.outputs.matrix || '[]')[3].batches }}
    runs-on: *runner
    environment: *stage-environment
    steps: *apply-steps

  apply-5:
    name: apply ${{ matrix.leg.name }}
    needs: [report, apply-4]
    if: ${{ !cancelled() && needs.apply-4.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[4] }}
    strategy:
      fail-fast: false
      matrix:
        stage: ["${{ fromJSON(needs.report.outputs.matrix || '[]')[4] }}"]
        leg: ${{ fromJSON(needs.report.outputs.matrix || '[]')[4].batches }}
    runs-on: *runner
    environment: *stage-environment
    steps: *apply-steps

  conclude:
    needs: [discover, report, apply-1, apply-2, apply-3, apply-4, apply-5]
    if: always() && fromJSON(needs.report.outputs.matrix || '[]')[0]
    runs-on: *runner
    outputs:
      applied: ${{ needs.apply-1.result == 'success' && !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') }}
    steps:
      - *get-tfseal
      - *choose-runtime
      - name: Conclude
        uses: ./.tfseal-action
        with:
          command: conclude
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          results: ${{ needs.apply-1.result }} ${{ needs.apply-2.result }} ${{ needs.apply-3.result }} ${{ needs.apply-4.result }} ${{ needs.apply-5.result }}
