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
