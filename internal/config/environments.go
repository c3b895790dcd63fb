package config

import "strings"

// EnvironmentsOf returns, in lower case, the environments for which the file lists a folder by name.
func (f *File) EnvironmentsOf(dir string) []string {
	var names []string
	for _, e := range f.Roots {
		if !matches(e.Path, dir) || e.isGlob() && f.ignores(dir) {
			continue
		}
		for _, target := range e.Environments {
			names = append(names, strings.ToLower(target.Name))
		}
	}
	return names
}
