# Asks github.com what it has not documented. See docs/live-check.md.
name: live check

on:
  workflow_dispatch:
    inputs:
      follow-up:
        description: Leave this empty. The check sets it on a run that it starts, which then does nothing.

permissions: {}

jobs:
  open:
    if: ${{ !inputs.follow-up }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: write
      contents: read
      id-token: write
      pull-requests: read
      statuses: write
    outputs:
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false
      - uses: ./test/live
        with:
          stage: open
          environment: tfseal-live-check

  gated:
    needs: open
    environment: tfseal-live-check
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
      deployments: write
      id-token: write
      statuses: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false
      - uses: ./test/live
        with:
          stage: gated
          environment: tfseal-live-check
          open-attempt: ${{ needs.open.outputs.attempt }}
