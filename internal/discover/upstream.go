package discover

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
)

// Upstream returns the roots that root depends on. A name in DependsOn stands
// for that root in the same environment or, if it has no such one, in all of
// its environments.
func (r *Repository) Upstream(root config.Root) []config.Root {
	var upstream []config.Root
	for _, name := range slices.Compact(slices.Sorted(slices.Values(root.DependsOn))) {
		named := r.byName[name]
		beside := slices.IndexFunc(named, func(other config.Root) bool { return strings.EqualFold(other.Environment, root.Environment) })
		if beside >= 0 {
			named = named[beside : beside+1]
		}
		upstream = append(upstream, named...)
	}
	return upstream
}
