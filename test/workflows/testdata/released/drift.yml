# Plans every root on weekday mornings. Keeps one issue open for each root that
# has drifted, and closes it when the drift is gone.
name: drift
on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:
permissions: {}
jobs:
  drift:
    uses: your-org/tfseal/.github/workflows/drift.yml@v1
    permissions:
      contents: read
      actions: read
      issues: write
      id-token: write
