// Command consumer is the second part of the live check. It writes the files of
// a repository that uses tfseal, and then asks GitHub what became of its runs.
// Run it at the top of a checkout of tfseal. See docs/live-check.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/github"
)

const usage = `use one of:
  consumer first DIR OWNER/tfseal@REF    writes the README's caller and one root
  consumer second DIR OWNER/tfseal@REF   writes the monorepo caller and a root that reads the first
  consumer judge OWNER/REPO              checks what the runs did, with the token in GH_TOKEN`

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 3 && steps[args[0]] != nil:
		files, err := steps[args[0]](os.DirFS("."), args[2])
		if err != nil {
			return err
		}
		return write(args[1], files)
	case len(args) == 2 && args[0] == "judge":
		api, err := github.New(github.Options{Repository: args[1], Token: os.Getenv("GH_TOKEN")})
		if err != nil {
			return err
		}
		return judge(ctx, api, os.Stdout)
	default:
		return errors.New(usage)
	}
}

func write(dir string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
