# For a maintainer who works alone, and so approves their own plans. Set up once:
#
#   gh api --method PUT 'repos/{owner}/{repo}/environments/production' \
#     -f 'reviewers[][type]=User' -F "reviewers[][id]=$(gh api user --jq .id)"
#   tfseal keygen                                 # prints a key and its recipient
#   gh secret set TFSEAL_KEY --env production     # paste the key, AGE-SECRET-KEY-1...
#   gh variable set TFSEAL_RECIPIENT              # paste the recipient, age1...
#
# Without GitHub Enterprise, a private repository has no required reviewers:
# start from command.yml there, and add allow-self-approval to it.
name: terraform
on:
  pull_request:
  push:
    branches: [main]
permissions: {}
jobs:
  terraform:
    uses: your-org/tfseal/.github/workflows/terraform.yml@v1
    permissions:
      contents: read
      actions: read
      pull-requests: write
      statuses: write
      deployments: write
      id-token: write
    with:
      working-directory: infra
      environment: production
      allow-self-approval: true
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}
