// Package git reads a checkout by running the git program.
//
// Git never prompts, runs no hook and takes no optional lock, so reading
// leaves the checkout as it was. Paths are slash-separated and relative to
// the top of the work tree. A revision is never read as an option.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var (
	// ErrNoRepository means that a folder is not inside a git checkout.
	ErrNoRepository = errors.New("not inside a git checkout")
	// ErrMissing means that the git program is not installed.
	ErrMissing = errors.New("git is not on PATH")
	// ErrUnknownRevision means that the checkout does not hold a commit.
	ErrUnknownRevision = errors.New("no such commit in this checkout")
	// ErrNoMergeBase means that the history at hand joins two commits nowhere.
	ErrNoMergeBase = errors.New("no common ancestor in this checkout")
)

// Repo is a git checkout. It is safe for concurrent use.
type Repo struct {
	program string
	top     string
	env     []string
}

// Open finds the checkout that holds dir, whoever owns it. Git is looked up
// on env's PATH and runs with env, less the variables that would point it at
// another repository.
func Open(ctx context.Context, dir string, env []string) (*Repo, error) {
	top, err := findTop(dir)
	if err != nil {
		return nil, err
	}
	program, err := findProgram(env)
	if err != nil {
		return nil, err
	}
	r := &Repo{program: program, top: top, env: environment(env, top)}
	if _, err := r.run(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("open the checkout at %s: %w", top, err)
	}
	return r, nil
}

// Top returns the absolute path of the work tree, with symbolic links resolved.
func (r *Repo) Top() string { return r.top }

func findTop(dir string) (string, error) {
	at, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	at, err = filepath.EvalSymlinks(at)
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, nil
		}
		parent := filepath.Dir(at)
		if parent == at {
			return "", fmt.Errorf("%s: %w", dir, ErrNoRepository)
		}
		at = parent
	}
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, r.program, args...)
	c.Dir = r.top
	c.Env = r.env
	c.WaitDelay = 5 * time.Second
	return c
}

func (r *Repo) run(ctx context.Context, args ...string) ([]byte, error) {
	return output(ctx, r.command(ctx, args...))
}

func output(ctx context.Context, c *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	c.Stderr = &stderr
	out, err := c.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("git %s: %w", c.Args[1], ctx.Err())
	default:
		return nil, fmt.Errorf("git %s: %s (%w)", c.Args[1], strings.Join(strings.Fields(stderr.String()), " "), err)
	}
}

// saidNo reports whether git answered a question with no, rather than failed.
func saidNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
