package faketool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/terraform"
)

// Hooks let a test watch a tool and act in the midst of its work. Any may be nil.
type Hooks struct {
	// Process is called where the real tool would start one.
	Process func(command string)
	// MissingOutput is called as a plan fails because it reads an output that does not exist.
	MissingOutput func()
	// Saved gets each plan file that is written.
	Saved func(file []byte, p Plan)
	// Handed gets the file that apply was given, before the tool looks at the state.
	Handed func(file []byte)
	// Executing is called with the lock held and the state not yet written. An
	// error fails the apply midway.
	Executing func() error
}

// Opener returns a flow.System's OpenTool. It never runs the executable, so
// terraform-path may name any executable file.
func (c *Cloud) Opener(h Hooks) func(terraform.Config) (flow.Tool, error) {
	return func(cfg terraform.Config) (flow.Tool, error) {
		return &tool{cloud: c, hooks: h, dir: cfg.Dir, root: filepath.Base(cfg.Dir)}, nil
	}
}

type tool struct {
	cloud     *Cloud
	hooks     Hooks
	dir, root string
}

func (t *tool) start(ctx context.Context, command string) error {
	if t.hooks.Process != nil {
		t.hooks.Process(command)
	}
	return ctx.Err()
}

func (t *tool) Version(ctx context.Context) (terraform.Version, error) {
	return terraform.Version{Tool: terraform.Terraform, Number: "1.9.0"}, t.start(ctx, "version")
}

func (t *tool) Init(ctx context.Context, _ terraform.InitOptions) error { return t.start(ctx, "init") }

func (t *tool) Workspace(ctx context.Context) (string, error) {
	return "default", t.start(ctx, "workspace")
}

func (t *tool) Backend() (terraform.Backend, error) {
	return terraform.Backend{Type: "memory", Identity: "memory " + t.root, Locks: !t.cloud.Lockless}, nil
}

func (t *tool) DataDir() string { return filepath.Join(t.dir, ".terraform") }

// HeldLock finds none, since the fake's locks end with their commands.
func (t *tool) HeldLock(ctx context.Context) (*terraform.Lock, error) {
	return nil, t.start(ctx, "state rm")
}

func (t *tool) ForceUnlock(ctx context.Context, _ string) error { return t.start(ctx, "force-unlock") }

func (t *tool) VariableSecrets() []string { return nil }

func (t *tool) Concurrent() bool { return false }

func (t *tool) PullState(ctx context.Context) ([]byte, error) {
	err := t.start(ctx, "state")
	return fmt.Appendf(nil, `{"version":4,"serial":%d,"lineage":%q,"outputs":{},"resources":[]}`, t.cloud.Serial(t.root), t.root), err
}

func (t *tool) Plan(ctx context.Context, o terraform.PlanOptions) (terraform.PlanResult, error) {
	if err := t.start(ctx, "plan"); err != nil {
		return terraform.PlanResult{}, err
	}
	configuration, err := os.ReadFile(filepath.Join(t.dir, "main.tf"))
	if err != nil {
		return terraform.PlanResult{}, err
	}
	s := t.cloud.state(t.root)
	p := Plan{Number: int(t.cloud.plans.Add(1)), Root: t.root, Serial: s.serial, Before: s.resources}
	p.After, p.Reads = t.cloud.evaluate(string(configuration))
	if slices.ContainsFunc(p.Reads, func(r Read) bool { return r.Value == "" }) {
		if t.hooks.MissingOutput != nil {
			t.hooks.MissingOutput()
		}
		return terraform.PlanResult{}, &terraform.Error{Command: "plan", ExitCode: 1}
	}
	result := terraform.PlanResult{Planned: operations(p), Changes: len(p.addresses()) > 0}
	if o.Out == "" {
		return result, nil
	}
	file, err := json.Marshal(p)
	if err == nil {
		err = os.WriteFile(o.Out, file, 0o600)
	}
	if err == nil && t.hooks.Saved != nil {
		t.hooks.Saved(file, p)
	}
	return result, err
}

func operations(p Plan) []terraform.Operation {
	var all []terraform.Operation
	for _, address := range slices.DeleteFunc(p.addresses(), isOutput) {
		all = append(all, terraform.Operation{Address: address, Action: p.action(address)})
	}
	return all
}

func (t *tool) read(ctx context.Context, command, path string) (file []byte, p Plan, err error) {
	err = t.start(ctx, command)
	if err == nil {
		file, err = os.ReadFile(path)
	}
	if err == nil {
		err = json.Unmarshal(file, &p)
	}
	return file, p, err
}

func (t *tool) ShowJSON(ctx context.Context, path string, w io.Writer) error {
	_, p, err := t.read(ctx, "show", path)
	if err != nil {
		return err
	}
	values := func(resources map[string]string, address string) string {
		switch value, ok := resources[address]; {
		case !ok:
			return "null"
		case isOutput(address):
			return fmt.Sprintf("%q", value)
		default:
			return fmt.Sprintf(`{"input":%q}`, value)
		}
	}
	var changes, outputs []string
	for _, address := range p.addresses() {
		kind, name, _ := strings.Cut(address, ".")
		if isOutput(address) {
			outputs = append(outputs, fmt.Sprintf(`%q:{"actions":[%q],"before":%s,"after":%s,"after_unknown":false,"before_sensitive":false,"after_sensitive":false}`,
				name, p.action(address), values(p.Before, address), values(p.After, address)))
			continue
		}
		changes = append(changes, fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"name":%q,"change":`+
			`{"actions":[%q],"before":%s,"after":%s,"after_unknown":{},"before_sensitive":{},"after_sensitive":{}}}`,
			address, kind, name, p.action(address), values(p.Before, address), values(p.After, address)))
	}
	_, err = fmt.Fprintf(w, `{"format_version":"1.2","terraform_version":"1.9.0","planned_values":{"root_module":{}},`+
		`"resource_changes":[%s],"output_changes":{%s},"configuration":{"root_module":{}},"complete":true,"errored":false}`,
		strings.Join(changes, ","), strings.Join(outputs, ","))
	return err
}

func (t *tool) ShowText(ctx context.Context, path string, w io.Writer) error {
	_, p, err := t.read(ctx, "show", path)
	if err == nil {
		_, err = fmt.Fprintln(w, operations(p))
	}
	return err
}

func (t *tool) Apply(ctx context.Context, o terraform.ApplyOptions) (terraform.Result, error) {
	file, p, err := t.read(ctx, "apply", o.Plan)
	if err != nil {
		return terraform.Result{ExitCode: 1, Refusal: terraform.RefusalOther}, err
	}
	if t.hooks.Handed != nil {
		t.hooks.Handed(file)
	}
	s := t.cloud.state(t.root)
	switch {
	case s.locked:
		return terraform.Result{ExitCode: 1, Refusal: terraform.RefusalLocked}, errors.New("the state is locked")
	case p.Root != t.root || p.Serial != s.serial:
		return terraform.Result{ExitCode: 1, Refusal: terraform.RefusalStale}, errors.New("the saved plan is stale")
	}
	s.locked = !t.cloud.Lockless
	defer func() { s.locked = false }()
	if t.hooks.Executing != nil {
		if err := t.hooks.Executing(); err != nil {
			return terraform.Result{ExitCode: 1, Executed: true, Failed: operations(p)}, err
		}
	}
	s.resources = p.After
	s.serial++
	return terraform.Result{Executed: true, Completed: operations(p)}, nil
}
