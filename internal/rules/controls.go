package rules

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/policy"
)

// Controls names the policies and checks that judge a root.
type Controls struct {
	// Policies has an item for each version of .tfseal.yml that lists any.
	Policies []PolicyFolders `json:"policies,omitempty"`
	Checks   []config.Check  `json:"checks,omitempty"`
}

// PolicyFolders are folders as one commit has them.
type PolicyFolders struct {
	Commit  string   `json:"commit"`
	Folders []string `json:"folders"`
	// Earlier is set if the commit precedes the change.
	Earlier bool `json:"earlier,omitzero"`
}

// Controls returns every version's policies and checks for a folder in an
// environment, so that a change can add to them and cannot take away.
func (f Files) Controls(dir, environment string) Controls {
	var c Controls
	for i, file := range f.All {
		if folders := file.Policies(dir, environment); len(folders) > 0 {
			c.Policies = append(c.Policies, PolicyFolders{Commit: f.Commits[i], Folders: folders, Earlier: i > 0})
		}
		for _, check := range file.Checks(dir, environment) {
			if !slices.Contains(c.Checks, check) {
				c.Checks = append(c.Checks, check)
			}
		}
	}
	return c
}

// Policies reads policy folders from git's objects, never from the work tree,
// which costs none of the token's requests. It is safe for concurrent use.
type Policies struct {
	// Token fetches the commits that a shallow checkout lacks.
	Token string
	Env   []string

	mu   sync.Mutex
	sets map[string]policy.Set
}

// Read returns the distinct sets among versions, from the checkout in top.
func (p *Policies) Read(ctx context.Context, top string, versions []PolicyFolders) ([]policy.Set, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var sets []policy.Set
	for _, version := range versions {
		set, err := p.read(ctx, top, version)
		if version.Earlier {
			set.Earlier = version.Commit
		}
		if err != nil {
			return nil, set.Explain(err)
		}
		if !slices.ContainsFunc(sets, set.Equal) {
			sets = append(sets, set)
		}
	}
	return sets, nil
}

func (p *Policies) read(ctx context.Context, top string, version PolicyFolders) (policy.Set, error) {
	key := fmt.Sprintf("%s %q", version.Commit, version.Folders)
	if set, ok := p.sets[key]; ok {
		return set, nil
	}
	repo, err := git.Open(ctx, top, p.Env)
	if err != nil {
		return policy.Set{}, err
	}
	if err := repo.Fetch(ctx, p.Token, 1, version.Commit); err != nil {
		return policy.Set{}, fmt.Errorf("fetch the policies of commit %.12s: %w", version.Commit, err)
	}
	set, err := policy.ReadCommit(ctx, repo, version.Commit, version.Folders)
	if err != nil {
		return policy.Set{}, err
	}
	if p.sets == nil {
		p.sets = map[string]policy.Set{}
	}
	p.sets[key] = set
	return set, nil
}
