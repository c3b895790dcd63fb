package terragrunt

import (
	"errors"
	"os"
	"os/exec"
)

// startDetached fails, since the relay cannot inherit its pipes on Windows.
func startDetached(*exec.Cmd) error {
	return errors.New("tfseal runs Terragrunt only on Linux and macOS; use WSL")
}

func interruptAll(*os.Process) {}
