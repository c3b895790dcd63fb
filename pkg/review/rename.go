package review

import "github.com/tfseal/tfseal/pkg/plan"

// renames pairs a destroy with a create of the same type that has the same
// name or, where it is the only such pair, the same settings.
type renames struct {
	byType map[string]*renameGroup
}

type renameGroup struct {
	destroyed, created []candidate
	// The fingerprints of the first of each, by attribute.
	old, fresh map[string]uint64
}

type candidate struct {
	name    uint64
	address string
	finding int // of a destroy
}

// namingAttributes name an object in its cloud, the most telling first.
var namingAttributes = []string{
	"identifier", "cluster_identifier", "replication_group_id", "cluster_id", "function_name", "name", "key", "bucket",
	"dataset_id", "secret_id", "account_id", "metadata.name", "filename", "input",
}

func nameOf(v plan.Value) uint64 {
	for _, attribute := range namingAttributes {
		if name := fingerprint(field{Value: v}.get(attribute).Value); name != 0 {
			return name
		}
	}
	return 0
}

func (r *renames) group(resourceType string) *renameGroup {
	if r.byType == nil {
		r.byType = map[string]*renameGroup{}
	}
	if r.byType[resourceType] == nil {
		r.byType[resourceType] = &renameGroup{}
	}
	return r.byType[resourceType]
}

func (r *renames) destroyed(c change, finding int) {
	if c.Deposed != "" {
		return
	}
	g := r.group(c.Type)
	g.destroyed = append(g.destroyed, candidate{nameOf(c.Before), c.Address, finding})
	if g.old == nil {
		g.old = fingerprints(c.Before)
	}
}

func (r *renames) created(c change) {
	g := r.group(c.Type)
	g.created = append(g.created, candidate{name: nameOf(c.After), address: c.Address})
	if g.fresh == nil {
		g.fresh = fingerprints(c.After)
	}
}

func fingerprints(v plan.Value) map[string]uint64 {
	sums := map[string]uint64{}
	for m := range v.All() {
		if sum := fingerprint(m); sum != 0 && m.Kind() < plan.Array {
			sums[string(m.Key())] = sum
		}
	}
	return sums
}

func (g *renameGroup) isLonePair() bool {
	if len(g.destroyed) != 1 || len(g.created) != 1 || g.created[0].name != 0 || len(g.fresh) == 0 {
		return false
	}
	for attribute, sum := range g.fresh {
		if g.old[attribute] != sum {
			return false
		}
	}
	return true
}

// uniquelyNamed maps each name to its candidate, or to nil if it has several.
func uniquelyNamed(candidates []candidate) map[uint64]*candidate {
	named := make(map[uint64]*candidate, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		if _, seen := named[c.name]; seen || c.name == 0 {
			named[c.name] = nil
		} else {
			named[c.name] = c
		}
	}
	return named
}

func (r *reviewer) suggestMoves() {
	for _, g := range r.renames.byType {
		switch {
		case g.isLonePair():
			r.findings[g.destroyed[0].finding].renamedTo = g.created[0].address
		case len(g.destroyed) > 0 && len(g.created) > 0:
			created := uniquelyNamed(g.created)
			for name, old := range uniquelyNamed(g.destroyed) {
				if old != nil && created[name] != nil {
					r.findings[old.finding].renamedTo = created[name].address
				}
			}
		}
	}
}
