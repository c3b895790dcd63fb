package local

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/scaffold"
)

// Init writes the repository's first workflow and settings, and prints what is
// left to do as a shell script.
func (s *Session) Init(ctx context.Context, o scaffold.Options) error {
	checkout, err := s.Sys.Locate(ctx, cmp.Or(s.In.WorkingDirectory, "."))
	if err != nil {
		return err
	}
	o.Environment, o.Approval, o.AllowSelfApproval = s.In.Environment, string(s.In.Approval), s.In.AllowSelfApproval
	o.Getenv = s.Sys.Getenv
	if o.Branch == "" {
		o.Branch = s.defaultBranch(ctx, checkout.Top)
	}
	files, steps, err := scaffold.Plan(ctx, checkout.Top, o)
	if err == nil {
		err = scaffold.Write(checkout.Top, files, o.Force)
	}
	if errors.Is(err, scaffold.ErrOption) || errors.Is(err, scaffold.ErrNoRoot) || errors.Is(err, scaffold.ErrExists) {
		return &exit.Error{Code: exit.Usage, Err: err}
	} else if err != nil {
		return err
	}
	for _, file := range files {
		s.Sys.Console.Print("Wrote " + file.Path)
	}
	_, err = io.WriteString(s.Out, steps)
	return err
}

// defaultBranch is origin's, else master where there is no main, else empty.
func (s *Session) defaultBranch(ctx context.Context, top string) string {
	repo, err := git.Open(ctx, top, s.Sys.Env)
	if err != nil {
		return ""
	}
	branch, _ := repo.DefaultBranch(ctx) // it is only a guess
	if branch == "" && !repo.Has(ctx, "refs/heads/main") && repo.Has(ctx, "refs/heads/master") {
		return "master"
	}
	return branch
}
