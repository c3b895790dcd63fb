package plan

import (
	"errors"
	"io"
	"regexp"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Read streams one plan to v. Unless it returns nil, whatever v has received
// must be discarded. An error from r is returned as it is; input that is not a
// plan gives ErrUnreadable.
func Read(r io.Reader, v Visitor) (*Summary, error) {
	in, err := open(r)
	if err != nil {
		return nil, err
	}
	p := &reader{stream: stream{in: in}, visitor: v, seen: map[string]bool{}, words: map[string]string{}}
	if err := p.object(p.section); err != nil {
		return nil, err
	}
	if err := p.end(); err != nil {
		return nil, err
	}
	return &p.summary, nil
}

type reader struct {
	stream
	visitor Visitor
	summary Summary
	seen    map[string]bool
	words   map[string]string
	change  Change
	block   Block
}

func (p *reader) section(name string) error {
	if p.seen[name] {
		return p.malformed("a section appears twice")
	}
	p.seen[name] = true
	switch name {
	case "@level", "@message", "@module":
		return unreadable("this is the event stream of `plan -json`; save the plan with -out and %s", howToShow)
	case "values", "lineage", "serial":
		return isState()
	case "encrypted_data":
		return unreadable("this is an encrypted OpenTofu file; %s", howToShow)
	case "format_version":
		return p.version()
	case "errored":
		return p.flag(&p.summary.Errored, True)
	case "complete":
		return p.flag(&p.summary.Incomplete, False)
	case "variables":
		return p.namedEntries(p.variable)
	case "planned_values":
		// Its resources repeat those of resource_changes, masks included.
		return p.values(func() error { _, err := p.entry(); return err })
	case "prior_state":
		return p.only("values", func() error { return p.values(p.stateResource) })
	case "resource_changes":
		return p.entries(func(v Value) error { return p.resource(Resources, v, Value{}) })
	case "resource_drift":
		return p.entries(func(v Value) error { return p.resource(Drift, v, Value{}) })
	case "deferred_changes":
		return p.entries(func(v Value) error { return p.resource(Deferred, v.Get("resource_change"), v.Get("reason")) })
	case "output_changes":
		return p.namedEntries(p.output)
	case "action_invocations":
		return p.entries(p.invocation)
	case "checks":
		return p.entries(p.check)
	case "condition_results":
		return p.entries(p.condition)
	case "configuration":
		return p.configuration()
	}
	return p.skip()
}

func isState() error {
	return unreadable("this is a state, not a plan; %s", howToShow)
}

var versionNumber = regexp.MustCompile(`^\d{1,4}(\.\d{1,4}){0,2}$`)

func (p *reader) version() error {
	v, err := p.entry()
	if err != nil {
		return err
	}
	if v.Kind() != String || !versionNumber.Match(v.Bytes()) {
		return p.malformed("format_version is not a version")
	}
	if (&tfjson.Plan{FormatVersion: v.Text()}).Validate() != nil {
		return unreadable("plan format %s is not supported (this tfseal reads %s); upgrade tfseal", v.Text(), tfjson.PlanFormatVersionConstraints)
	}
	return nil
}

func (p *reader) flag(set *bool, when Kind) error {
	v, err := p.entry()
	if err != nil {
		return err
	}
	if v.Kind() != True && v.Kind() != False {
		return p.malformed("true or false is expected")
	}
	*set = v.Kind() == when
	return nil
}

func (p *reader) end() error {
	if _, err := p.peek(); err == nil {
		return unreadable("there is trailing data after the JSON object; %s and nothing else", howToShow)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	isPlan := slices.ContainsFunc([]string{
		"planned_values", "resource_changes", "resource_drift", "output_changes", "deferred_changes", "action_invocations", "errored",
	}, func(name string) bool { return p.seen[name] })
	switch {
	case !p.seen["format_version"]:
		return unreadable("this JSON is not a plan: it has no format_version; %s", howToShow)
	case isPlan:
		return nil
	case len(p.seen) == 1, len(p.seen) == 2 && p.seen["terraform_version"]:
		return isState() // what `show -json` prints for an empty one
	}
	return unreadable("this JSON is not a plan: it has neither planned_values nor resource_changes; %s", howToShow)
}

func (p *reader) variable(name string, v Value) error {
	p.visitor.Variable(name, v.Get("value"))
	return nil
}

func (p *reader) values(resource func() error) error {
	return p.object(func(name string) error {
		switch name {
		case "root_module":
			return p.stateModule(resource)
		case "outputs":
			return p.namedEntries(func(_ string, v Value) error {
				p.visitor.Object(Value{}, v.Get("value"), v.Get("sensitive"))
				return nil
			})
		}
		return p.skip()
	})
}

func (p *reader) stateModule(resource func() error) error {
	return p.object(func(name string) error {
		switch name {
		case "child_modules":
			return p.array(func() error { return p.stateModule(resource) })
		case "resources":
			return p.array(resource)
		}
		return p.skip()
	})
}

func (p *reader) stateResource() error {
	v, err := p.entry()
	if err == nil {
		p.visitor.Object(v, v.Get("values"), v.Get("sensitive_values"))
	}
	return err
}

func (p *reader) invocation(v Value) error {
	p.summary.Invocations = append(p.summary.Invocations, v.Get("address").Text())
	p.visitor.Object(Value{}, v.Get("config_values"), v.Get("config_sensitive"))
	return nil
}

func (p *reader) check(v Value) error {
	failed := func(v Value) bool { return v.Get("status").Is("fail") || v.Get("status").Is("error") }
	found := len(p.summary.FailedChecks)
	for instance := range v.Get("instances").All() {
		if !failed(instance) {
			continue
		}
		check := FailedCheck{Address: instance.Get("address").Get("to_display").Text()}
		for problem := range instance.Get("problems").All() {
			check.Problems = append(check.Problems, problem.Get("message").Text())
		}
		p.summary.FailedChecks = append(p.summary.FailedChecks, check)
	}
	if failed(v) && found == len(p.summary.FailedChecks) {
		p.summary.FailedChecks = append(p.summary.FailedChecks, FailedCheck{Address: v.Get("address").Get("to_display").Text()})
	}
	return nil
}

// condition reads the form that checks had in Terraform 1.2.
func (p *reader) condition(v Value) error {
	if v.Get("result").Kind() == False && !v.Get("unknown").IsTrue() {
		p.summary.FailedChecks = append(p.summary.FailedChecks, FailedCheck{v.Get("address").Text(), []string{v.Get("error_message").Text()}})
	}
	return nil
}

func (p *reader) configuration() error {
	return p.object(func(name string) error {
		switch name {
		case "provider_config":
			return p.namedEntries(func(name string, v Value) error { return p.emit(ProviderBlock, "", name, v) })
		case "root_module":
			return p.configModule("")
		}
		return p.skip()
	})
}

func (p *reader) configModule(module string) error {
	return p.object(func(name string) error {
		switch name {
		case "resources":
			return p.entries(func(v Value) error { return p.emit(ResourceBlock, module, v.Get("address").Text(), v) })
		case "variables":
			return p.namedEntries(func(name string, v Value) error { return p.emit(VariableBlock, module, name, v) })
		case "module_calls":
			return p.object(func(name string) error { return p.moduleCall(module + "module." + name + ".") })
		}
		return p.skip()
	})
}

func (p *reader) moduleCall(module string) error {
	return p.object(func(name string) error {
		switch name {
		case "module":
			return p.configModule(module)
		case "expressions":
			v, err := p.entry()
			if err != nil {
				return err
			}
			return p.emit(ArgumentsBlock, module, "", v)
		}
		return p.skip()
	})
}

func (p *reader) emit(kind BlockKind, module, name string, body Value) error {
	p.block = Block{kind, module, name, body}
	p.visitor.Block(&p.block)
	return nil
}
