# Plans under the repository's policies and checks, applies after the merge, and deploys.
name: terraform
on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      follow-up:
        description: Leave this empty. tfseal sets it when it starts the next wave.
permissions: {}
jobs:
  terraform:
    uses: your-org/tfseal/.github/workflows/terraform.yml@v1
    permissions:
      contents: read
      actions: write # starts the next wave
      pull-requests: write
      statuses: write
      deployments: write
      id-token: write
    with:
      before-plan: |
        mkdir -p "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin"
        curl -fsSLO https://github.com/terraform-linters/tflint/releases/download/v0.62.1/tflint_linux_amd64.zip
        unzip -o tflint_linux_amd64.zip
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
      notice-webhook: ${{ secrets.SLACK_WEBHOOK }}
  deploy:
    needs: terraform
    if: fromJSON(needs.terraform.outputs.outputs).app.production
    runs-on: ubuntu-latest
    env:
      URL: ${{ fromJSON(needs.terraform.outputs.outputs).app.production.url }}
    steps:
      - run: echo "Deploying to $URL"
