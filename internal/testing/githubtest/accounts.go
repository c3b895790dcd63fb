package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// ActionsBot is the account behind every job's token.
const ActionsBot = "github-actions[bot]"

// Dependabot is the account whose runs get no Actions secrets.
const Dependabot = "dependabot[bot]"

// User is an account. A login that ends in [bot] has the type Bot.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

type account struct {
	User
	role string
}

// level is the role in the API's older, coarser words.
func (a *account) level() string {
	switch a.role {
	case "maintain":
		return "write"
	case "triage":
		return "read"
	}
	return a.role
}

// Permissions is a job's permissions key: {"contents": "read", "id-token": "write"}. Nil grants everything.
type Permissions map[string]string

// grant is what a token stands for.
type grant struct {
	user        User
	job         string
	permissions Permissions
	readOnly    bool
}

func (g *grant) has(name string, write bool) bool {
	if write {
		return !g.readOnly && (g.permissions == nil || g.permissions[name] == "write")
	}
	return g.permissions == nil || g.permissions[name] == "read" || g.permissions[name] == "write"
}

func (s *Server) allows(c *call, name string) bool {
	write := c.Method != http.MethodGet
	free := c.grant == nil || s.config.Switches.PublicReadsAreFree && !s.config.Private
	return name == "metadata" || !write && free || c.grant.has(name, write)
}

// User returns an account.
func (s *Server) User(login string) User {
	defer s.lock()()
	return s.account(login).User
}

// SetRole gives an account a role: admin, maintain, write, triage, read or none.
func (s *Server) SetRole(login, role string) {
	defer s.lock()()
	s.account(login).role = role
}

// Token returns a person's own token, which can write if the person now can.
func (s *Server) Token(login string, p Permissions) string {
	defer s.lock()()
	who := s.account(login)
	token := fmt.Sprintf("fake-personal-token-%d", s.nextID())
	s.tokens[token] = &grant{user: who.User, permissions: maps.Clone(p), readOnly: who.level() != "write" && who.level() != "admin"}
	return token
}

func (s *Server) account(login string) *account {
	key := strings.ToLower(login)
	if s.accounts[key] == nil {
		a := &account{User{s.nextID(), login, "User"}, "write"}
		if strings.HasSuffix(login, "[bot]") {
			a.Type, a.role = "Bot", "none"
		}
		if login == ActionsBot {
			a.ID = 41898282
		}
		s.accounts[key] = a
	}
	return s.accounts[key]
}

func (s *Server) getPermission(c *call) reply {
	who := s.accounts[strings.ToLower(c.values["username"])]
	if who == nil {
		return notFound()
	}
	return answer(http.StatusOK, struct {
		Level string `json:"permission"`
		Role  string `json:"role_name"`
		User  User   `json:"user"`
	}{who.level(), who.role, who.User})
}

type wireRepository struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	FullName      string `json:"full_name"`
	Owner         User   `json:"owner"`
	Private       bool   `json:"private"`
	Fork          bool   `json:"fork"`
	DefaultBranch string `json:"default_branch"`
	URL           string `json:"html_url"`
}

func (s *Server) repository(fork bool) wireRepository {
	owner, name, _ := strings.Cut(s.config.Repository, "/")
	id := int64(RepositoryID)
	if fork {
		owner, id = "fork-of-"+owner, ForkID
	}
	return wireRepository{
		ID: id, Name: name, FullName: owner + "/" + name, Owner: User{id + 1, owner, "Organization"},
		Private: s.config.Private, Fork: fork, DefaultBranch: s.config.DefaultBranch, URL: s.url + "/" + owner + "/" + name,
	}
}

func (s *Server) getRepository(*call) reply { return answer(http.StatusOK, s.repository(false)) }
