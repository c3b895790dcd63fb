package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
	"github.com/tfseal/tfseal/pkg/review"
)

// Inspect decides whether the unit may be planned, before any hook runs, and
// returns a finding for each command that it runs outside the plan. written is
// the unit as its files say, in the repository at top.
//
// The error is ErrUpstreamMissing if applying another unit first would cure it.
func (u *Unit) Inspect(ctx context.Context, top string, written *tgconfig.Unit) ([]review.Reported, error) {
	rendered, log, err := u.render(ctx, u.config.Dir)
	if err != nil {
		return nil, err
	}
	// Dependencies in a file that we could not follow show only in the log.
	if written.Incomplete && strings.Contains(log, "mock outputs provided") {
		return nil, fmt.Errorf("%w: Terragrunt uses mock outputs in a file that the unit reads", ErrUpstreamMissing)
	}
	if err := u.checkDependencies(ctx, dependenciesOf(rendered, top, u.config.Dir, written)); err != nil {
		return nil, err
	}
	return append(hookFindings(rendered, written), commandFindings(written)...), nil
}

// render returns the configuration in dir with everything worked out.
func (u *Unit) render(ctx context.Context, dir string) (config cty.Value, log string, err error) {
	p := &process{Program: u.program, name: "terragrunt render", dir: dir, args: []string{"render", "--json"}}
	printed, err := p.run(ctx)
	if err != nil {
		return cty.NilVal, "", err
	}
	// A run_cmd prints its result before the configuration, which is the last line.
	text := strings.TrimSpace(string(printed))
	var rendered ctyjson.SimpleJSONValue
	if rendered.UnmarshalJSON([]byte(text[max(0, strings.LastIndex(text, `{"dependencies":`)):])) != nil {
		return cty.NilVal, "", errors.New("terragrunt render did not print the unit's configuration; use Terragrunt " + Oldest + " or later")
	}
	return rendered.Value, string(p.printed), nil
}

// Oldest is the oldest supported series of Terragrunt.
const Oldest = "1.0"

// members returns an object's attributes, or none.
func members(object cty.Value) map[string]cty.Value {
	if !object.IsKnown() || object.IsNull() || !object.Type().IsObjectType() {
		return nil
	}
	return object.AsValueMap()
}

func dependenciesOf(rendered cty.Value, top, dir string, written *tgconfig.Unit) []dependency {
	var all []dependency
	blocks := members(tfconfig.Member(rendered, "dependency"))
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		d := dependency{name: name, settings: members(blocks[name]), used: true}
		d.settings["skip_outputs"] = tfconfig.Member(blocks[name], "skip")
		d.dir, _ = tfconfig.String(tfconfig.Member(blocks[name], "config_path"))
		if !filepath.IsAbs(d.dir) {
			d.dir = filepath.Join(dir, d.dir)
		}
		for _, w := range written.Dependencies {
			if w.Name == name && !w.Indirect {
				d.learn(w, written.Incomplete)
			}
		}
		all = append(all, d)
	}
	// render leaves out those of the files that read_terragrunt_config reads.
	for _, w := range written.Dependencies {
		if w.Indirect && w.Name != "" {
			d := dependency{name: w.Name, settings: w.Settings, used: w.Used}
			if w.Dir != "" {
				d.dir = filepath.Join(top, w.Dir)
			}
			all = append(all, d)
		}
	}
	for i, d := range all {
		shown, _ := filepath.Rel(top, d.dir) // empty if the folder is not known
		all[i].shown = filepath.ToSlash(shown)
	}
	return all
}

// learn adds what the block's text says. A setting can depend on the command, and
// so be another for render than for plan.
func (d *dependency) learn(w tgconfig.Dependency, incomplete bool) {
	d.used = w.Used || incomplete
	if w.Disabled() {
		d.settings["enabled"] = cty.False
	}
	if skip, ok := w.Settings["skip_outputs"]; ok && skip.RawEquals(cty.True) {
		d.settings["skip_outputs"] = skip
	}
}

// hooked holds the commands that run while tfseal plans and applies a unit.
var hooked = []string{"terragrunt-read-config", "init-from-module", "init", "plan", "apply"}

func hookFindings(rendered cty.Value, written *tgconfig.Unit) []review.Reported {
	var found []review.Reported
	for _, kind := range tgconfig.HookTypes {
		hooks := members(tfconfig.Member(tfconfig.Member(rendered, "terraform"), kind))
		for _, name := range slices.Sorted(maps.Keys(hooks)) {
			hook := hooks[name]
			commands := slices.DeleteFunc(tfconfig.Strings(tfconfig.Member(hook, "commands")), func(command string) bool { return !slices.Contains(hooked, command) })
			// A hook whose "if" is false now may run in the apply job.
			if len(commands) == 0 {
				continue
			}
			found = append(found, review.Reported{
				Rule:    review.TerragruntHook,
				Address: cmp.Or(written.Hooks[kind+"."+name], path.Join(written.Dir, tgconfig.UnitFile)),
				Message: fmt.Sprintf("The %s %q runs a command on %s. The plan does not show what it does.", kind, name, strings.Join(commands, " and ")),
				Detail:  "It runs: " + strings.Join(tfconfig.Strings(tfconfig.Member(hook, "execute")), " "),
			})
		}
	}
	return found
}

func commandFindings(written *tgconfig.Unit) []review.Reported {
	var found []review.Reported
	for _, at := range written.Commands {
		colon := strings.LastIndex(at, ":")
		found = append(found, review.Reported{
			Rule:    review.TerragruntHook,
			Address: at[:colon],
			Message: fmt.Sprintf("The run_cmd on line %s runs a command, at apply too. The plan does not show what it does.", at[colon+1:]),
		})
	}
	if written.Incomplete {
		found = append(found, review.Reported{
			Rule:    review.TerragruntHook,
			Address: path.Join(written.Dir, tgconfig.UnitFile),
			Message: "The unit reads a configuration file that tfseal cannot find in the repository. It may run commands that are not listed here.",
		})
	}
	return found
}
