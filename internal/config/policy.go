package config

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/review"
)

// Policy returns the file's part of the policy for a folder in an environment.
//
// Where the file is ambiguous, the result is the stricter. A folder that is listed only for other environments
// keeps its scope and stateful types but not its exceptions, and where several
// entries apply, an exception counts only if all of them have it.
func (f *File) Policy(dir, environment string) review.Policy {
	applying, binding := f.entriesFor(dir, environment)
	p := review.Policy{
		Production:    f.Environment(environment).Production,
		StatefulTypes: slices.Clone(f.StatefulTypes),
		Exceptions:    slices.Concat(f.Exceptions, sharedExceptions(applying)),
	}
	for _, e := range binding {
		p.StatefulTypes = append(p.StatefulTypes, e.StatefulTypes...)
		if p.Scope == nil {
			p.Scope = slices.Clone(e.Scope)
		}
	}
	slices.Sort(p.StatefulTypes)
	p.StatefulTypes = slices.Compact(p.StatefulTypes)
	return p
}

// entriesFor returns the entries that apply to a folder in an environment, and
// those whose restrictions bind it: the same, or if there are none, every
// entry that lists the folder.
func (f *File) entriesFor(dir, environment string) (applying, binding []*Entry) {
	dir = path.Clean(dir)
	var listed []*Entry
	for i := range f.Roots {
		e := &f.Roots[i]
		if !matches(e.Path, dir) || e.isGlob() && f.ignores(dir) {
			continue
		}
		listed = append(listed, e)
		if slices.ContainsFunc(e.Environments, func(t Target) bool { return strings.EqualFold(t.Name, environment) }) {
			applying = append(applying, e)
		}
	}
	if len(applying) == 0 {
		applying = slices.DeleteFunc(slices.Clone(listed), func(e *Entry) bool { return len(e.Environments) > 0 })
	}
	if len(applying) == 0 {
		return nil, listed
	}
	return applying, applying
}

func sharedExceptions(entries []*Entry) []review.Exception {
	if len(entries) == 0 {
		return nil
	}
	shared := slices.Clone(entries[0].Exceptions)
	for _, e := range entries[1:] {
		shared = slices.DeleteFunc(shared, func(a review.Exception) bool {
			return !slices.ContainsFunc(e.Exceptions, func(b review.Exception) bool { return reflect.DeepEqual(a, b) })
		})
	}
	return shared
}
