package local

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/pkg/review"
)

// Review shows, as text, markdown or json, the review of a plan's JSON file,
// of stdin if name is "-", or the one that a bundle's folder holds.
func (s *Session) Review(ctx context.Context, name string, stdin io.Reader, format string) error {
	type result struct {
		review *review.Review
		err    error
	}
	// Reading a terminal or a pipe can block for ever, and must yield to Ctrl-C.
	done := make(chan result, 1)
	go func() {
		r, err := s.readReview(ctx, name, stdin)
		done <- result{r, err}
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case read := <-done:
		if read.err != nil {
			return read.err
		}
		if err := s.show(read.review, format); err != nil {
			return err
		}
		return s.In.FailOnMet(read.review.Verdict)
	}
}

func (s *Session) readReview(ctx context.Context, name string, in io.Reader) (*review.Review, error) {
	if isFolder(name) {
		return s.sealedReview(name)
	}
	checkout, work, err := s.work(ctx, s.In.WorkingDirectory)
	if err != nil {
		return nil, err
	}
	p := work.Policy
	p.Expect, p.Details = s.In.Expect, cmp.Or(s.In.Details, p.Details)
	if err := p.Validate(); err != nil {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	}
	if name == "-" {
		name = "standard input"
	} else {
		f, err := os.Open(name)
		if err != nil {
			return nil, exit.Errorf(exit.Unreadable, "%w; name the output of terraform show -json", err)
		}
		defer f.Close()
		in = f
	}
	r, err := s.reviewWithPolicies(ctx, checkout, work.Config.Environment, in, p)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func (s *Session) sealedReview(dir string) (*review.Review, error) {
	b, err := bundle.Open(dir)
	if err != nil {
		return nil, err
	}
	r, err := b.Review()
	if err != nil {
		return nil, &exit.Error{Code: exit.Unreadable, Err: err}
	}
	if len(s.In.Expect) > 0 || s.In.Details != "" && s.In.Details != r.Details {
		return nil, exit.Errorf(exit.Usage, "a bundle's review is sealed, so --expect and --details cannot change it; pass them to plan")
	}
	return r, nil
}

func (s *Session) show(r *review.Review, format string) error {
	switch format {
	case "json":
		return r.WriteJSON(s.Out)
	case "markdown":
		_, err := io.WriteString(s.Out, render.Markdown(r, render.Options{Heading: true, Rest: "`tfseal review` shows all of it as text or JSON."}))
		return err
	default:
		return render.Text(s.Out, r, s.Color)
	}
}
