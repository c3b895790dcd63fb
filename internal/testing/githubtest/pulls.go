package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Pull describes a pull request.
type Pull struct {
	Author   string // "author" if empty
	Title    string
	Head     string // a branch
	HeadSHA  string // that branch's tip if empty; a fork's must be given
	Base     string // the default branch if empty
	MergeSHA string // the test merge, made up if empty or once either side moves; after Merge, the result
	Fork     bool
	Draft    bool
}

type pull struct {
	Pull
	baseSHA  string // as on GitHub, it follows the base only when the head moves
	created  time.Time
	mergedAt *time.Time
	brought  map[string]bool // the commits that the merge put on the base
	lag      int
	reviews  []wireReview
}

// MergeMethod is one of the ways to merge.
type MergeMethod string

// The ways to merge.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

// OpenPull opens a pull request and returns its number.
func (s *Server) OpenPull(p Pull) int {
	defer s.lock()()
	p.Author, p.Base = cmp.Or(p.Author, "author"), cmp.Or(p.Base, s.config.DefaultBranch)
	p.Title, p.HeadSHA = cmp.Or(p.Title, "Change "+p.Head), s.commit(cmp.Or(p.HeadSHA, s.tip(p.Head))).sha
	if !p.Fork {
		s.push(p.Head, p.HeadSHA)
	}
	i := s.addIssue(Issue{Title: p.Title, Author: s.account(p.Author).User})
	i.pull = &pull{Pull: p, created: s.stamp(), baseSHA: s.commit(s.tip(p.Base)).sha}
	return i.Number
}

// Pull returns a pull request as it is now. Issue gives its state and labels.
func (s *Server) Pull(number int) Pull {
	defer s.lock()()
	p := s.pull(number)
	s.testMerge(p)
	return p.Pull
}

// PushPull moves a pull request's head, in a fork too.
func (s *Server) PushPull(number int, sha string) {
	defer s.lock()()
	if p := s.pull(number); p.Fork {
		p.HeadSHA, p.baseSHA, p.MergeSHA = s.commit(sha).sha, s.tip(p.Base), ""
	} else {
		s.push(p.Head, sha)
	}
}

// SetTestMerge names the stored commit that a pull request's runs check out, until either side moves.
func (s *Server) SetTestMerge(number int, sha string) {
	defer s.lock()()
	s.pull(number).MergeSHA = s.commit(sha).sha
}

// Retarget changes a pull request's base.
func (s *Server) Retarget(number int, base string) {
	defer s.lock()()
	p := s.pull(number)
	p.Base, p.baseSHA, p.MergeSHA = base, s.commit(s.tip(base)).sha, ""
}

// ClosePull closes a pull request or an issue.
func (s *Server) ClosePull(number int) {
	defer s.lock()()
	s.issue(number).State = "closed"
}

// ReopenPull reopens a pull request that was not merged.
func (s *Server) ReopenPull(number int) {
	defer s.lock()()
	p := s.pull(number)
	if p.mergedAt != nil {
		panic(misuse("#%d is merged", number))
	}
	if s.issue(number).State, p.MergeSHA = "open", ""; !p.Fork {
		s.push(p.Head, cmp.Or(s.tip(p.Head), p.HeadSHA))
	}
}

// Merge merges an open pull request and returns the base's new tip. That is sha,
// if given; the commits are made here unless sha is already stored.
func (s *Server) Merge(number int, method MergeMethod, sha string) string {
	defer s.lock()()
	p, i := s.pull(number), s.issue(number)
	if i.State != "open" {
		panic(misuse("#%d is not open", number))
	}
	base := s.tip(p.Base)
	if s.commits[sha] == nil {
		sha = s.makeMerge(base, p.HeadSHA, method, cmp.Or(sha, s.newSHA()))
	}
	p.brought = s.ancestors(sha)
	for old := range s.ancestors(base) {
		delete(p.brought, old)
	}
	i.State, p.mergedAt, p.MergeSHA, p.lag = "closed", new(s.stamp()), sha, s.config.Switches.CommitPullLag
	s.push(p.Base, sha)
	if move := s.activityOf("refs/heads/"+p.Base, sha); move != nil {
		move.Type = "pr_merge"
	}
	return sha
}

