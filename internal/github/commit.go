package github

import "strings"

// IsCommit reports whether sha names a commit. GitHub gives zeros for the side
// of a push on which the branch does not exist.
func IsCommit(sha string) bool { return strings.Trim(sha, "0") != "" }
