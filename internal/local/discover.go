package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/git"
	md "github.com/tfseal/tfseal/internal/markdown"
)

// discovery is what discover prints.
type discovery struct {
	Roots    []listedRoot       `json:"roots"`
	Removed  []discover.Removal `json:"removed"`
	Unlisted []string           `json:"unlisted"`
	// Terragrunt is always empty, since units are among Roots. Programs may read it.
	Terragrunt []string `json:"terragrunt"`
	Problems   []string `json:"problems"`
	Notes      []string `json:"notes,omitempty"`

	templates []string
}

type listedRoot struct {
	config.Root
	Upstream []discover.Dependency `json:"upstream,omitempty"`
}

// Discover lists, as text or json, the roots that differ from the merge base
// with base. With no base it lists all of them.
func (s *Session) Discover(ctx context.Context, base, format string) error {
	checkout, err := s.Sys.Locate(ctx, cmp.Or(s.In.WorkingDirectory, "."))
	if err != nil {
		return err
	}
	cfg, err := checkout.Config()
	if err != nil {
		return err
	}
	repo, err := discover.Scan(checkout.Top, cfg, cmp.Or(s.In.Environment, flow.DefaultEnvironment))
	if err != nil {
		return err
	}
	d := discovery{Unlisted: repo.Unlisted, Problems: repo.Problems, templates: repo.Templates}
	roots := repo.Roots
	if base != "" {
		roots, d.Removed, err = s.since(ctx, checkout.Top, repo, base)
		if errors.Is(err, git.ErrNoRepository) || errors.Is(err, git.ErrUnknownRevision) || errors.Is(err, git.ErrNoMergeBase) {
			return exit.Errorf(exit.Usage, "base: %w; name a commit or branch that git has, with its history", err)
		} else if err != nil {
			return err
		}
	}
	for _, root := range roots {
		d.Roots = append(d.Roots, listedRoot{root, repo.Dependencies(root)})
	}
	d.Notes = repo.Notes(roots...)
	if format != "json" {
		return s.list(d)
	}
	data, err := json.Marshal(d, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = s.Out.Write(append(data, '\n'))
	}
	return err
}

func (s *Session) since(ctx context.Context, top string, repo *discover.Repository, base string) ([]config.Root, []discover.Removal, error) {
	history, err := git.Open(ctx, top, s.Sys.Env)
	if err != nil {
		return nil, nil, err
	}
	if base, err = history.MergeBase(ctx, base, "HEAD"); err != nil {
		return nil, nil, err
	}
	committed, changedErr := history.Changed(ctx, base, "HEAD")
	dirty, dirtyErr := history.Dirty(ctx)
	text, _, fileErr := history.FileAt(ctx, base, config.FileName)
	if err := errors.Join(changedErr, dirtyErr, fileErr); err != nil {
		return nil, nil, err
	}
	before, err := config.Parse(text)
	if err != nil {
		s.Sys.Warn("The base's " + config.FileName + " is invalid, so every root is listed, and removed ones cannot be found.")
		return repo.Roots, nil, nil //nolint:nilerr // the change that fixes the file must work
	}
	removed, err := repo.Removed(ctx, history, base, before)
	touched := slices.DeleteFunc(repo.TouchedSince(slices.Concat(committed, dirty), before), func(root config.Root) bool {
		return slices.ContainsFunc(removed, func(r discover.Removal) bool { return r.Gone && r.Dir == root.Dir })
	})
	return touched, removed, err
}

func (s *Session) list(d discovery) error {
	w := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	listRoots(w, d.Roots)
	for _, root := range d.Removed {
		fmt.Fprintf(w, "Removed: %s (%s). Nothing plans it any more, but its resources may still exist. Destroy them first.\n", md.Plain(root.Name), md.Plain(root.Environment))
	}
	for _, dir := range d.Unlisted {
		if slices.Contains(d.templates, dir) {
			fmt.Fprintf(w, "Not covered: %s looks like a template. Add it to ignore in %s, or to roots if it is deployed.\n", md.Plain(dir), config.FileName)
			continue
		}
		fmt.Fprintf(w, "Not covered: %s looks like a root. Add it to roots or to ignore in %s.\n", md.Plain(dir), config.FileName)
	}
	for _, problem := range d.Problems {
		fmt.Fprintf(w, "Problem: %s\n", md.Plain(problem))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(w, "Note: %s\n", md.Plain(note))
	}
	return w.Flush()
}

// listRoots has a column for dependencies only where there are some.
func listRoots(w io.Writer, roots []listedRoot) {
	switch {
	case len(roots) == 0:
		fmt.Fprintln(w, "No root to plan.")
	case slices.ContainsFunc(roots, func(root listedRoot) bool { return len(root.Upstream) > 0 }):
		fmt.Fprintln(w, "ROOT\tENVIRONMENT\tFOLDER\tDEPENDS ON")
		for _, root := range roots {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", md.Plain(root.Name), md.Plain(root.Environment), md.Plain(root.Dir), md.Plain(root.upstreamNames()))
		}
	default:
		fmt.Fprintln(w, "ROOT\tENVIRONMENT\tFOLDER")
		for _, root := range roots {
			fmt.Fprintf(w, "%s\t%s\t%s\n", md.Plain(root.Name), md.Plain(root.Environment), md.Plain(root.Dir))
		}
	}
}

func (r listedRoot) upstreamNames() string {
	var names []string
	for _, d := range r.Upstream {
		if d.Environment == r.Environment {
			names = append(names, d.Name)
		} else {
			names = append(names, d.Name+" ("+d.Environment+")")
		}
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}
