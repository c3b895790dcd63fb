// Package check runs the commands under checks in .tfseal.yml, and turns what
// they report into findings.
package check

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Timeout is how long one check may run.
const Timeout = 20 * time.Minute

const (
	maxReport = 256 << 20 // bytes of SARIF or Infracost JSON
	maxLog    = 1 << 20   // bytes of any other output
)

// Root is where checks run.
type Root struct {
	// Dir is the root's folder on disk, and Name its path in the repository.
	Dir, Name string
	// Env is the whole environment.
	Env []string
}

// Result is what one check found. None of its text is redacted.
type Result struct {
	Findings []review.Reported
	// Cost is nil unless the check estimated it.
	Cost *review.Cost
	// Log is what the command printed, apart from its report.
	Log string
}

// Digest identifies a list of checks, in any order. It is empty if there are none.
func Digest(checks []config.Check) string {
	if len(checks) == 0 {
		return ""
	}
	var lines []string
	for _, c := range checks {
		lines = append(lines, fmt.Sprintf("%q %q %q %q\n", c.Name, c.Run, c.Format, c.Threshold))
	}
	slices.Sort(lines)
	return record.Digest([]byte(strings.Join(lines, "")))
}

// Run runs a check. One that gives no usable result has a red finding, whose
// address no exception for the check's own results covers.
func Run(ctx context.Context, c config.Check, root Root) Result {
	report, log := &output{limit: maxReport}, &output{limit: maxLog}
	stdout := report
	if c.Format == config.ExitCode {
		stdout = log
	}
	code, err := execute(ctx, c.Run, root, stdout, log)

	var result Result
	switch {
	case err != nil:
	case report.overflowed:
		err = fmt.Errorf("its report is larger than %d MiB", maxReport>>20)
	case c.Format == config.SARIF:
		result.Findings, err = readSARIF(c.Name, root.Name, report.data, code)
	case c.Format == config.Infracost:
		result, err = readInfracost(c, report.data, code)
	case code != 0:
		result.Findings = []review.Reported{{
			Rule: review.CheckResult, Severity: review.Red, Address: c.Name,
			Message: fmt.Sprintf("The check failed with exit code %d. Its output is in the plan's log.", code),
		}}
	}
	if err != nil {
		result.Findings = []review.Reported{{
			Rule: review.CheckResult, Severity: review.Red, Address: c.Name + " (no result)",
			Message: fmt.Sprintf("The check gave no result: %v. Its output is in the plan's log.", err),
		}}
	}
	result.Log = log.lines()
	return result
}

// execute returns the script's exit code, or an error if it did not run to its end.
func execute(ctx context.Context, script string, root Root, stdout, stderr *output) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("it did not finish in %v", Timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = root.Dir, root.Env
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// Something that the script left running may hold its pipes open.
	cmd.WaitDelay = 5 * time.Second
	cancelWithChildren(cmd)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("bash could not be started: %w", err)
	}
	_ = cmd.Wait() // ProcessState says how it ended

	code := cmd.ProcessState.ExitCode()
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case code == 126:
		return 0, errors.New("a program that it calls is not executable")
	case code == 127:
		return 0, errors.New("a program that it calls is not installed")
	case code < 0 || code == 137:
		return 0, errors.New("it was killed, perhaps for lack of memory")
	default:
		return code, nil
	}
}

// output keeps the start of a stream.
type output struct {
	limit      int
	data       []byte
	overflowed bool
}

func (o *output) Write(p []byte) (int, error) {
	room := o.limit - len(o.data)
	o.data = append(o.data, p[:min(len(p), room)]...)
	o.overflowed = o.overflowed || len(p) > room
	return len(p), nil
}

// lines drops a line that the limit cut, since half a secret is not recognized.
func (o *output) lines() string {
	text := string(o.data)
	if o.overflowed {
		return text[:strings.LastIndexByte(text, '\n')+1] + "[the rest was left out]\n"
	}
	return text
}
