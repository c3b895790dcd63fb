name: checkout
description: Stands in for actions/checkout, and for what GitHub does around a job and act does not.
inputs:
  repository: {description: "Ignored, since act leaves job.workflow_repository empty."}
  ref: {description: The commit.}
  path: {description: "Set where the workflow gets tfseal itself, or the test marks a job's start."}
  token: {description: Ignored.}
  fetch-depth: {description: 0 for all history., default: "1"}
  persist-credentials: {description: Ignored.}
runs:
  using: node20
  main: index.js
  post: index.js
