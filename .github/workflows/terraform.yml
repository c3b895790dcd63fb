# Generated from internal/workflow by: go test ./cmd/tfseal -run Generated -update
#
# Plans the roots that a change touches, waits for a person, and applies exactly
# what they approved: discover -> plan -> report -> apply-1 ... apply-5 -> conclude
#
# There is no concurrency group, on purpose: a run that waits for approval would
# hold it and block newer commits. State locks keep applies apart.
name: tfseal

on:
  workflow_call:
    inputs: # docs/reference.md describes them
      environment: {type: string, default: production}
      apply-on: {type: string, default: merge}
      runs-on: {type: string, default: ubuntu-latest}
      runtime: {type: string, default: container}
      timeout-minutes: {type: number, default: 360}
      max-parallel: {type: number, default: 256}
      cache: {type: boolean}
      plan-environment: {type: string}
      before-plan: {type: string}
      before-apply: {type: string}
      archive-command: {type: string}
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
      create-workspace: {type: boolean}
      variables: {type: string}
      var-file: {type: string}
      backend-config: {type: string}
      target: {type: string}
      exclude: {type: string}
      replace: {type: string}
      destroy: {type: boolean}
      refresh-only: {type: boolean}
      parallelism: {type: string}
      lock: {type: boolean, default: true}
      lock-timeout: {type: string}
      expect: {type: string}
      carry: {type: string}
      source-paths: {type: string}
      details: {type: string}
      fail-on: {type: string}
      comment: {type: boolean, default: true}
      labels: {type: boolean}
      encryption-recipient: {type: string}
      unsafe-allow-plaintext: {type: boolean}
      retention-days: {type: string}
      receipt-retention-days: {type: string}
      keep-payload: {type: string}
      approval: {type: string}
      approvers: {type: string}
      code: {type: string}
      require-code: {type: boolean}
      allow-self-approval: {type: boolean}
      allow-older-commit: {type: boolean}
      allow-different-directory: {type: boolean}
      max-age: {type: string}
      on-difference: {type: string}
      check-convergence: {type: boolean, default: true}
      fail-on-divergence: {type: boolean}
      status-name: {type: string}

    # An environment's secret replaces a passed secret of the same name. Its name
    # cannot have a hyphen, so such secrets have a second name.
    secrets:
      encryption-key: {required: false}
      TFSEAL_KEY: {required: false}
      plan-env: {required: false}
      TFSEAL_PLAN_ENV: {required: false}
      apply-env: {required: false}
      TFSEAL_APPLY_ENV: {required: false}
      hook-env: {required: false}
      TFSEAL_HOOK_ENV: {required: false}
      notice-webhook: {required: false}
      checkout-token: {required: false}
      action-token: {required: false}

    outputs:
      changes: {value: "${{ jobs.report.outputs.changes }}"}
      to-add: {value: "${{ jobs.report.outputs.to-add }}"}
      to-change: {value: "${{ jobs.report.outputs.to-change }}"}
      to-destroy: {value: "${{ jobs.report.outputs.to-destroy }}"}
      verdict: {value: "${{ jobs.report.outputs.verdict }}"}
      comment-url: {value: "${{ jobs.report.outputs.comment-url }}"}
      stages: {value: "${{ jobs.report.outputs.matrix }}"}
      applied: {value: "${{ jobs.conclude.outputs.applied || 'false' }}"}
      outputs: {value: "${{ jobs.conclude.outputs.outputs || jobs.report.outputs.outputs || '{}' }}"}

defaults:
  run:
    shell: bash

