package doctor

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/hcp"
	"github.com/tfseal/tfseal/internal/terraform"
)

// services checks that HCP Terraform only keeps the state of the roots that use it.
func (x *examination) services(ctx context.Context, checkout *flow.Checkout, cfg *config.File) {
	repo, err := discover.Scan(checkout.Top, cfg, cmp.Or(x.Environment, flow.DefaultEnvironment))
	if err != nil {
		x.about(config.FileName, "settings")(Fault, "the roots cannot be listed", err.Error())
		return
	}
	for _, s := range repo.Services(ctx, x.Getenv) {
		report := x.about("HCP Terraform", "root "+s.Root.Name)
		switch {
		case s.Err == nil:
			report(OK, s.Workspace.String()+" only keeps the state")
		case errors.Is(s.Err, terraform.ErrRemoteExecution), errors.Is(s.Err, terraform.ErrNoWorkspace):
			report(Fault, "it cannot be planned", s.Err.Error())
		case errors.Is(s.Err, hcp.ErrNoToken):
			report(Unknown, "its execution mode must be Local", "To check that, set "+hcp.TokenVariable(s.Workspace.Host)+" and run this again.")
		default:
			report(Unknown, "its execution mode must be Local", s.Err.Error())
		}
	}
}
