//go:build !unix

package check

import "os/exec"

// cancelWithChildren has no process groups to use here, so only the shell is ended.
func cancelWithChildren(*exec.Cmd) {}
