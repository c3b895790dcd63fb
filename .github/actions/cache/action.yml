name: tfseal cache
description: Keeps the tool and providers between jobs. A part of tfseal's reusable workflows, and no public interface.

inputs:
  phase: {description: "plan saves the cache too, and apply only restores it.", required: true}
  roots: {description: "The job's folders, one per line.", required: true}
  versions: {description: The inputs that choose the tool.}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        ROOTS: ${{ inputs.roots }}
        VERSIONS: ${{ inputs.versions }}
      run: '"$GITHUB_ACTION_PATH/prepare.sh"'

    - if: inputs.phase == 'plan'
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .tfseal/cache
        key: ${{ steps.prepare.outputs.key }}

    - if: inputs.phase != 'plan'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .tfseal/cache
        key: ${{ steps.prepare.outputs.key }}
