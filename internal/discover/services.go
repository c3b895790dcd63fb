package discover

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/hcp"
	"github.com/tfseal/tfseal/internal/terraform"
)

// ErrUnnamed means that a root's files do not say which workspace of its service it uses.
var ErrUnnamed = errors.New("its organization or workspace is not in the repository")

// Service is a root whose state is in HCP Terraform, or a service like it.
type Service struct {
	Root      config.Root
	Workspace hcp.Workspace
	// Err is nil if the root can be planned. It is terraform.ErrRemoteExecution or
	// terraform.ErrNoWorkspace if it cannot. Any other leaves that open.
	Err error
}

// Services asks each root's service where its plans are made. getenv gives the
// tokens, and may be nil. Without a token, no request is made.
func (r *Repository) Services(ctx context.Context, getenv func(string) string) []Service {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	var services []Service
	for _, root := range r.Roots {
		if state := r.State(root); terraform.IsService(state.Backend) {
			services = append(services, Service{Root: root, Workspace: terraform.ServiceWorkspace(state.Backend, state.Settings, root.Workspace, getenv)})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(4)
	for i := range services {
		group.Go(func() error {
			s := &services[i]
			s.Err = ErrUnnamed
			if w := s.Workspace; isKnown(w.Host) && isKnown(w.Organization) && isKnown(w.Name) {
				s.Err = terraform.CheckService(ctx, w, "", getenv)
			}
			return nil
		})
	}
	_ = group.Wait() // each service has its own error
	return services
}