# Only plan, which runs code that nobody has approved yet, names its permissions.
# The others have the caller's: they use `actions: write` and `deployments: write`
# where those are granted, and to name one would demand it of every caller.
jobs:
  discover:
    runs-on: &runner ${{ fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    # Neither is ever empty, so that later jobs can tell if the runner dropped one.
    outputs:
      order: ${{ steps.discover.outputs.order || 'none' }}
      matrix: ${{ steps.discover.outputs.matrix || '[]' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {fetch-depth: 0, persist-credentials: false}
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
        name: Find the roots
        uses: ./.tfseal-action
        with:
          command: discover
          settings: ${{ toJSON(inputs) }}
          notice-webhook: ${{ secrets.notice-webhook }} # zizmor: ignore[secrets-outside-env] this job has no environment

  plan:
    needs: discover
    if: needs.discover.outputs.order && fromJSON(needs.discover.outputs.matrix || '[]')[0]
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.discover.outputs.matrix || '[]').*.name }}", include: "${{ fromJSON(needs.discover.outputs.matrix || '[]') }}"}
    runs-on: &leg-runner ${{ matrix.runner || fromJSON(startsWith(inputs.runs-on, '[') && inputs.runs-on || toJSON(inputs.runs-on)) }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: {name: "${{ format(inputs.plan-environment, matrix.environment) }}", deployment: false}
    permissions: {contents: read, actions: read, deployments: read, id-token: write}
    steps:
      - &checkout
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {ref: "${{ matrix.ref }}", persist-credentials: false}
      - *get-tfseal
      - *choose-runtime
      - &fetch
        name: Fetch submodules and LFS files
        if: hashFiles('.gitmodules', '**/.gitattributes')
        uses: ./.tfseal-action/.github/actions/fetch
        with: {token: "${{ secrets.checkout-token || github.token }}"}
      - name: Restore the tool and providers
        if: inputs.cache
        uses: ./.tfseal-action/.github/actions/cache
        with: {phase: plan, roots: "${{ matrix.roots }}", versions: "${{ inputs.tool }} ${{ inputs.terraform-version }}"}
      - name: Log in to AWS
        if: matrix.identity.aws-plan-role || inputs.aws-plan-role
        uses: ./.tfseal-action/.github/actions/cloud-login/aws
        with: &plan-login {phase: plan, leg: "${{ toJSON(matrix) }}", settings: "${{ toJSON(inputs) }}"}
      - name: Log in to Google Cloud
        if: matrix.identity.google-plan-service-account || inputs.google-plan-service-account
        uses: ./.tfseal-action/.github/actions/cloud-login/google
        with: *plan-login
      - name: Log in to Azure
        if: matrix.identity.azure-plan-client-id || inputs.azure-plan-client-id
        uses: ./.tfseal-action/.github/actions/cloud-login/azure
        with: *plan-login
      - name: before-plan
        if: inputs.before-plan
        uses: ./.tfseal-action/.github/actions/hook
        with:
          commands: ${{ inputs.before-plan }}
          leg: ${{ toJSON(matrix) }}
          hook-env: ${{ secrets.TFSEAL_HOOK_ENV || secrets.hook-env }}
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
    if: ${{ !cancelled() && needs.discover.result == 'success' && needs.discover.outputs.order != 'none' }}
    runs-on: *runner
    outputs:
      matrix: ${{ steps.report.outputs.matrix || '[]' }}
      changes: ${{ steps.report.outputs.changes }}
      to-add: ${{ steps.report.outputs.to-add }}
      to-change: ${{ steps.report.outputs.to-change }}
      to-destroy: ${{ steps.report.outputs.to-destroy }}
      verdict: ${{ steps.report.outputs.verdict }}
      comment-url: ${{ steps.report.outputs.comment-url }}
      outputs: ${{ steps.report.outputs.outputs }}
    steps:
      - *get-tfseal
      - *choose-runtime
      - id: report
        name: Report
        if: needs.discover.outputs.order
        uses: ./.tfseal-action
        with:
          command: report
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          results: ${{ needs.plan.result }}
          notice-webhook: ${{ secrets.notice-webhook }} # zizmor: ignore[secrets-outside-env] this job has no environment
      - name: Check the outputs
        if: ${{ !cancelled() && !(needs.discover.outputs.order && needs.discover.outputs.matrix) }}
        run: &dropped |
          echo "::error title=A job's output was dropped::GitHub drops an output that contains any line of a secret, so nothing was applied." \
            "The usual cause is a secret with JSON on several lines. Store it on one line (jq -c), and re-run all jobs."
          exit 1

  # One job for each environment in turn, because a matrix cannot order its legs.
  apply-1:
    name: apply
    needs: [report]
    if: ${{ !cancelled() && needs.report.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[0] }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.report.outputs.matrix || '[]')[0].batches.*.name }}", include: "${{ fromJSON(needs.report.outputs.matrix || '[]')[0].batches }}"}
    runs-on: *leg-runner
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: &environment {name: "${{ matrix.environment }}", url: "${{ matrix.url }}"}
    steps: &apply-steps
      - *checkout
      - *get-tfseal
      - *choose-runtime
      - *fetch
      - name: Restore the tool and providers
        if: inputs.cache
        uses: ./.tfseal-action/.github/actions/cache
        with: {phase: apply, roots: "${{ matrix.roots }}", versions: "${{ inputs.tool }} ${{ inputs.terraform-version }}"}
      # One refused plan must not keep the job's other plans from applying.
      - id: verify
        name: Verify
        continue-on-error: true
        uses: ./.tfseal-action
        with:
          command: verify
          settings: ${{ toJSON(inputs) }}
          seal: ${{ matrix.seal }}
          environment: ${{ matrix.environment }}
          batch: ${{ matrix.batch }}
          encryption-key: ${{ secrets.TFSEAL_KEY || secrets.encryption-key }}
      - name: Stop if Verify refused every plan
        if: steps.verify.outcome != 'success' && steps.verify.outputs.admitted != 'true'
        run: exit 1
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
      - id: apply
        name: Apply
        uses: ./.tfseal-action
        with:
          command: apply
          settings: ${{ toJSON(inputs) }}
          seal: ${{ matrix.seal }}
          environment: ${{ matrix.environment }}
          batch: ${{ matrix.batch }}
          encryption-key: ${{ secrets.TFSEAL_KEY || secrets.encryption-key }}
          terraform-env: ${{ secrets.TFSEAL_APPLY_ENV || secrets.apply-env }}
      - name: Fail if Verify refused any plan
        if: steps.verify.outcome != 'success'
        run: exit 1
      - name: archive-command
        if: always() && inputs.archive-command && (steps.apply.outputs.receipt-path || steps.verify.outputs.receipt-path)
        uses: ./.tfseal-action/.github/actions/hook
        with:
          commands: ${{ inputs.archive-command }}
          receipt-path: ${{ steps.apply.outputs.receipt-path || steps.verify.outputs.receipt-path }}
          leg: ${{ toJSON(matrix) }}
          hook-env: ${{ secrets.TFSEAL_HOOK_ENV || secrets.hook-env }}

  apply-2:
    name: apply
    needs: [report, apply-1]
    if: ${{ !cancelled() && needs.apply-1.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[1] }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.report.outputs.matrix || '[]')[1].batches.*.name }}", include: "${{ fromJSON(needs.report.outputs.matrix || '[]')[1].batches }}"}
    runs-on: *leg-runner
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: *environment
    steps: *apply-steps

  apply-3:
    name: apply
    needs: [report, apply-2]
    if: ${{ !cancelled() && needs.apply-2.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[2] }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.report.outputs.matrix || '[]')[2].batches.*.name }}", include: "${{ fromJSON(needs.report.outputs.matrix || '[]')[2].batches }}"}
    runs-on: *leg-runner
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: *environment
    steps: *apply-steps

  apply-4:
    name: apply
    needs: [report, apply-3]
    if: ${{ !cancelled() && needs.apply-3.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[3] }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.report.outputs.matrix || '[]')[3].batches.*.name }}", include: "${{ fromJSON(needs.report.outputs.matrix || '[]')[3].batches }}"}
    runs-on: *leg-runner
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: *environment
    steps: *apply-steps

  apply-5:
    name: apply
    needs: [report, apply-4]
    if: ${{ !cancelled() && needs.apply-4.result == 'success' && fromJSON(needs.report.outputs.matrix || '[]')[4] }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix: {name: "${{ fromJSON(needs.report.outputs.matrix || '[]')[4].batches.*.name }}", include: "${{ fromJSON(needs.report.outputs.matrix || '[]')[4].batches }}"}
    runs-on: *leg-runner
    timeout-minutes: ${{ inputs.timeout-minutes }}
    environment: *environment
    steps: *apply-steps

  conclude:
    needs: [discover, report, apply-1, apply-2, apply-3, apply-4, apply-5]
    if: always() && needs.report.outputs.matrix != '[]' && (needs.report.outputs.matrix || needs.report.result == 'success')
    runs-on: *runner
    outputs:
      applied: ${{ needs.apply-1.result == 'success' && !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') }}
      outputs: ${{ steps.conclude.outputs.outputs }}
    steps:
      - *get-tfseal
      - *choose-runtime
      - id: conclude
        name: Conclude
        uses: ./.tfseal-action
        with:
          command: conclude
          settings: ${{ toJSON(inputs) }}
          order: ${{ needs.discover.outputs.order }}
          results: ${{ needs.apply-1.result }} ${{ needs.apply-2.result }} ${{ needs.apply-3.result }} ${{ needs.apply-4.result }} ${{ needs.apply-5.result }}
          notice-webhook: ${{ secrets.notice-webhook }} # zizmor: ignore[secrets-outside-env] this job has no environment
      - name: Check the outputs
        if: always() && !needs.report.outputs.matrix
        run: *dropped
