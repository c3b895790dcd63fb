package derived

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// taint says that a part of a value comes from a secret variable.
type taint struct {
	// path leads to the part, with dots and without list indexes. It is empty
	// for the whole value.
	path string
	// computed is false while the part still holds the secret as it was given.
	computed bool
}

type taints []taint

// under returns the taints of an object whose member name has ts.
func (ts taints) under(name string) taints {
	if !hclsyntax.ValidIdentifier(name) {
		return ts.whole()
	}
	var out taints
	for _, t := range ts {
		out = append(out, taint{strings.TrimSuffix(name+"."+t.path, "."), t.computed})
	}
	return out
}

// member returns the taints of the member name of an object that has ts.
func (ts taints) member(name string) taints {
	var out taints
	for _, t := range ts {
		first, rest, _ := strings.Cut(t.path, ".")
		if first == "" || first == name {
			out = append(out, taint{rest, t.computed})
		}
	}
	return out
}

// whole returns the taints of a value that holds ts in some unknown place.
func (ts taints) whole() taints {
	if len(ts) == 0 {
		return nil
	}
	return taints{{computed: slices.ContainsFunc(ts, func(t taint) bool { return t.computed })}}
}

// computed returns the taints of a value that is made from one that has ts.
func (ts taints) computed() taints {
	if len(ts) == 0 {
		return nil
	}
	return taints{{computed: true}}
}

func (ts taints) compact() taints {
	slices.SortFunc(ts, func(a, b taint) int { return cmp.Compare(a.path, b.path) })
	var out taints
	for _, t := range ts {
		if len(out) > 0 && out[len(out)-1].path == t.path {
			out[len(out)-1].computed = out[len(out)-1].computed || t.computed
		} else {
			out = append(out, t)
		}
	}
	return slices.Clip(out)
}
