package githubtest

import (
	"cmp"
	"time"
)

// passage is when a run's jobs last reached an environment, and when they were let in.
type passage struct{ reached, released time.Time }

// pass ends the wait at an environment, if there is one, and returns its times.
func (r *Run) pass(e *Environment) passage {
	p, now := r.passages[e.id], r.server.stamp()
	r.passages[e.id] = passage{cmp.Or(p.reached, now), cmp.Or(p.released, now)}
	return r.passages[e.id]
}

// Enter takes a job to an environment that asks nobody. Its deployment dates from now, not from another job's wait.
func (r *Run) Enter(environment string) {
	defer r.server.lock()()
	delete(r.passages, r.server.environment(environment).id)
}

// deploy makes the deployment of a job that has waited at an environment. state is queued, or failure after a rejection.
func (r *Run) deploy(job int64, e *Environment, state string) {
	s, p := r.server, r.pass(e)
	d := s.addDeployment(Deployment{Ref: r.headRef, SHA: r.headSHA, Environment: e.Name, Creator: r.actor})
	log := s.page("/actions/runs/%d/job/%d", r.ID, job)
	d.Created, d.Statuses = p.reached, []DeploymentStatus{
		{ID: s.nextID(), State: "waiting", LogURL: log, Creator: r.actor, Created: p.reached},
		{ID: s.nextID(), State: state, LogURL: log, Creator: r.actor, Created: p.released},
	}
}
