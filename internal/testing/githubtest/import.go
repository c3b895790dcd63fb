package githubtest

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// ImportGit stores a revision of the git repository in dir, with its ancestors
// and their files, and returns its SHA. It moves no branch.
func (s *Server) ImportGit(dir, revision string) (string, error) {
	history, err := git(dir, "rev-list", "--parents", "--topo-order", "--reverse", revision, "--")
	if err != nil {
		return "", err
	}
	defer s.lock()()
	var sha string
	for line := range strings.Lines(string(history)) {
		shas := strings.Fields(line)
		if sha = shas[0]; s.commits[sha] != nil {
			continue
		}
		tree, err := readTree(dir, sha)
		if err != nil {
			return "", err
		}
		s.commits[sha] = &commit{sha, shas[1:], tree, s.nextID()}
	}
	return sha, nil
}

func readTree(dir, sha string) (map[string]string, error) {
	archive, err := git(dir, "archive", "--format=tar", sha)
	if err != nil {
		return nil, err
	}
	tree := map[string]string{}
	for files := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return tree, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(files)
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeSymlink {
			tree[header.Name] = string(content) + header.Linkname
		}
	}
}

func git(dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.Command("git", args...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return out, nil
}
