// Command tfseal makes sure that the Terraform or OpenTofu plan that is applied
// is the one that a person approved.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tfseal/tfseal/internal/terragrunt"
)

// version is set by the linker in a release.
var version string

func main() {
	if terragrunt.IsRelay(os.Args[0]) {
		os.Exit(terragrunt.Relay(os.Args[1:]))
	}
	// The first signal cancels. The handlers stay, so later ones are swallowed
	// while Terraform saves its state, and so PID 1 gets them at all. Catching
	// SIGPIPE keeps a closed pipe from ending an apply halfway.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	os.Exit(run(ctx, os.Args[1:], process{env: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}))
}
