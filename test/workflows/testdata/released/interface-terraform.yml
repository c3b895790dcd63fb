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
