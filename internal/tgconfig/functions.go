package tgconfig

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// functions gives those of Terragrunt's that need only the repository. All
// others, run_cmd among them, give an unknown value.
func (c *config) functions() func(name string) (function.Function, bool) {
	return func(name string) (function.Function, bool) {
		switch name {
		case "find_in_parent_folders":
			return tfconfig.Function(c.findInParentFolders), true
		case "get_env":
			return tfconfig.Function(c.getEnv), true
		case "get_terraform_command":
			return tfconfig.Function(func([]cty.Value) cty.Value { return cty.StringVal("plan") }), true
		case "run_cmd":
			return tfconfig.Function(c.mentionArguments), true
		case "read_terragrunt_config", "read_tfvars_file", "sops_decrypt_file", "mark_as_read", "mark_glob_as_read":
			return c.PathFunction(func(call tfconfig.PathCall) cty.Value { return c.readPath(name, call) }), true
		}
		if _, ok := c.folder(name, ""); ok {
			return tfconfig.Function(func(args []cty.Value) cty.Value {
				text, _ := c.folder(name, argument(args, 0))
				if text == "" {
					return cty.DynamicVal
				}
				return cty.StringVal(text)
			}), true
		}
		return function.Function{}, false
	}
}

func argument(args []cty.Value, i int) string {
	if i >= len(args) {
		return ""
	}
	text, _ := tfconfig.String(args[i])
	return text
}

// folder answers the functions that name a folder. label chooses among includes.
func (c *config) folder(function, label string) (string, bool) {
	switch function {
	case "get_terragrunt_dir":
		return path.Join(c.Top, c.dir), true
	case "get_original_terragrunt_dir":
		return path.Join(c.Top, c.unit.Dir), true
	case "get_parent_terragrunt_dir":
		return path.Join(c.Top, c.parent(label)), true
	case "get_repo_root":
		return c.Top, true
	case "get_path_from_repo_root":
		return c.dir, true
	case "get_path_to_repo_root":
		return relative(c.dir, "."), true
	case "path_relative_to_include":
		return relative(c.parent(label), c.dir), true
	case "path_relative_from_include":
		return relative(c.dir, c.parent(label)), true
	}
	return "", false
}

// parent is the folder of the included file.
func (c *config) parent(label string) string {
	if c.included {
		return path.Dir(c.name)
	}
	for _, i := range c.includes {
		if label == "" || i.label == label {
			return path.Dir(i.config.name)
		}
	}
	return c.dir
}

func relative(from, to string) string {
	rel, _ := filepath.Rel(from, to) // both lie in the repository
	return filepath.ToSlash(rel)
}

// findInParentFolders notes each place where it looks: a file that is added
// there changes the answer.
func (c *config) findInParentFolders(args []cty.Value) cty.Value {
	wanted := UnitFile
	if len(args) > 0 {
		wanted = argument(args, 0)
	}
	if wanted == "" {
		return cty.DynamicVal
	}
	for dir := c.dir; dir != "."; {
		dir = path.Dir(dir)
		name := path.Join(dir, wanted)
		exists := c.Exists(c.real(name))
		// A folder that is found only says where other paths start.
		if _, isFile := c.Content(c.real(name)); isFile || !exists {
			c.noteRead(".", name, hcl.Range{})
		}
		if exists {
			return cty.StringVal(path.Join(c.Top, name))
		}
	}
	if len(args) > 1 {
		return args[1]
	}
	return cty.DynamicVal
}

func (c *config) getEnv(args []cty.Value) cty.Value {
	c.usedEnv = true
	if c.Getenv != nil {
		if value, ok := c.Getenv(argument(args, 0)); ok {
			return cty.StringVal(value)
		}
	}
	if len(args) < 2 || c.anyEnv {
		return cty.DynamicVal
	}
	return args[1]
}

// mentionArguments runs nothing. A command's script may be among its arguments.
func (c *config) mentionArguments(args []cty.Value) cty.Value {
	for i := range args {
		text := argument(args, i)
		if tfconfig.IsLocalSource(text) && strings.Trim(text, "./") != "" {
			text = path.Join(c.Top, c.dir, text)
		}
		c.unit.Mentions = append(c.unit.Mentions, text)
	}
	return cty.DynamicVal
}

func (c *config) readPath(function string, call tfconfig.PathCall) cty.Value {
	for _, text := range call.Paths {
		c.noteRead(c.dir, text, call.At)
	}
	known := cty.DynamicVal
	if len(call.Paths) == 1 && !strings.Contains(call.Paths[0], tfconfig.Unknown) {
		known = cty.StringVal(call.Paths[0])
	}
	switch function {
	case "mark_as_read":
		return known
	case "read_terragrunt_config":
		return c.readConfig(known, call)
	}
	return cty.DynamicVal
}

func (c *config) readConfig(p cty.Value, call tfconfig.PathCall) cty.Value {
	name, ok := c.follow(p, call.At)
	switch {
	case !ok && p.IsKnown() && len(call.Rest) > 0:
		return call.Rest[0]
	case !ok:
		return cty.DynamicVal
	case path.Base(name) == ValuesFile:
		values, _ := c.constants(name)
		return values
	}
	if _, seen := c.read[name]; !seen {
		c.read[name] = cty.DynamicVal // for a file that reads itself
		c.depth++
		other := c.load(name, path.Dir(name), false)
		c.read[name] = other.exposed()
		c.depth--
		for _, part := range other.merged() {
			c.addDependencies(part, true)
		}
	}
	return c.read[name]
}
