// Package actions talks to the GitHub Actions runner: inputs and the event in,
// outputs, the job summary and the log out. No text given to it can become a
// workflow command or an output of its own.
package actions

import (
	"crypto/rand"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/sethvargo/go-githubactions"
)

// MaxSummary is the size in bytes above which the runner drops a step's whole summary.
const MaxSummary = 1 << 20

var outputName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// Runner is one step's connection to the runner. It is safe for concurrent use.
type Runner struct {
	action *githubactions.Action

	mu         sync.Mutex
	stdout     io.Writer
	summarized int
}

// New returns a Runner that reads the step's environment through getenv and logs to stdout.
func New(getenv func(string) string, stdout io.Writer) *Runner {
	return &Runner{
		action: githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(stdout)),
		stdout: stdout,
	}
}

// Input returns an input without surrounding white space, or "" if it is not set.
func (r *Runner) Input(name string) string { return r.action.GetInput(name) }

// SetOutput sets a step output. The value may hold any text.
func (r *Runner) SetOutput(name, value string) error {
	if !outputName.MatchString(name) {
		return fmt.Errorf("%q is not a legal output name", name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	end := "tfseal_" + rand.Text()
	return r.appendTo("output", "GITHUB_OUTPUT", name+"<<"+end+"\n"+value+"\n"+end)
}

// Summary appends Markdown and a newline to the job summary. It refuses text
// that would take the summary past MaxSummary, and so keeps what is there.
func (r *Runner) Summary(markdown string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := r.summarized + len(markdown) + len(githubactions.EOF)
	if size > MaxSummary {
		return fmt.Errorf("the job summary would be %d bytes, and GitHub drops one above %d", size, MaxSummary)
	}
	if err := r.appendTo("step-summary", "GITHUB_STEP_SUMMARY", markdown); err != nil {
		return err
	}
	r.summarized = size
	return nil
}

func (r *Runner) appendTo(command, variable, text string) (err error) {
	if r.action.Getenv(variable) == "" {
		return fmt.Errorf("%s is not set: this must run as a step of a GitHub Actions job", variable)
	}
	// The library reports a failed write only by panicking.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("writing %s: %v", variable, cause)
		}
	}()
	r.action.IssueFileCommand(&githubactions.Command{Name: command, Message: text})
	return nil
}
