package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// maxPayload is a guess at GitHub's limit on a deployment's payload, which the live check tries.
const maxPayload = 65535

// Status is a commit status.
type Status struct {
	ID          int64     `json:"id"`
	Creator     User      `json:"creator"`
	Context     string    `json:"context"`
	State       string    `json:"state"`
	Description string    `json:"description"`
	TargetURL   string    `json:"target_url"`
	Created     time.Time `json:"created_at"`
}

// Deployment is a deployment. A job with an environment makes one, with the task "deploy".
type Deployment struct {
	ID          int64              `json:"id"`
	Ref         string             `json:"ref"`
	SHA         string             `json:"sha"`
	Task        string             `json:"task"`
	Environment string             `json:"environment"`
	Description string             `json:"description"`
	Payload     json.RawMessage    `json:"payload"`
	Creator     User               `json:"creator"`
	Created     time.Time          `json:"created_at"`
	Statuses    []DeploymentStatus `json:"-"` // oldest first
}

// DeploymentStatus is one step of a Deployment.
type DeploymentStatus struct {
	ID          int64     `json:"id"`
	State       string    `json:"state"`
	Description string    `json:"description"`
	LogURL      string    `json:"log_url"`
	Creator     User      `json:"creator"`
	Created     time.Time `json:"created_at"`
}

// AddStatus adds a status as an account.
func (s *Server) AddStatus(sha, creator string, status Status) {
	defer s.lock()()
	s.addStatus(s.commit(sha).sha, s.account(creator).User, status)
}

// Statuses returns a commit's statuses, expired ones too, oldest first.
func (s *Server) Statuses(sha string) []Status {
	defer s.lock()()
	return slices.Clone(s.statuses[sha])
}

// Deployments returns all deployments, oldest first.
func (s *Server) Deployments() []Deployment {
	defer s.lock()()
	return each(s.deployments, deref)
}

// DeleteDeployment deletes a deployment.
func (s *Server) DeleteDeployment(id int64) {
	defer s.lock()()
	s.deployments = slices.DeleteFunc(s.deployments, func(d *Deployment) bool { return d.ID == id })
}

func (s *Server) addStatus(sha string, creator User, status Status) Status {
	status.ID, status.Creator, status.Created, status.Context = s.nextID(), creator, s.stamp(), cmp.Or(status.Context, "default")
	s.statuses[sha] = append(s.statuses[sha], status)
	return status
}

func (s *Server) addDeployment(d Deployment) *Deployment {
	d.ID, d.Created, d.Task = s.nextID(), s.stamp(), cmp.Or(d.Task, "deploy")
	d.Environment = s.environment(cmp.Or(d.Environment, "production")).Name
	if d.Payload == nil {
		d.Payload = json.RawMessage("{}")
	}
	s.deployments = append(s.deployments, &d)
	return &d
}

// refusesWrite checks the permission and the commit of a write.
func (s *Server) refusesWrite(c *call, needs string, at *commit) (reply, bool) {
	switch {
	case !s.allows(c, needs):
		return forbidden(), true
	case at == nil:
		return invalid("No commit found"), true
	}
	return reply{}, false
}

func fitsDescription(text string) bool {
	return len([]rune(text)) <= 140 && !strings.ContainsFunc(text, func(c rune) bool { return c > 0xFFFF })
}

func (s *Server) listStatuses(c *call) reply {
	at := s.resolve(c.values["ref"])
	if at == nil {
		return notFound()
	}
	return list(s, c, newestFirst(s.statuses[at.sha], func(old Status) bool { return s.retains(old.Created) }), same)
}

func (s *Server) createStatus(c *call) reply {
	sha := c.values["sha"]
	if r, refused := s.refusesWrite(c, "statuses", s.commits[sha]); refused {
		return r
	}
	in, ok := decode[Status](c)
	switch {
	case !ok || !slices.Contains([]string{"error", "failure", "pending", "success"}, in.State):
		return invalid("state is not included in the list")
	case !fitsDescription(in.Description) || len([]rune(in.Context)) > 255:
		return invalid("the description or the context does not fit")
	case len(newestFirst(s.statuses[sha], func(old Status) bool { return strings.EqualFold(old.Context, in.Context) })) >= 1000:
		return invalid("This SHA and context has reached the maximum number of statuses.")
	}
	return answer(http.StatusCreated, s.addStatus(sha, c.grant.user, in))
}

func (s *Server) listDeployments(c *call) reply {
	return list(s, c, newestFirst(s.deployments, func(d *Deployment) bool {
		return c.admits("sha", d.SHA) && c.admits("ref", d.Ref) && c.admits("task", d.Task) &&
			strings.EqualFold(cmp.Or(c.query.Get("environment"), d.Environment), d.Environment)
	}), same)
}

func (s *Server) createDeployment(c *call) reply {
	in, _ := decode[Deployment](c)
	at := s.resolve(in.Ref)
	if r, refused := s.refusesWrite(c, "deployments", at); refused {
		return r
	}
	if len(in.Payload) > maxPayload {
		return invalid("payload is too long")
	}
	in.SHA, in.Creator = at.sha, c.grant.user
	return answer(http.StatusCreated, s.addDeployment(in))
}

func (s *Server) findDeployment(c *call) *Deployment {
	id := c.id("deployment_id")
	return find(s.deployments, func(d *Deployment) bool { return d.ID == id })
}

func (s *Server) listDeploymentStatuses(c *call) reply {
	d := s.findDeployment(c)
	if d == nil {
		return notFound()
	}
	return list(s, c, newestFirst(d.Statuses, nil), same)
}

func (s *Server) createDeploymentStatus(c *call) reply {
	d := s.findDeployment(c)
	if d == nil {
		return notFound()
	}
	in, ok := decode[DeploymentStatus](c)
	states := []string{"error", "failure", "inactive", "in_progress", "queued", "pending", "success"}
	if !ok || !slices.Contains(states, in.State) || !fitsDescription(in.Description) {
		return invalid("the state is unknown, or the description does not fit")
	}
	in.ID, in.Creator, in.Created = s.nextID(), c.grant.user, s.stamp()
	d.Statuses = append(d.Statuses, in)
	return answer(http.StatusCreated, in)
}
