package githubtest

import (
	"cmp"
	"fmt"
	"strings"
)

type wireEvent struct {
	Action     string            `json:"action,omitempty"`
	Repository *wireRepository   `json:"repository,omitempty"`
	Sender     *User             `json:"sender,omitempty"`
	Number     int               `json:"number,omitempty"`
	Pull       *wirePull         `json:"pull_request,omitempty"`
	Issue      *wireIssue        `json:"issue,omitempty"`
	Comment    *Comment          `json:"comment,omitempty"`
	MergeGroup *wireMergeGroup   `json:"merge_group,omitempty"`
	Ref        string            `json:"ref,omitempty"`
	Before     string            `json:"before,omitempty"`
	After      string            `json:"after,omitempty"`
	Deleted    *bool             `json:"deleted,omitempty"`
	Forced     *bool             `json:"forced,omitempty"`
	Inputs     map[string]string `json:"inputs,omitempty"`
	Workflow   string            `json:"workflow,omitempty"`
	Schedule   string            `json:"schedule,omitempty"`
}

type wireMergeGroup struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
	BaseRef string `json:"base_ref"`
}

// event settles the run's commit, ref and actor, and returns its payload.
func (r *Run) event() wireEvent {
	s, t := r.server, r.trigger
	e := wireEvent{Repository: new(s.repository(false)), Sender: &r.actor}
	actor := "author"
	switch t.Event {
	case "pull_request", "pull_request_target":
		actor = s.pull(t.Pull).Author
		r.pullEvent(&e)
	case "merge_group":
		p := s.pull(t.Pull)
		base := s.tip(p.Base)
		r.at(fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.Base, t.Pull, base), s.testMerge(p))
		s.refs[r.Ref] = r.SHA
		e.Action, e.MergeGroup = "checks_requested", &wireMergeGroup{r.SHA, r.Ref, base, "refs/heads/" + p.Base}
	case "push":
		r.at(t.Ref, "")
		e.Ref, e.After, e.Before = r.Ref, r.SHA, strings.Repeat("0", 40)
		if parents := s.commit(r.SHA).parents; len(parents) > 0 {
			e.Before = parents[0]
		}
		e.Before = cmp.Or(t.Before, e.Before)
		e.Deleted, e.Forced = new(false), new(s.commits[e.Before] != nil && !s.ancestors(r.SHA)[e.Before])
	case "workflow_dispatch":
		r.at(t.Ref, "")
		e.Ref, e.Inputs, e.Workflow = r.Ref, t.Inputs, t.Workflow
	case "issue_comment":
		r.at("", "")
		e.Action, e.Comment = "created", s.comment(t.Comment)
		e.Issue, actor = s.wireIssue(s.issue(e.Comment.Issue)), e.Comment.Author.Login
	case "schedule":
		r.at("", "")
		e = wireEvent{Schedule: "0 6 * * *"} // the least that GitHub may send
	default:
		panic(misuse("there is no event %q", t.Event))
	}
	e.Action = cmp.Or(t.Action, e.Action)
	r.actor = s.account(cmp.Or(t.Actor, actor)).User
	r.triggeringActor = r.actor
	return e
}

// at puts the run on a ref (the default branch if empty) and a commit (that ref's if empty).
func (r *Run) at(ref, sha string) {
	s := r.server
	if r.Ref = cmp.Or(ref, s.config.DefaultBranch); !strings.HasPrefix(r.Ref, "refs/") {
		r.Ref = "refs/heads/" + r.Ref
	}
	if sha = cmp.Or(r.trigger.SHA, sha, s.tags[s.refs[r.Ref]], s.refs[r.Ref]); sha == "" {
		panic(misuse("%s has no commit", r.Ref))
	}
	r.SHA, r.headSHA, r.headRef = s.commit(sha).sha, sha, r.refName()
}

func (r *Run) pullEvent(e *wireEvent) {
	s, t := r.server, r.trigger
	p := s.pull(t.Pull)
	e.Action, e.Number, e.Pull = "synchronize", t.Pull, s.wholePull(s.issue(t.Pull))
	switch {
	case t.Event == "pull_request_target":
		r.at("", "")
	case p.mergedAt != nil:
		r.at(p.Base, p.MergeSHA)
		e.Action = "closed"
	default:
		r.at(fmt.Sprintf("refs/pull/%d/merge", t.Pull), s.testMerge(p))
	}
	r.headRef, r.baseRef, r.fork = p.Head, p.Base, p.Fork
	if !s.config.Switches.RunHeadIsMergeCommit {
		r.headSHA = p.HeadSHA
	}
}

func (r *Run) refName() string {
	_, name, _ := strings.Cut(strings.TrimPrefix(r.Ref, "refs/"), "/")
	return name
}
