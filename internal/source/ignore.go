package source

import (
	"path"
	"strings"
)

// ActionCheckout is where the reusable workflow checks out tfseal's own action.
const ActionCheckout = ".tfseal-action"

// neverSource reports whether a path is something that tools keep beside the
// source, and that differs between two checkouts of one commit.
func neverSource(name string) bool {
	if within(ActionCheckout, name) {
		return true
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == ".terraform" || privateFolder(part) {
			return true
		}
	}
	return privateFile(path.Base(name))
}

func privateFolder(base string) bool {
	return base == ".git" || base == "terraform.tfstate.d" || base == ".terragrunt-cache" || base == ".terragrunt-stack"
}

// privateFile recognizes state, its backups and locks, crash logs and the
// credentials that login actions drop. It accepts no name that Terraform would
// load as configuration or variables.
func privateFile(base string) bool {
	shaped := func(prefix, suffix string) bool {
		return strings.HasPrefix(base, prefix) && strings.HasSuffix(base, suffix)
	}
	switch {
	case shaped("", ".tfstate"), shaped(".", ".lock.info"), shaped("crash.", ".log"):
		return true
	case shaped("", ".backup"):
		return strings.Contains(base, ".tfstate.")
	default:
		return shaped("gha-creds-", ".json") && strings.Count(base, ".") == 1
	}
}
