name: tfseal fetch
description: Adds submodules and LFS files to a checkout. A part of tfseal's reusable workflows, and no public interface.

inputs:
  token: {description: A token that can read them., required: true}

runs:
  using: composite
  steps:
    - shell: bash
      env:
        TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/fetch.sh"'
