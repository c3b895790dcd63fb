//go:build unix

package terragrunt

import (
	"os"
	"os/exec"
	"syscall"
)

// startDetached gives Terragrunt its own session, which a terminal's Ctrl-C does not reach.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// interruptAll reaches a running hook too, which Terragrunt would tell only much later.
func interruptAll(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGINT) // it may have ended already
}
