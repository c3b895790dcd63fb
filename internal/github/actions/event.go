package actions

import (
	"encoding/json"
	"fmt"
	"os"
)

// Event is the payload that started the run. It is frozen: a re-run sees the
// same one however the repository has moved. A pointer is set for its own
// events, and nil for all others.
type Event struct {
	Action      string // such as opened, synchronize or created
	Repository  Repository
	Sender      User
	PullRequest *PullRequest      // pull_request and pull_request_target
	Push        *Push             // push
	MergeGroup  *MergeGroup       // merge_group
	Comment     *Comment          // issue_comment
	Inputs      map[string]string // workflow_dispatch; booleans and numbers as text
}

// Repository is the repository that the run belongs to. Some events, such as
// schedule, may leave it out: then ID is 0, and Private is false.
type Repository struct {
	ID            int64  `json:"id"`
	Private       bool   `json:"private"`
	DefaultBranch string `json:"default_branch"`
}

// User is an account. Type is User, Bot or Organization.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

// PullRequest is a pull request as it was at the event.
type PullRequest struct {
	Number           int
	Author           User
	HeadSHA          string
	HeadRef          string
	HeadRepositoryID int64 // 0 if the fork was deleted
	BaseSHA          string
	BaseRef          string
	Merged           bool
}

// Push is a branch or tag moving.
type Push struct {
	Before  string `json:"before"`
	After   string `json:"after"`
	Deleted bool   `json:"deleted"`
	Forced  bool   `json:"forced"`
}

// MergeGroup is a commit that the merge queue wants checked.
type MergeGroup struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
	BaseRef string `json:"base_ref"`
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID            int64  `json:"id"`
	Body          string `json:"body"`
	User          User   `json:"user"`
	Issue         int    `json:"-"`
	IsPullRequest bool   `json:"-"`
}

type payload struct {
	Action     string     `json:"action"`
	Repository Repository `json:"repository"`
	Sender     User       `json:"sender"`
	Push
	PullRequest *struct {
		Number int    `json:"number"`
		User   User   `json:"user"`
		Head   branch `json:"head"`
		Base   branch `json:"base"`
		Merged bool   `json:"merged"`
	} `json:"pull_request"`
	MergeGroup *MergeGroup `json:"merge_group"`
	Comment    *Comment    `json:"comment"`
	Issue      struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Inputs map[string]json.RawMessage `json:"inputs"`
}

type branch struct {
	SHA  string     `json:"sha"`
	Ref  string     `json:"ref"`
	Repo Repository `json:"repo"`
}

func readEvent(path, name string) (Event, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Event{}, fmt.Errorf("reading the event: %w", err)
	}
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return Event{}, fmt.Errorf("reading the %s event in %s: %w", name, path, err)
	}
	event, lacks := p.event(name)
	if lacks != "" {
		return Event{}, fmt.Errorf("the %s event in %s has no %s", name, path, lacks)
	}
	return event, nil
}

func (p payload) event(name string) (e Event, lacks string) {
	e = Event{Action: p.Action, Repository: p.Repository, Sender: p.Sender}
	switch name {
	case "pull_request", "pull_request_target":
		pr := p.PullRequest
		if pr == nil || pr.Number == 0 || pr.Head.SHA == "" {
			return e, "pull_request with a number and a head commit"
		}
		e.PullRequest = &PullRequest{
			Number: pr.Number, Author: pr.User, Merged: pr.Merged,
			HeadSHA: pr.Head.SHA, HeadRef: pr.Head.Ref, HeadRepositoryID: pr.Head.Repo.ID,
			BaseSHA: pr.Base.SHA, BaseRef: pr.Base.Ref,
		}
	case "push":
		e.Push = &p.Push
	case "merge_group":
		e.MergeGroup = p.MergeGroup
		if e.MergeGroup == nil {
			return e, "merge_group"
		}
	case "issue_comment":
		e.Comment = p.Comment
		if e.Comment == nil {
			return e, "comment"
		}
		e.Comment.Issue, e.Comment.IsPullRequest = p.Issue.Number, p.Issue.PullRequest != nil
	case "workflow_dispatch":
		e.Inputs = make(map[string]string, len(p.Inputs))
		for key, raw := range p.Inputs {
			var text string
			if json.Unmarshal(raw, &text) != nil {
				text = string(raw)
			}
			e.Inputs[key] = text
		}
	}
	return e, ""
}