func (s *Server) makeMerge(base, head string, method MergeMethod, sha string) string {
	tree, parents := s.merged([]string{base, head}), []string{base}
	switch method {
	case MergeCommit:
		parents = append(parents, head)
	case Rebase:
		var earlier []*commit
		for onBase, c := s.ancestors(base), s.commit(head); len(c.parents) > 0 && !onBase[c.parents[0]]; {
			c = s.commit(c.parents[0])
			earlier = append(earlier, c)
		}
		for _, c := range slices.Backward(earlier) {
			copied := &commit{s.newSHA(), parents, maps.Clone(s.commit(parents[0]).tree), s.nextID()}
			replay(copied.tree, s.commit(c.parents[0]).tree, c.tree)
			s.commits[copied.sha], parents = copied, []string{copied.sha}
		}
	case Squash:
	}
	s.commits[sha] = &commit{sha, parents, tree, s.nextID()}
	return sha
}

func (s *Server) pull(number int) *pull {
	p := s.issue(number).pull
	if p == nil {
		panic(misuse("#%d is not a pull request", number))
	}
	return p
}

func (s *Server) testMerge(p *pull) string {
	if p.MergeSHA == "" {
		p.MergeSHA = s.addCommit(Commit{Parents: []string{cmp.Or(s.tip(p.Base), p.baseSHA), p.HeadSHA}})
	}
	return p.MergeSHA
}

type wireReview struct {
	ID        int64     `json:"id"`
	User      User      `json:"user"`
	State     string    `json:"state"`
	CommitID  string    `json:"commit_id"`
	Submitted time.Time `json:"submitted_at"`
}

// AddReview reviews a pull request at its present head: APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED.
func (s *Server) AddReview(number int, login, state string) {
	defer s.lock()()
	p := s.pull(number)
	p.reviews = append(p.reviews, wireReview{s.nextID(), s.account(login).User, state, p.HeadSHA, s.stamp()})
}

func (s *Server) listReviews(c *call) reply {
	i := s.findIssue(c.id("pull_number"))
	if i == nil || i.pull == nil {
		return notFound()
	}
	return list(s, c, i.pull.reviews, same)
}

type wireBranch struct {
	Ref  string         `json:"ref"`
	SHA  string         `json:"sha"`
	Repo wireRepository `json:"repo"`
}

type wirePull struct {
	Number   int         `json:"number"`
	State    string      `json:"state"`
	Title    string      `json:"title"`
	Draft    bool        `json:"draft"`
	User     User        `json:"user"`
	Head     wireBranch  `json:"head"`
	Base     wireBranch  `json:"base"`
	Merged   *bool       `json:"merged,omitempty"` // not in lists
	Created  time.Time   `json:"created_at"`
	MergedAt *time.Time  `json:"merged_at"`
	MergeSHA string      `json:"merge_commit_sha"`
	Labels   []wireLabel `json:"labels"`
	URL      string      `json:"html_url"`
}

func (s *Server) listedPull(i *issue) wirePull {
	p := i.pull
	return wirePull{
		Number: i.Number, State: i.State, Title: i.Title, Draft: p.Draft, User: i.Author,
		Head: wireBranch{p.Head, p.HeadSHA, s.repository(p.Fork)}, Base: wireBranch{p.Base, p.baseSHA, s.repository(false)},
		Created: p.created, MergedAt: p.mergedAt, MergeSHA: s.testMerge(p), Labels: each(i.Labels, label), URL: s.issuePage(i),
	}
}

func (s *Server) wholePull(i *issue) *wirePull {
	w := s.listedPull(i)
	w.Merged = new(w.MergedAt != nil)
	return &w
}

func (s *Server) getPull(c *call) reply {
	i := s.findIssue(c.id("pull_number"))
	if i == nil || i.pull == nil {
		return notFound()
	}
	return answer(http.StatusOK, s.wholePull(i))
}

func (s *Server) listPulls(c *call) reply {
	return list(s, c, newestFirst(s.issues, func(i *issue) bool { return i.pull != nil && i.inState(c) }), s.listedPull)
}

func (s *Server) listPullsOfCommit(c *call) reply {
	at := s.resolve(c.values["commit_sha"])
	if at == nil {
		return invalid("No commit found for SHA")
	}
	onDefault := s.ancestors(s.tip(s.config.DefaultBranch))[at.sha]
	return list(s, c, newestFirst(s.issues, func(i *issue) bool {
		switch p := i.pull; {
		case p == nil:
			return false
		case p.brought[at.sha]:
			p.lag--
			return p.lag < 0
		default:
			return !onDefault && (i.State == "open" || p.mergedAt != nil) && s.ancestors(p.HeadSHA)[at.sha]
		}
	}), s.listedPull)
}
