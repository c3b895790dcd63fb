package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Work is one root to plan, as the repository's own files describe it.
type Work struct {
	Config        config.Root    `json:"config"`
	Scope         source.Options `json:"scope"`
	Policy        review.Policy  `json:"policy"`
	Controls      Controls       `json:"-"`
	Upstream      []record.Root  `json:"upstream,omitempty"`
	HasDependents bool           `json:"has_dependents,omitzero"`
}

// Root names the work's root.
func (w Work) Root() record.Root {
	return record.Root{Name: w.Config.Name, Environment: w.Config.Environment, HasDependents: w.HasDependents}
}

// WorkFor describes one root of a scanned repository, without its policy.
func WorkFor(repo *discover.Repository, root config.Root) Work {
	w := Work{Config: root, Scope: repo.Options(root), HasDependents: repo.HasDependents(root)}
	for _, upstream := range repo.Upstream(root) {
		w.Upstream = append(w.Upstream, record.Root{Name: upstream.Name, Environment: upstream.Environment})
	}
	return w
}

// OneWork describes the checkout's own folder in an environment, without its
// policy. The environment may be empty where cfg leaves no choice.
func OneWork(c *Checkout, cfg *config.File, environment, workspace string) (Work, error) {
	plain := Work{Config: config.Root{Name: c.Dir, Dir: c.Dir, Environment: environment}}
	if workspace != "" {
		plain.Config.Name += ":" + workspace
	}
	if len(cfg.Roots) == 0 {
		return plain, nil
	}
	repo, err := discover.Scan(c.Top, cfg, cmp.Or(environment, DefaultEnvironment))
	if err != nil {
		return Work{}, err
	}
	var found []config.Root
	var names []string
	for _, r := range repo.Roots {
		if r.Dir == c.Dir && (environment == "" || strings.EqualFold(r.Environment, environment)) && (workspace == "" || r.Workspace == "" || r.Workspace == workspace) {
			found, names = append(found, r), append(names, record.Root{Name: r.Name, Environment: r.Environment}.String())
		}
	}
	switch len(found) {
	case 0:
		return plain, nil
	case 1:
		return WorkFor(repo, found[0]), nil
	default:
		return Work{}, exit.Errorf(exit.Usage, "%s lists %s as %s; choose one with environment or workspace", config.FileName, c.Dir, strings.Join(names, ", "))
	}
}

// DefaultEnvironment is the environment of a root for which nothing names one.
const DefaultEnvironment = "production"

// with lays the inputs over what the repository's files say.
func (w Work) with(in *options.Values) Work {
	c := &w.Config
	c.Tool = cmp.Or(in.Tool, c.Tool)
	c.Version = cmp.Or(in.Version, c.Version)
	c.Workspace = cmp.Or(in.Workspace, c.Workspace)
	c.Carry = slices.Concat(c.Carry, in.Carry)

	w.Scope.VarFiles = slices.Concat(w.Scope.VarFiles, in.VarFiles)
	w.Scope.Extra = slices.Concat(w.Scope.Extra, in.SourcePaths)
	w.Scope.BackendFiles = slices.Concat(w.Scope.BackendFiles,
		slices.DeleteFunc(slices.Clone(in.BackendConfig), func(item string) bool { return strings.Contains(item, "=") }))

	w.Policy.Expect = in.Expect
	w.Policy.Targeted, w.Policy.Destroy = len(in.Targets)+len(in.Exclude) > 0, in.Destroy
	w.Policy.Details = cmp.Or(in.Details, w.Policy.Details)
	for _, pair := range in.TerraformEnv {
		name, _, _ := strings.Cut(pair, "=")
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			w.Policy.SecretVariables = append(slices.Clip(w.Policy.SecretVariables), variable)
		}
	}
	return w
}
