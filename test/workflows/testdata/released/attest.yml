# As one-root.yml, and GitHub signs each receipt, those of refusals too. The
# signature shows which workflow run vouched for the receipt. Check one with
#
#   gh attestation verify PLAN_FILE --repo OWNER/REPO --predicate-type https://tfseal.dev/receipt/v1
#
# In a private repository, attestations need GitHub Enterprise Cloud.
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
      encryption-recipient: ${{ vars.TFSEAL_RECIPIENT }}
    secrets:
      TFSEAL_KEY: ${{ secrets.TFSEAL_KEY }}

  # Only after a merge: a pull request's code could upload a receipt of its own making.
  receipts:
    needs: terraform
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    outputs:
      files: ${{ steps.list.outputs.files }}
    steps:
      - &download
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: tfreceipt-*
          path: receipts
      - id: list
        run: |
          files=$(find . -name receipt.json | jq --raw-input --null-input --compact-output '[inputs]')
          echo "files=$files" >>"$GITHUB_OUTPUT"

  attest:
    needs: receipts
    if: ${{ !cancelled() && fromJSON(needs.receipts.outputs.files || '[]')[0] }}
    strategy:
      fail-fast: false
      matrix:
        file: ${{ fromJSON(needs.receipts.outputs.files || '[]') }}
    runs-on: ubuntu-latest
    permissions:
      id-token: write
      attestations: write
    steps:
      - *download
      # A receipt is an in-toto Statement, and the action takes one in parts.
      - id: statement
        env:
          FILE: ${{ matrix.file }}
        run: |
          jq .predicate "$FILE" >predicate.json
          jq --raw-output '.subject[0] | select("\(.name) \(.digest.sha256)" | test("^[a-z.]+ [0-9a-f]{64}$"))
            | "name=\(.name)", "digest=sha256:\(.digest.sha256)"' "$FILE" >>"$GITHUB_OUTPUT"
      - if: steps.statement.outputs.digest
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.statement.outputs.name }}
          subject-digest: ${{ steps.statement.outputs.digest }}
          predicate-type: https://tfseal.dev/receipt/v1
          predicate-path: predicate.json
