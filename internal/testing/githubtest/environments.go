package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

// Environment describes a deployment environment. Without Reviewers and Teams it has no required-reviewers rule.
type Environment struct {
	Name              string
	Reviewers         []string
	Teams             []Team
	PreventSelfReview bool
	NoAdminBypass     bool
	ProtectedBranches bool // only reported: the fake protects no branch

	id int64
}

// Team is a team of reviewers.
type Team struct {
	Slug    string
	Members []string
}

// SetEnvironment creates an environment or replaces its rules, and returns its id.
func (s *Server) SetEnvironment(e Environment) int64 {
	defer s.lock()()
	stored := s.environment(e.Name)
	e.id = stored.id
	*stored = e
	for _, login := range e.reviewers() {
		s.account(login)
	}
	return e.id
}

// DeleteEnvironment deletes an environment. A new one of that name has another id.
func (s *Server) DeleteEnvironment(name string) {
	defer s.lock()()
	s.environments = slices.DeleteFunc(s.environments, func(e *Environment) bool { return strings.EqualFold(e.Name, name) })
}

func (e *Environment) protected() bool { return len(e.Reviewers)+len(e.Teams) > 0 }

func (e *Environment) reviewers() []string {
	logins := slices.Clone(e.Reviewers)
	for _, team := range e.Teams {
		logins = append(logins, team.Members...)
	}
	return logins
}

func (s *Server) findEnvironment(name string) *Environment {
	return find(s.environments, func(e *Environment) bool { return strings.EqualFold(e.Name, name) })
}

// environment creates an unknown one without rules, as naming it in a workflow does.
func (s *Server) environment(name string) *Environment {
	e := s.findEnvironment(name)
	if e == nil {
		e = &Environment{Name: name, id: s.nextID()}
		s.environments = append(s.environments, e)
	}
	return e
}

type wireReviewer struct {
	Type     string `json:"type"`
	Reviewer struct {
		ID    int64  `json:"id"`
		Login string `json:"login,omitempty"`
		Type  string `json:"type,omitempty"`
		Slug  string `json:"slug,omitempty"`
	} `json:"reviewer,omitzero"`
}

type wireRule struct {
	Type              string         `json:"type"`
	PreventSelfReview *bool          `json:"prevent_self_review,omitempty"`
	Reviewers         []wireReviewer `json:"reviewers,omitempty"`
}

type wireBranchPolicy struct {
	Protected bool `json:"protected_branches"`
	Custom    bool `json:"custom_branch_policies"`
}

type wireEnvironment struct {
	ID           int64             `json:"id"`
	Name         string            `json:"name"`
	AdminsBypass *bool             `json:"can_admins_bypass,omitempty"`
	Rules        []wireRule        `json:"protection_rules"`
	BranchPolicy *wireBranchPolicy `json:"deployment_branch_policy"`
}

func (s *Server) getEnvironment(c *call) reply {
	e := s.findEnvironment(c.values["environment_name"])
	if e == nil {
		return notFound()
	}
	w := wireEnvironment{ID: e.id, Name: e.Name, Rules: []wireRule{}}
	if !s.config.Switches.OmitAdminBypass {
		w.AdminsBypass = new(!e.NoAdminBypass)
	}
	if e.protected() {
		w.Rules = append(w.Rules, s.reviewersRule(e))
	}
	if e.ProtectedBranches {
		w.Rules, w.BranchPolicy = append(w.Rules, wireRule{Type: "branch_policy"}), &wireBranchPolicy{Protected: true}
	}
	return answer(http.StatusOK, w)
}

func (s *Server) reviewersRule(e *Environment) wireRule {
	rule := wireRule{Type: "required_reviewers", PreventSelfReview: &e.PreventSelfReview}
	for _, login := range e.Reviewers {
		entry, who := wireReviewer{Type: "User"}, s.account(login)
		entry.Reviewer.ID, entry.Reviewer.Login, entry.Reviewer.Type = who.ID, who.Login, who.Type
		rule.Reviewers = append(rule.Reviewers, entry)
	}
	for _, team := range e.Teams {
		entry := wireReviewer{Type: "Team"}
		if !s.config.Switches.HideTeamReviewers {
			entry.Reviewer.ID, entry.Reviewer.Slug = s.account(s.owner()+"/"+team.Slug).ID, team.Slug
		}
		rule.Reviewers = append(rule.Reviewers, entry)
	}
	return rule
}
