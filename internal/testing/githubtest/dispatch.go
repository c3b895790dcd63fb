package githubtest

import (
	"fmt"
	"net/http"
	"path"
	"slices"
)

// Workflow is what GitHub knows of a workflow's file.
type Workflow struct {
	Dispatch bool     // it has the trigger workflow_dispatch
	Inputs   []string // that trigger's
}

// SetWorkflow makes a workflow, such as .github/workflows/terraform.yml, exist on every branch.
func (s *Server) SetWorkflow(file string, w Workflow) {
	defer s.lock()()
	s.workflows[path.Base(file)] = w
}

// TakeDispatched returns the runs that the API has started since the last call, oldest first.
func (s *Server) TakeDispatched() []*Run {
	defer s.lock()()
	runs := s.dispatched
	s.dispatched = nil
	return runs
}

type dispatchRequest struct {
	Ref     string            `json:"ref"`
	Inputs  map[string]string `json:"inputs"`
	Details bool              `json:"return_run_details"`
}

func (s *Server) dispatchWorkflow(c *call) reply {
	file := c.values["workflow_id"]
	w, known := s.workflows[file]
	in, ok := decode[dispatchRequest](c)
	switch {
	case !known:
		return notFound()
	case !ok || len(in.Inputs) > 25:
		return invalid("the inputs must be at most 25 strings")
	case s.refs[in.Ref] == "" && s.tip(in.Ref) == "":
		return refuse(http.StatusUnprocessableEntity, "No ref found for: "+in.Ref)
	case !w.Dispatch:
		return refuse(http.StatusUnprocessableEntity, "Workflow does not have 'workflow_dispatch' trigger")
	}
	for name := range in.Inputs {
		if !slices.Contains(w.Inputs, name) {
			return refuse(http.StatusUnprocessableEntity, fmt.Sprintf("Unexpected inputs provided: [%q]", name))
		}
	}
	r := s.startRun(Trigger{Event: "workflow_dispatch", Actor: c.grant.user.Login, Ref: in.Ref, Inputs: in.Inputs, Workflow: ".github/workflows/" + file})
	s.dispatched = append(s.dispatched, r)
	if !in.Details {
		return reply{status: http.StatusNoContent}
	}
	return answer(http.StatusOK, struct {
		ID     int64  `json:"workflow_run_id"`
		RunURL string `json:"run_url"`
		URL    string `json:"html_url"`
	}{r.ID, s.api("/actions/runs/%d", r.ID), s.page("/actions/runs/%d", r.ID)})
}
