package githubtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Commit describes a commit. Its tree is its first parent's, with what a second
// parent changed since they parted, and then Files and Removed. A file that is
// removed, and added elsewhere with the same content, counts as renamed.
type Commit struct {
	SHA     string // made up if empty
	Parents []string
	Files   map[string]string // path to content
	Removed []string
}

type commit struct {
	sha     string
	parents []string
	tree    map[string]string
	order   int64 // greater than any ancestor's
}

// AddCommit stores a commit and returns its SHA. It moves no branch, and leaves a known SHA as it is.
func (s *Server) AddCommit(c Commit) string {
	defer s.lock()()
	return s.addCommit(c)
}

// CommitTo commits files on a branch and pushes it. A new branch starts from the default one.
func (s *Server) CommitTo(branch string, files map[string]string) string {
	defer s.lock()()
	c := Commit{Files: files}
	if parent := cmp.Or(s.tip(branch), s.tip(s.config.DefaultBranch)); parent != "" {
		c.Parents = []string{parent}
	}
	sha := s.addCommit(c)
	s.push(branch, sha)
	return sha
}

// Push points a branch at a commit, by force if need be, and returns where it
// was. Its open pull requests follow. An empty sha deletes the branch and closes them.
func (s *Server) Push(branch, sha string) (before string) {
	defer s.lock()()
	return s.push(branch, sha)
}

// Tip returns the commit of a branch, or "".
func (s *Server) Tip(branch string) string {
	defer s.lock()()
	return s.tip(branch)
}

// Tag points a tag at a commit.
func (s *Server) Tag(name, sha string, annotated bool) {
	defer s.lock()()
	if s.commit(sha); annotated {
		object := s.newSHA()
		s.tags[object], sha = sha, object
	}
	s.refs["refs/tags/"+name] = sha
}

// Parents returns a commit's parents.
func (s *Server) Parents(sha string) []string {
	defer s.lock()()
	return slices.Clone(s.commit(sha).parents)
}

// Tree returns a commit's files, from path to content.
func (s *Server) Tree(sha string) map[string]string {
	defer s.lock()()
	return maps.Clone(s.commit(sha).tree)
}

func (s *Server) tip(branch string) string { return s.refs["refs/heads/"+branch] }

func (s *Server) newSHA() string {
	return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, s.nextID())))
}

func (s *Server) commit(sha string) *commit {
	if s.commits[sha] == nil {
		panic(misuse("there is no commit %q", sha))
	}
	return s.commits[sha]
}

// resolve finds the commit that a SHA, a ref, a branch or a tag names, or nil.
func (s *Server) resolve(name string) *commit {
	sha := cmp.Or(s.refs[name], s.tip(name), s.refs["refs/tags/"+name], name)
	return s.commits[cmp.Or(s.tags[sha], sha)]
}

func (s *Server) addCommit(c Commit) string {
	if c.SHA == "" {
		c.SHA = s.newSHA()
	}
	if s.commits[c.SHA] != nil {
		return c.SHA
	}
	tree := map[string]string{}
	if len(c.Parents) > 0 {
		tree = s.merged(c.Parents)
	}
	for _, path := range c.Removed {
		delete(tree, path)
	}
	maps.Copy(tree, c.Files)
	s.commits[c.SHA] = &commit{c.SHA, slices.Clone(c.Parents), tree, s.nextID()}
	return c.SHA
}

// merged returns the tree of a merge. Where both sides changed a file, the later parent wins.
func (s *Server) merged(parents []string) map[string]string {
	tree := maps.Clone(s.commit(parents[0]).tree)
	for _, sha := range parents[1:] {
		var from map[string]string
		if base := s.mergeBase(parents[0], sha); base != nil {
			from = base.tree
		}
		replay(tree, from, s.commit(sha).tree)
	}
	return tree
}

// replay makes in tree the changes that lead from one tree to another.
func replay(tree, from, to map[string]string) {
	for _, f := range difference(from, to) {
		delete(tree, f.Previous)
		if tree[f.Path] = to[f.Path]; f.Status == "removed" {
			delete(tree, f.Path)
		}
	}
}

// ancestors includes the commit itself.
func (s *Server) ancestors(sha string) map[string]bool {
	seen := map[string]bool{}
	for todo := []string{sha}; len(todo) > 0; todo = todo[1:] {
		if c := s.commits[todo[0]]; c != nil && !seen[c.sha] {
			seen[c.sha], todo = true, append(todo, c.parents...)
		}
	}
	return seen
}

func (s *Server) mergeBase(a, b string) (base *commit) {
	ofA := s.ancestors(a)
	for sha := range s.ancestors(b) {
		if c := s.commits[sha]; ofA[sha] && (base == nil || c.order > base.order) {
			base = c
		}
	}
	return base
}

func (s *Server) push(branch, sha string) (before string) {
	ref := "refs/heads/" + branch
	before = s.refs[ref]
	if delete(s.refs, ref); sha != "" {
		s.refs[ref] = s.commit(sha).sha
	}
	s.addActivity(ref, before, sha)
	for _, i := range s.issues {
		p := i.pull
		if p == nil || i.State != "open" {
			continue
		}
		isHead := !p.Fork && p.Head == branch
		if isHead && sha != "" {
			p.HeadSHA, p.baseSHA = sha, s.tip(p.Base)
		}
		if isHead || p.Base == branch {
			if p.MergeSHA = ""; sha == "" {
				i.State = "closed"
			}
		}
	}
	return before
}

type changedFile struct {
	Path     string `json:"filename"`
	Previous string `json:"previous_filename,omitempty"`
	Status   string `json:"status"`
}

func difference(from, to map[string]string) []changedFile {
	gone := map[string][]string{} // by content
	for _, path := range slices.Sorted(maps.Keys(from)) {
		if _, kept := to[path]; !kept {
			gone[from[path]] = append(gone[from[path]], path)
		}
	}
	files := []changedFile{}
	for _, path := range slices.Sorted(maps.Keys(to)) {
		switch old, existed := from[path]; {
		case existed && old != to[path]:
			files = append(files, changedFile{Path: path, Status: "modified"})
		case existed:
		case len(gone[to[path]]) > 0:
			files = append(files, changedFile{path, gone[to[path]][0], "renamed"})
			gone[to[path]] = gone[to[path]][1:]
		default:
			files = append(files, changedFile{Path: path, Status: "added"})
		}
	}
	for _, paths := range gone {
		for _, path := range paths {
			files = append(files, changedFile{Path: path, Status: "removed"})
		}
	}
	slices.SortFunc(files, func(a, b changedFile) int { return strings.Compare(a.Path, b.Path) })
	return files
}
