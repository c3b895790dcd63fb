package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// PlanOptions are the options of Plan. Variables are in Config.
type PlanOptions struct {
	// Out is the plan file to write. Empty saves none, for a convergence check.
	Out         string
	Targets     []string
	Exclude     []string // OpenTofu only
	Replace     []string
	Destroy     bool
	RefreshOnly bool
	NoLock      bool
	// Planned, from ReadVariables, makes a convergence check use an earlier
	// plan's values, whatever the environment and the variable files say now.
	Planned Variables
	Output  Output
}

// PlanResult is what a plan reported, even if it failed.
type PlanResult struct {
	ExitCode    int
	Changes     bool        // the tool's exit code was 2
	Planned     []Operation // moves, imports and outputs are not among them
	Diagnostics []Diagnostic
}

// Plan makes a plan. A nil error means that Out, if given, is a complete new
// plan that only its owner can read; after an error there is no file at Out.
// A failure of the tool is an *Error.
func (r *Root) Plan(ctx context.Context, opts PlanOptions) (PlanResult, error) {
	if opts.Out == "" {
		return r.plan(ctx, opts)
	}
	var err error
	opts.Out, err = filepath.Abs(opts.Out)
	if err != nil {
		return PlanResult{}, err
	}
	// The tool leaves an older file alone after some errors, and writes a partial one after others.
	if err := os.Remove(opts.Out); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return PlanResult{}, fmt.Errorf("removing the earlier plan file: %w", err)
	}
	result, err := r.plan(ctx, opts)
	if err == nil {
		err = protectPlan(opts.Out)
	}
	if err != nil {
		os.Remove(opts.Out)
	}
	return result, err
}

func (r *Root) plan(ctx context.Context, opts PlanOptions) (PlanResult, error) {
	if err := r.prepare(ctx); err != nil {
		return PlanResult{}, err
	}
	c := r.command("plan", append(r.streamArgs("plan"), planArgs(opts)...)...)
	if err := r.passVariables(c, opts.Planned); err != nil {
		return PlanResult{}, err
	}
	events := &tracker{out: opts.Output}
	ended, err := r.runLines(ctx, c, events.line, opts.Output.Stderr)
	if err != nil {
		return PlanResult{}, err
	}
	result := PlanResult{ExitCode: ended.code, Planned: events.planned, Diagnostics: events.diagnostics}
	// A Go program that crashes exits with 2 as well, but never prints the summary.
	if ended.interrupted || ended.code != 0 && (ended.code != 2 || !events.summarized) {
		failure := r.failure(ctx, c, ended, events.diagnostics)
		result.Diagnostics = failure.Diagnostics
		return result, failure
	}
	result.Changes = ended.code == 2
	return result, nil
}

func planArgs(opts PlanOptions) []string {
	args := []string{"-detailed-exitcode"}
	if opts.Out != "" {
		args = append(args, "-out="+opts.Out)
	}
	if opts.Destroy {
		args = append(args, "-destroy")
	}
	if opts.RefreshOnly {
		args = append(args, "-refresh-only")
	}
	if opts.NoLock {
		args = append(args, "-lock=false")
	}
	for _, address := range opts.Targets {
		args = append(args, "-target="+address)
	}
	for _, address := range opts.Exclude {
		args = append(args, "-exclude="+address)
	}
	for _, address := range opts.Replace {
		args = append(args, "-replace="+address)
	}
	return args
}

func protectPlan(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("plan succeeded but wrote no plan file: %w", err)
	}
	if info.Size() == 0 {
		return errors.New("plan succeeded but its plan file is empty")
	}
	if isBookmark(path) {
		return errBookmark
	}
	return os.Chmod(path, 0o600)
}

// ShowJSON streams a saved plan's JSON, which holds every secret in clear, to w.
func (r *Root) ShowJSON(ctx context.Context, plan string, w io.Writer) error {
	return r.show(ctx, plan, w, "-json")
}

// ShowText streams a saved plan's text to w. The tool masks secrets there, but
// not all copies of them.
func (r *Root) ShowText(ctx context.Context, plan string, w io.Writer) error {
	return r.show(ctx, plan, w)
}

func (r *Root) show(ctx context.Context, plan string, w io.Writer, flags ...string) error {
	c, err := r.showCommand(ctx, plan, flags...)
	if err != nil {
		return err
	}
	return r.stream(ctx, c, w)
}

func (r *Root) showCommand(ctx context.Context, plan string, flags ...string) (*command, error) {
	plan, err := planFile(plan)
	if err != nil {
		return nil, err
	}
	if isPlanJSON(plan) {
		return nil, &Error{Command: "reading the plan file", cause: ErrUnsupported, Diagnostics: []Diagnostic{{
			Severity: SeverityError, Summary: "The plan file holds a plan's JSON, which cannot be applied", Detail: "Only the binary file that plan -out writes can. Make a new plan.",
		}}}
	}
	c, err := r.staticCommand(ctx, "show", append([]string{"show", "-no-color"}, flags...)...)
	if err != nil {
		return nil, err
	}
	collectLess(c, plan)
	c.args = append(c.args, plan)
	return c, nil
}

// planFile returns an absolute path, which the tool cannot take for an option.
func planFile(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("plan file: %w", err)
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return "", fmt.Errorf("plan file %s is empty or not a file", path)
	}
	if isBookmark(path) {
		return "", errBookmark
	}
	return filepath.Abs(path)
}
