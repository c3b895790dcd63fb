package evidence

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// Only a comment's start counts, so that quoting or discussing a command gives none.
var commandForm = regexp.MustCompile("(?i)^\\s*`*/?tfseal[ \t]+apply\\b[ \t]*(\\S*)")

// ErrNoCommand means that nobody gave a command to start this run.
var ErrNoCommand = errors.New("this run was not started by a new comment of the form tfseal apply CODE on a pull request")

func codeIn(comment string) (string, error) {
	parts := commandForm.FindStringSubmatch(comment)
	if parts == nil {
		return "", ErrNoCommand
	}
	return options.ParseCode(strings.TrimRight(parts[1], ".!"))
}

// Code returns the code that a person named to start this run. input is the
// workflow's input code. An edit is no command, since anyone with write access
// can edit anyone's comment.
func (r *Reader) Code(input string) (string, error) {
	e := r.Job.Event
	if r.Job.EventName == "workflow_dispatch" {
		for _, value := range e.Inputs {
			if code, err := options.ParseCode(value); err == nil && code == input {
				return code, nil
			}
		}
		return "", errors.New("the code was not typed into this manual run; pass an input of workflow_dispatch as code")
	}
	if e.Comment == nil || e.Action != "created" || !e.Comment.IsPullRequest || e.Comment.User.Type == "Bot" {
		return "", ErrNoCommand
	}
	return codeIn(e.Comment.Body)
}

// Commander is whoever gave the command.
func (r *Reader) Commander() record.User {
	if c := r.Job.Event.Comment; c != nil {
		return record.User(c.User)
	}
	return r.Actor()
}

// Command returns the command that started this run, as it stands now.
func (r *Reader) Command(ctx context.Context, input string) (gate.Command, error) {
	code, err := r.Code(input)
	if err != nil {
		return gate.Command{}, err
	}
	command := gate.Command{Text: "tfseal apply " + code}
	if c := r.Job.Event.Comment; c != nil {
		live, err := r.API.Comment(ctx, c.ID)
		if err != nil {
			return gate.Command{}, fmt.Errorf("read the comment with the command, which may have been deleted: %w", err)
		}
		now, _ := codeIn(live.Body)
		command.PullRequest, command.Edited = c.Issue, now != code
	}
	who := r.Commander()
	access, err := r.API.Permission(ctx, who.Login)
	if err == nil && !who.Is(record.User(access.User)) {
		err = errors.New("that login now belongs to another account")
	}
	if err != nil {
		return gate.Command{}, fmt.Errorf("read the access of %s: %w", who.Login, err)
	}
	command.User, command.CanWrite = record.User(access.User), access.CanWrite()
	return command, nil
}

// Planner is another run, which made the plans that a command names.
type Planner struct {
	gate.Run
	Actor record.User
	URL   string
}

// Planner describes a run. applyOn is this workflow's input.
func (r *Reader) Planner(ctx context.Context, id int64, applyOn string) (*Planner, error) {
	run, err := r.API.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	workflow, _, _ := strings.Cut(run.Path, "@")
	return &Planner{Actor: record.User(run.Actor), URL: run.URL, Run: gate.Run{
		ID: run.ID, RepositoryID: run.RepositoryID, HeadRepositoryID: run.HeadRepositoryID, Workflow: workflow, Event: run.Event,
		HeadSHA: run.HeadSHA, HeadBranch: run.HeadBranch, OwnWorkflow: r.Job.WorkflowPath, ApplyOn: applyOn,
	}}, nil
}

// AddPull looks up the pull request that a run's plans say they belong to.
func (r *Reader) AddPull(ctx context.Context, p *Planner, origin record.Origin) error {
	if origin.Trigger() != "pull_request" {
		return nil
	}
	pull, err := r.API.PullRequest(ctx, origin.PullRequest)
	p.PullBranch = pull.HeadRef
	return err
}
