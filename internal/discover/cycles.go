package discover

import (
	"fmt"
	"slices"
	"strings"
)

// breakCycles drops the dependencies that were found and lie on a cycle. Roots
// that read each other's state are legal, but no order follows from that.
// depends-on, which has no cycle, decides where it is given.
func (r *Repository) breakCycles() {
	group := r.components()
	for from := range r.dependencies {
		r.dependencies[from] = slices.DeleteFunc(slices.Clone(r.dependencies[from]), func(d Dependency) bool {
			return d.FoundAt != "" && group[d.root] == group[from] && r.route(d.root, from, isDeclared) != nil
		})
	}
	group = r.components()
	kept := make([][]Dependency, len(r.dependencies))
	for from, dependencies := range r.dependencies {
		for _, d := range dependencies {
			if d.FoundAt == "" || group[d.root] != group[from] {
				kept[from] = append(kept[from], d)
			} else {
				r.noteCycle(from, d)
			}
		}
	}
	r.dependencies = kept
}

func isDeclared(d Dependency) bool { return d.FoundAt == "" }

func (r *Repository) noteCycle(from int, d Dependency) {
	labels := []string{r.label(from)}
	for _, i := range r.route(d.root, from, func(Dependency) bool { return true }) {
		labels = append(labels, r.label(i))
	}
	r.note(r.Roots[from], fmt.Sprintf("%s: these roots read each other's outputs, so they are planned in no order: %s. Use depends-on to say which comes first.",
		d.FoundAt, strings.Join(labels, " -> ")))
}

// route returns a shortest chain of dependencies with both its ends, or nil.
func (r *Repository) route(from, to int, follow func(Dependency) bool) []int {
	routes := map[int][]int{from: {from}}
	for queue := []int{from}; len(queue) > 0 && routes[to] == nil; queue = queue[1:] {
		for _, d := range r.dependencies[queue[0]] {
			if routes[d.root] == nil && follow(d) {
				routes[d.root] = append(slices.Clip(routes[queue[0]]), d.root)
				queue = append(queue, d.root)
			}
		}
	}
	return routes[to]
}

// components numbers the roots so that two have one number if each depends on
// the other, however indirectly. This is Tarjan's algorithm.
func (r *Repository) components() []int {
	n := len(r.dependencies)
	order, low, group := make([]int, n), make([]int, n), make([]int, n)
	var stack []int
	var count int
	var visit func(int)
	visit = func(i int) {
		count++
		order[i], low[i] = count, count
		height := len(stack)
		stack = append(stack, i)
		for _, d := range r.dependencies[i] {
			if order[d.root] == 0 {
				visit(d.root)
			}
			if group[d.root] == 0 {
				low[i] = min(low[i], low[d.root])
			}
		}
		if low[i] == order[i] {
			for _, member := range stack[height:] {
				group[member] = order[i]
			}
			stack = stack[:height]
		}
	}
	for i := range n {
		if order[i] == 0 {
			visit(i)
		}
	}
	return group
}
