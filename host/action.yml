# Generated from internal/options by: go test ./cmd/tfseal -run Generated -update
name: tfseal on the host
description: Apply only the Terraform or OpenTofu plan that a person approved, for the commit that is still current.
branding:
  icon: shield
  color: purple

inputs:
  command:
    description: "What to do: plan, verify, apply, discover, report, conclude, drift or unlock."
    required: true
  working-directory:
    description: "The root module. If empty, plan takes the current folder, discover finds the roots, and the action's apply takes the one that was planned."
  environment:
    description: "The environment that the plan is for. On GitHub the default is production."
  seal:
    description: "For verify and apply: the seal from the plan or report job's outputs."
  github-token:
    description: "The token for GitHub's API. Terraform never sees it."
    default: "${{ github.token }}"
  settings:
    description: "Several inputs as one JSON object, such as a reusable workflow's toJSON(inputs). An input that is set by itself overrides it."
  roots:
    description: "In a manual run: the roots to plan, separated by commas, spaces or lines. If empty, every root."
  only-environment:
    description: "In a manual run: plan only the roots of this environment."
  tool:
    description: "terraform, the default, or tofu."
  terraform-version:
    description: "The version to download. If empty: a version file, else the newest release that meets required_version. Apply takes the plan's."
  terraform-path:
    description: "An executable to use instead of a download."
  terragrunt-version:
    description: "The Terragrunt release for units. If empty: a version file, else the one that tfseal is tested with. Apply takes the plan's."
  terragrunt-path:
    description: "A Terragrunt executable to use instead of a download."
  terraform-mirror:
    description: "The URL of a mirror of the tool's releases."
  terraform-mirror-key:
    description: "The armored OpenPGP key that signs the mirror's checksums, if it is not the maker's."
  workspace:
    description: "The workspace. Apply takes the plan's, and refuses another."
  create-workspace:
    description: "Create the workspace if it does not exist. The default is false."
  variables:
    description: "One name=value per line, or name<<END for a value of several lines. Apply uses only ephemeral variables and encryption passphrases."
  var-file:
    description: "Variable files, relative to the root. One per line."
  backend-config:
    description: "Backend settings (name=value) or files. The plan stores them, so pass credentials in the environment instead. One per line."
  terraform-env:
    description: "Secret NAME=value lines for Terraform's environment. The values are masked."
  target:
    description: "Addresses to limit the plan to. One per line."
  exclude:
    description: "Addresses to leave out of the plan. Only OpenTofu has this. One per line."
  replace:
    description: "Addresses to replace. One per line."
  destroy:
    description: "Plan to destroy everything. The default is false."
  refresh-only:
    description: "Plan only to bring the state up to date. The default is false."
  parallelism:
    description: "How many operations run at once."
  lock:
    description: "Lock the state while planning. false lets a read-only identity plan. Apply always locks. The default is true."
  lock-timeout:
    description: "How long to wait for the state lock. The default is 300s."
  expect:
    description: "What this one change may touch: a line is PATTERN or ACTION[,ACTION] PATTERN."
  carry:
    description: "Build products to carry to apply, as globs relative to the root. Files made while planning need no entry. One per line."
  source-paths:
    description: "More files that can change what apply does, as globs relative to the repository. One per line."
  details:
    description: "values or names: how much a review shows. The default is names in a public repository, else values."
  fail-on:
    description: "Exit with 3 at this verdict or a worse one: care or do-not-apply."
  comment:
    description: "Comment on the pull request. The default is true."
  labels:
    description: "Label the pull request with the verdict. The default is false."
  encryption-recipient:
    description: "The age public keys to encrypt the payload to. One per line."
  encryption-key:
    description: "The age secret key. Keep it as a secret of the protected environment. One per line."
  unsafe-allow-plaintext:
    description: "Upload plans unencrypted. Whoever can read the repository can then read the state and variables in them. The default is false."
  retention-days:
    description: "How long the plan's artifacts live. The default is 30."
  receipt-retention-days:
    description: "How long a receipt's artifact lives. The default is 90."
  keep-payload:
    description: "Keep the payload once it is applied. The default is to keep it only if it is encrypted."
  approval:
    description: "How a plan is approved: environment, command or none. The default is environment."
  approvers:
    description: "The only logins that may approve. One per line."
  code:
    description: "In a manual run with approval: command, the code of the plan to apply."
  require-code:
    description: "Accept only an approval whose comment holds the plan's code. The default is false."
  allow-self-approval:
    description: "Let whoever requested the change approve it. The default is false."
  allow-older-commit:
    description: "Let a branch's older commit apply while newer ones leave its source scope untouched. The default is false."
  allow-different-directory:
    description: "Apply in another absolute directory than the plan's. The default is false."
  max-age:
    description: "How long a plan can be applied: 7d by default. Apply can shorten it, not lengthen it."
  on-difference:
    description: "What to do when a merged change plans otherwise than it was reviewed: report, refuse, or refuse-unless-same, which also refuses where tfseal cannot tell. The default is report."
  check-convergence:
    description: "Plan again after applying, to see that nothing is left to do. The default is true."
  fail-on-divergence:
    description: "Fail if that plan is not empty. The default is false."
  apply-on:
    description: "When plans apply: merge, pull-request or never. Other runs make a preview. If empty, this run applies."
  notice-webhook:
    description: "For report and conclude: a Slack incoming webhook's URL, to post when a plan waits for approval, is applied or fails."
  unlock:
    description: "For discover and unlock in a manual run: the id of a stuck state lock to release, in the one root that roots and only-environment name."
  status-name:
    description: "The commit status to use as a required check. It also keeps this workflow's comment apart from another's."
  order:
    description: "For plan, drift, report and conclude after discover: its order output."
  batch:
    description: "For a matrix job: its batch. If empty, all of them."
  results:
    description: "For report and conclude: the results of the jobs before them. One per line."

outputs:
  changes:
    description: "true if there is something to apply. From discover: true if there is something to plan."
  to-add:
    description: "Resources to create, replacements included."
  to-change:
    description: "Resources to update in place."
  to-destroy:
    description: "Resources to destroy, replacements included."
  verdict:
    description: "safe, care or do-not-apply: the worst among the plans."
  seal:
    description: "What apply needs. Empty unless exactly one environment has something to apply."
  code:
    description: "The first 16 digits of the seal, which an approver can paste."
  plan-digest:
    description: "The SHA-256 of the binary plan, where there is one plan."
  comment-url:
    description: "The comment on the pull request."
  decision:
    description: "apply, re-plan, hold or recover."
  reason:
    description: "Why the decision is not apply."
  admitted:
    description: "From verify: true if at least one of the job's plans passed, even if the step failed because another did not."
  receipt-path:
    description: "The receipt, relative to the workspace. One per line for several roots."
  apply-completed:
    description: "yes, no or not-checked: Terraform applied the whole plan."
  intent-executed:
    description: "yes, no or not-checked: the head had not moved on when it finished."
  converged:
    description: "yes, no or not-checked: a new plan afterwards found nothing to do."
  outputs:
    description: "JSON: the values that export-outputs names, by root and then environment."
  order:
    description: "From discover: the digest of the work order. Empty if the run has nothing to do."
  matrix:
    description: "JSON. From discover, the batches to plan. From report, the environments to apply in order, each with its seal and batches."

runs:
  using: node24
  main: index.js
