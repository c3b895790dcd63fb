package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var fullName = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// wholeHistory is the depth that git itself takes to mean no limit.
const wholeHistory = 1<<31 - 1

// Fetch makes sure that the checkout holds the commits, given by full name,
// each with depth commits of history (itself included; 0 means all). It asks
// origin only if something is missing, moves no branch, never makes a full
// clone shallow, and leaves what it writes to the checkout's owner.
//
// The token, if any, is sent to an HTTP origin alone. It appears in no
// argument, file or error.
func (r *Repo) Fetch(ctx context.Context, token string, depth int, commits ...string) error {
	if depth <= 0 {
		depth = wholeHistory
	}
	var missing []string
	for _, commit := range commits {
		if !fullName.MatchString(commit) {
			return fmt.Errorf("cannot fetch %q: it is not a full commit name", commit)
		}
		if !slices.Contains(missing, commit) && !r.hasHistory(ctx, commit, depth) {
			missing = append(missing, commit)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	shallow, err := r.run(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return err
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}
	if strings.TrimSpace(string(shallow)) == "true" {
		args = append(args, "--depth="+strconv.Itoa(depth))
	}
	return errors.Join(r.fetch(ctx, token, slices.Concat(args, []string{"origin"}, missing)), r.restoreOwner(ctx))
}

func (r *Repo) hasHistory(ctx context.Context, commit string, depth int) bool {
	line, err := r.FirstParents(ctx, commit, depth)
	if err != nil || len(line) == 0 {
		return false
	}
	if len(line) == depth {
		return true
	}
	parents, err := r.Parents(ctx, line[len(line)-1])
	return err == nil && len(parents) == 0
}

func (r *Repo) fetch(ctx context.Context, token string, args []string) error {
	out, err := r.run(ctx, "remote", "get-url", "origin")
	if err != nil {
		return err
	}
	c := r.command(ctx, args...)
	origin, err := url.Parse(strings.TrimSpace(string(out)))
	if token == "" || err != nil || origin.Scheme != "https" && origin.Scheme != "http" {
		_, err := output(ctx, c)
		return err
	}
	origin.User = nil
	key := "http." + origin.String() + ".extraHeader"
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	// The empty value drops the header that actions/checkout leaves behind:
	// GitHub refuses a request that has two.
	c.Env = configure(c.Env,
		setting{key, ""},
		setting{key, "Authorization: Basic " + basic},
		setting{"credential.helper", ""})
	_, err = output(ctx, c)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return errors.New(strings.NewReplacer(basic, "***", token, "***").Replace(err.Error()))
}
