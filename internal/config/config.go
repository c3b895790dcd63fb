// Package config reads .tfseal.yml, which maps a repository's folders to
// environments and says how their plans are judged. It reads strictly: a key
// that is ignored could be a safeguard that somebody relies on.
package config

import (
	"errors"
	"strings"

	"github.com/tfseal/tfseal/pkg/review"
)

// FileName is where the file lives, at the top of the repository.
const FileName = ".tfseal.yml"

// Version is the newest format that this package reads.
const Version = 1

// MaxSize is the largest file that Parse accepts, in bytes.
const MaxSize = 1 << 20

// ErrInvalid is matched by every error that this package returns.
var ErrInvalid = errors.New("invalid " + FileName)

// File is a parsed .tfseal.yml. The zero value is a repository without one.
type File struct {
	// Environments are in promotion order.
	Environments []Environment
	Roots        []Entry
	// Ignore holds globs of folders that are not roots.
	Ignore        []string
	StatefulTypes []string
	Exceptions    []review.Exception
	// PolicyFolders and CheckList apply to every root. Policies and Checks add
	// a root's own.
	PolicyFolders []string
	CheckList     []Check
}

// Environment is a stage that roots are applied to.
type Environment struct {
	Name       string `json:"name"`
	Production bool   `json:"production,omitzero"`
	// Approval is "environment", "command", "none", or empty where the file
	// leaves the choice to the workflow.
	Approval string `json:"approval,omitempty"`
	// Approvers narrows who may approve. It holds logins.
	Approvers []string `json:"approvers,omitempty"`
	// Job is the default for the environment's roots, which Expand applies.
	Job Job `json:"-"`
}

// Entry is one item of roots, as written. Expand turns entries into Roots.
type Entry struct {
	// Path is a clean folder or glob, relative to the repository.
	Path string
	Name string
	// Environments is empty where the entry takes the default environment.
	Environments []Target
	Inputs
	Tool          string
	Version       string
	Paths         []string
	Carry         []string
	DependsOn     []string
	Scope         []review.Allowed
	Exceptions    []review.Exception
	StatefulTypes []string
	PolicyFolders []string
	CheckList     []Check
	ExportOutputs []string

	line int
}

// Target is one environment of an Entry. Its workspace replaces the entry's,
// and its files follow the entry's, so that they win in Terraform.
type Target struct {
	Name string
	Inputs

	line int
}

// Inputs are the settings that may differ between a root's environments.
type Inputs struct {
	Workspace     string
	VarFiles      []string
	BackendConfig []string
	Job           Job
}

// Environment returns the settings of the environment with this name, in any
// letter case. One that the file does not list has only its name.
func (f *File) Environment(name string) Environment {
	if i := f.environmentIndex(name); i >= 0 {
		return f.Environments[i]
	}
	return Environment{Name: name}
}

func (f *File) environmentIndex(name string) int {
	for i, e := range f.Environments {
		if strings.EqualFold(e.Name, name) {
			return i
		}
	}
	return -1
}
