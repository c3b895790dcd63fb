#!/usr/bin/env bash
# Adds the submodules and LFS files of the checkout in the current folder.
# A failure is only a warning, because the roots may not need what is missing.
# tfseal refuses a root that has an empty submodule or an LFS pointer.
set -euo pipefail

# configure sets an option for this script only, so that no file holds the token.
export GIT_TERMINAL_PROMPT=0 GIT_CONFIG_COUNT=${GIT_CONFIG_COUNT:-0}
configure() {
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}

credentials=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\r\n')
echo "::add-mask::$credentials"
configure "http.$GITHUB_SERVER_URL/.extraheader" "Authorization: basic $credentials"
configure "url.$GITHUB_SERVER_URL/.insteadOf" "git@${GITHUB_SERVER_URL#*://}:"
configure "url.$GITHUB_SERVER_URL/.insteadOf" "ssh://git@${GITHUB_SERVER_URL#*://}/"

# One at a time, so that a private submodule does not keep the others out.
fetch_submodules() {
  local entry path
  while IFS= read -r -d '' entry; do
    path=${entry#*$'\n'}
    if ! GIT_LFS_SKIP_SMUDGE=1 git submodule --quiet update --init --recursive --depth 1 -- ":(literal)$path" </dev/null; then
      echo "::warning::Could not fetch the submodule ${path//[^[:alnum:]._\/ -]/?}. If it is private, pass a token that can read it as the secret checkout-token."
    fi
  done < <(git config --file .gitmodules --null --get-regexp '^submodule\..*\.path$')
}

fetch_lfs_files() {
  if ! has_lfs_files; then
    return
  fi
  if ! git lfs version >/dev/null 2>&1; then
    echo "::warning::The repository has LFS files, and this runner has no git-lfs. Install it if a root needs them."
    return
  fi
  configure filter.lfs.clean 'git-lfs clean -- %f'
  configure filter.lfs.smudge 'git-lfs smudge -- %f'
  configure filter.lfs.process 'git-lfs filter-process'
  if ! git lfs pull || ! git submodule --quiet foreach --recursive git lfs pull; then
    echo "::warning::Could not fetch all LFS files. Git's error is above."
  fi
}

has_lfs_files() {
  local list="git ls-files ':(attr:filter=lfs)'"
  [ -n "$(sh -c "$list" && git submodule --quiet foreach --recursive "$list")" ]
}

if [ -f .gitmodules ]; then
  fetch_submodules
fi
fetch_lfs_files
