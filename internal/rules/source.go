package rules

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/record"
)

// Source reads .tfseal.yml from GitHub, once for each commit. It is safe for concurrent use.
type Source struct {
	api *github.Client

	mu    sync.Mutex
	files map[string]*config.File
}

// NewSource returns a repository's Source. It makes no request.
func NewSource(api *github.Client) *Source {
	return &Source{api: api, files: map[string]*config.File{}}
}

// At returns the file at a commit. A commit without one has the empty file.
func (s *Source) At(ctx context.Context, commit string) (*config.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file := s.files[commit]; file != nil {
		return file, nil
	}
	data, err := s.api.FileAt(ctx, config.FileName, commit)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, fmt.Errorf("read %s at %s: %w", config.FileName, commit, err)
	}
	file, err := config.Parse(data)
	if err != nil {
		return nil, err
	}
	s.files[commit] = file
	return file, nil
}

// Before is At for an earlier commit. A file that did not parse counts as the
// empty one, which accepts no exception, so that the change which fixes it can pass.
func (s *Source) Before(ctx context.Context, commit string) (*config.File, error) {
	file, err := s.At(ctx, commit)
	if errors.Is(err, config.ErrInvalid) {
		return new(config.File), nil
	}
	return file, err
}

// Files returns the files that judge a plan of the commit now.
func (s *Source) Files(ctx context.Context, now string, earlier record.EarlierRules) (Files, error) {
	current, err := s.At(ctx, now)
	if err != nil {
		return Files{}, err
	}
	files := Files{All: []*config.File{current}, Commits: append([]string{now}, earlier.Commits...)}
	for _, commit := range earlier.Commits {
		file, err := s.Before(ctx, commit)
		if err != nil {
			return Files{}, err
		}
		files.All = append(files.All, file)
	}
	if earlier.Approval != "" {
		files.Approval, err = s.Before(ctx, earlier.Approval)
	}
	return files, err
}
