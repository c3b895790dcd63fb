// Package catalog describes a checkout to the scheduler: the roots that a
// workflow is responsible for, and which changes have touched which of them.
package catalog

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
)

// Catalog is one root, or all that the repository has.
type Catalog struct {
	Checkout *flow.Checkout
	// Works holds the roots in the order of promotion, without their policies.
	Works []flow.Work

	in     *options.Values
	config *config.File
	// repo is nil where the workflow is for one root.
	repo *discover.Repository
}

// New reads a checkout. With single, the only root is the checkout's own folder.
func New(c *flow.Checkout, in *options.Values, single bool) (*Catalog, error) {
	cfg, err := c.Config()
	if err != nil {
		return nil, err
	}
	k := &Catalog{Checkout: c, in: in, config: cfg}
	if single {
		work, err := flow.OneWork(c, cfg, in.DefaultEnvironment, in.Workspace)
		work.Config.Environment = cmp.Or(work.Config.Environment, flow.DefaultEnvironment)
		k.Works = []flow.Work{work}
		return k, err
	}
	k.repo, err = k.scan(cfg)
	if err != nil {
		return nil, err
	}
	for _, root := range k.repo.Roots {
		k.Works = append(k.Works, flow.WorkFor(k.repo, root))
	}
	return k, nil
}

func (k *Catalog) scan(cfg *config.File) (*discover.Repository, error) {
	return discover.Scan(k.Checkout.Top, cfg, cmp.Or(k.in.DefaultEnvironment, flow.DefaultEnvironment))
}

// Single reports whether the workflow is for one root.
func (k *Catalog) Single() bool { return k.repo == nil }

// RootOf identifies a root of .tfseal.yml.
func RootOf(root config.Root) record.Root {
	return record.Root{Name: root.Name, Environment: root.Environment}
}

// JobKey is the same for roots whose jobs have one runner and identity.
func JobKey(job config.Job) string {
	if reflect.DeepEqual(job, config.Job{}) {
		return ""
	}
	return record.Digest(fmt.Appendf(nil, "%q", job))[:12]
}

// Graph returns the roots with their dependencies and their order of promotion.
func (k *Catalog) Graph() []schedule.Node {
	var nodes []schedule.Node
	var environments []string
	for _, w := range k.Works {
		environment := strings.ToLower(w.Config.Environment)
		if !slices.Contains(environments, environment) {
			environments = append(environments, environment)
		}
		node := schedule.Node{Root: RootOf(w.Config), Rank: slices.Index(environments, environment), Job: JobKey(w.Config.Job)}
		for _, upstream := range w.Upstream {
			node.Upstream = append(node.Upstream, upstream.Key())
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// All returns every root.
func (k *Catalog) All() schedule.Keys {
	keys := schedule.Keys{}
	for _, w := range k.Works {
		keys[w.Root().Key()] = true
	}
	return keys
}

// Named returns the roots that the inputs roots and only-environment select, and
// the items of roots that match none.
func (k *Catalog) Named() (keys schedule.Keys, unknown []string) {
	keys, unknown = schedule.Keys{}, slices.Clone(k.in.Roots)
	for _, w := range k.Works {
		if k.selects(w.Config, k.in.Roots) {
			keys[w.Root().Key()] = true
			unknown = slices.DeleteFunc(unknown, func(name string) bool { return k.selects(w.Config, []string{name}) })
		}
	}
	return keys, unknown
}

// selects takes a root by its name or its folder. No names select every root.
func (k *Catalog) selects(root config.Root, names []string) bool {
	named := len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return name == root.Name || path.Clean(name) == root.Dir })
	return named && (k.in.OnlyEnvironment == "" || strings.EqualFold(k.in.OnlyEnvironment, root.Environment))
}

// NoSuchRoot says that a manual run's inputs select nothing, and what they could select.
func (k *Catalog) NoSuchRoot(names []string) error {
	var known []string
	for _, w := range k.Works {
		known = append(known, w.Root().String())
	}
	wanted := "no root"
	if len(names) > 0 {
		wanted += " named " + Few(names)
	}
	if k.in.OnlyEnvironment != "" {
		wanted += " in the environment " + k.in.OnlyEnvironment
	}
	return exit.Errorf(exit.Usage, "There is %s. The roots are %s. To destroy removed roots, set destroy and name only roots that one change removed.", wanted, Few(known))
}

// Touched returns the roots that a change affects. before is .tfseal.yml as it
// was, or nil to go by the files alone.
func (k *Catalog) Touched(changed []string, before *config.File) schedule.Keys {
	keys := schedule.Keys{}
	if k.Single() {
		w := k.Works[0]
		scope, err := source.FindScope(k.Checkout.Top, w.Config.Dir, w.Scope)
		if err != nil || slices.ContainsFunc(changed, scope.Contains) || before != nil && slices.Contains(changed, config.FileName) {
			return k.All()
		}
	} else {
		for _, root := range k.repo.TouchedSince(changed, cmp.Or(before, k.config)) {
			keys[RootOf(root).Key()] = true
		}
	}
	// The inputs widen every root's scope.
	for _, w := range k.Works {
		scope := source.Scope{Include: slices.Clone(k.in.SourcePaths)}
		for _, file := range slices.Concat(k.in.VarFiles, k.in.BackendConfig) {
			scope.Include = append(scope.Include, path.Join(w.Config.Dir, file))
		}
		if len(scope.Include) > 0 && slices.ContainsFunc(changed, scope.Contains) {
			keys[w.Root().Key()] = true
		}
	}
	return keys
}

// rulesAlone reports whether a change that edits .tfseal.yml leaves the
// workflows, and every root's source and settings, as they were.
func (k *Catalog) rulesAlone(changed []string, before, after *config.File) bool {
	others := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return name == config.FileName })
	if len(k.Touched(others, nil)) > 0 || len(GuardFiles(others)) > 0 {
		return false
	}
	was, errBefore := k.scan(before)
	is, errAfter := k.scan(after)
	return errBefore == nil && errAfter == nil && reflect.DeepEqual(was.Roots, is.Roots)
}

// Notices says what the repository holds that no plan covers, and what is in
// doubt about the planned roots. changed is nil where the run takes every root.
func (k *Catalog) Notices(changed []string, planned []config.Root) []string {
	if k.Single() {
		return nil
	}
	notices := slices.Clone(k.repo.Problems)
	if len(planned) > 0 {
		notices = append(notices, k.repo.Notes(planned...)...)
	}
	unlisted := slices.DeleteFunc(slices.Clone(k.repo.Unlisted), func(dir string) bool {
		return changed != nil && !slices.ContainsFunc(changed, source.Scope{Include: []string{dir}}.Contains)
	})
	if len(unlisted) > 0 {
		notices = append(notices, fmt.Sprintf("Not planned, because %s neither maps nor ignores them: %s.", config.FileName, Few(unlisted)))
	}
	return notices
}

// GuardFiles returns the changed files that could weaken the gate itself.
func GuardFiles(changed []string) []string {
	guards := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return name != config.FileName && !strings.HasPrefix(name, ".github/workflows/") && !strings.HasPrefix(name, ".github/actions/")
	})
	slices.Sort(guards)
	return slices.Compact(guards)
}

// Few lists the first ten items, and counts the rest.
func Few(items []string) string {
	const most = 10
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
