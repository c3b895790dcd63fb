package scaffold

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/terraform"
)

type root struct {
	Dir     string
	Targets []target
	// Tool is "tofu" if the root's lock file is OpenTofu's.
	Tool string
	// GuessedFrom is the folder whose name only holds the environment's among other words.
	GuessedFrom string
	// DependsOn names the roots that it is found to depend on.
	DependsOn []string
}

// target is a root in one environment.
type target struct {
	Environment, Workspace string
	VarFiles, BackendFiles []string
}

// Plain reports whether the environment's name says it all.
func (t target) Plain() bool { return len(t.VarFiles)+len(t.BackendFiles) == 0 }

type environment struct {
	Name       string
	Production bool
}

const productionRank = 6

// ranks holds the names that environments usually have, in promotion order.
var ranks = map[string]int{
	"sandbox": 1, "dev": 2, "development": 2, "test": 3, "testing": 3, "qa": 3, "nonprod": 3,
	"stage": 4, "staging": 4, "stg": 4, "uat": 4, "preprod": 5,
	"prd": productionRank, "prod": productionRank, "production": productionRank,
}

const (
	settingsFolders = "{,env/,envs/,environments/,vars/,tfvars/,config/,backend/,backends/}"
	varFileGlob     = settingsFolders + "*.{tfvars,tfvars.json}"
	backendFileGlob = settingsFolders + "*.{tfbackend,hcl,conf}"
)

func (s *setup) guess(top string, found *discover.Repository) error {
	used := map[string]bool{}
	for _, r := range found.Roots {
		folder := os.DirFS(filepath.Join(top, r.Dir))
		targets := []target{{Environment: environmentIn(r.Dir)}}
		if found.Analysis(r).Unit == nil { // a unit names its own files
			var err error
			targets, err = guessTargets(folder, r.Dir)
			if err != nil {
				return err
			}
		}
		s.Roots = append(s.Roots, root{Dir: r.Dir, Targets: targets, Tool: guessTool(folder), GuessedFrom: guessedFrom(r.Dir)})
		for _, t := range targets {
			used[t.Environment] = true
		}
	}
	if s.OneRoot() && s.Environment != "" {
		s.Roots[0].Targets[0].Environment, s.Roots[0].GuessedFrom, used = "", "", map[string]bool{"": true}
	}
	if used[""] {
		delete(used, "")
		s.placeTheRest(used)
	}
	for _, name := range slices.SortedFunc(maps.Keys(used), byPromotion) {
		s.Environments = append(s.Environments, environment{name, ranks[strings.ToLower(name)] == productionRank})
	}
	return nil
}

// placeTheRest gives an environment to the roots whose names suggest none.
func (s *setup) placeTheRest(used map[string]bool) {
	name := cmp.Or(s.Environment, "production")
	for _, guessed := range slices.Sorted(maps.Keys(used)) {
		if strings.EqualFold(guessed, name) || s.Environment == "" && ranks[guessed] == productionRank {
			name = guessed
		}
	}
	used[name] = true
	for _, r := range s.Roots {
		if r.Targets[0].Environment == "" {
			r.Targets[0].Environment = name
			s.unplaced, s.fallback = append(s.unplaced, r.Dir), name
		}
	}
}

// guessTargets goes by the folder's name, else by its variable files' names.
// A target's environment is empty if neither tells.
func guessTargets(folder fs.FS, dir string) ([]target, error) {
	byName := map[string]target{}
	for _, glob := range []string{varFileGlob, backendFileGlob} {
		names, err := doublestar.Glob(folder, glob, doublestar.WithFilesOnly())
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			env := environmentIn(name)
			t := byName[env]
			switch {
			case env == "" || strings.Contains(name, ".auto.tfvars"):
				continue
			case strings.Contains(name, "backend"):
				t.BackendFiles = append(t.BackendFiles, name)
			case glob == varFileGlob:
				t.VarFiles = append(t.VarFiles, name)
			default:
				continue
			}
			t.Environment = env
			byName[env] = t
		}
	}
	if env := environmentIn(dir); env != "" || len(byName) == 0 {
		t := byName[env]
		t.Environment = env
		return []target{t}, nil
	}
	var targets []target
	for _, env := range slices.SortedFunc(maps.Keys(byName), byPromotion) {
		t := byName[env]
		// Environments of one folder must never share a state.
		if len(byName) > 1 && len(t.BackendFiles) == 0 {
			t.Workspace = env
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func guessTool(folder fs.FS) string {
	lock, _ := fs.ReadFile(folder, ".terraform.lock.hcl") // without one there is no guess
	if bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`)) {
		return terraform.OpenTofu
	}
	return ""
}

// guessedFrom returns the folder that gave dir its environment, unless that is its whole name.
func guessedFrom(dir string) string {
	environment := environmentIn(dir)
	var from string
	for part := range strings.SplitSeq(dir, "/") {
		if qualifiers.Replace(strings.ToLower(part)) == environment {
			return ""
		}
		if environment != "" && environmentIn(part) == environment {
			from = part
		}
	}
	return from
}

var qualifiers = strings.NewReplacer("pre-prod", "preprod", "pre_prod", "preprod", "non-prod", "nonprod", "non_prod", "nonprod")

// environmentIn returns the latest stage that a path names, so that
// "prod/test-runner" gets the guard of production.
func environmentIn(name string) string {
	var found string
	for _, word := range strings.FieldsFunc(qualifiers.Replace(strings.ToLower(path.Clean(name))), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if ranks[word] > ranks[found] {
			found = word
		}
	}
	return found
}

// byPromotion puts names that it does not know last.
func byPromotion(a, b string) int {
	rank := func(name string) int { return cmp.Or(ranks[strings.ToLower(name)], productionRank+1) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
