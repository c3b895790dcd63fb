package schedule

import (
	"slices"

	"github.com/tfseal/tfseal/pkg/record"
)

// Each job costs requests, of which the token has 1,000 an hour. These limits
// make a run's requests the same for a hundred roots and for a thousand.
const (
	MostPlanJobs  = 64
	MostApplyJobs = 10
	// MostStages is how many apply jobs the reusable workflow chains.
	MostStages = 5
)

// Stages returns how many of the environments with these approval modes, in the
// order of promotion, one run can offer. A command's run applies its own
// environment, so commands need no job, and no job can wait for one.
func Stages(modes []record.Mode) int {
	for i, mode := range modes {
		if mode != record.ByCommand && (i == MostStages || slices.Contains(modes[:i], record.ByCommand)) {
			return i
		}
	}
	return len(modes)
}

// PlanJobs gives each item its own job while there is room. Items that share a
// job have the same group, which stands for the job's credentials and runner.
func PlanJobs[T any](items []T, group func(T) string) [][]T {
	groups := groupBy(items, group)
	for size := 1; ; size++ {
		var jobs [][]T
		for _, members := range groups {
			jobs = slices.AppendSeq(jobs, slices.Chunk(members, size))
		}
		if len(jobs) <= max(MostPlanJobs, len(groups)) {
			return jobs
		}
	}
}

func groupBy[T any](items []T, group func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		name := group(item)
		if _, known := index[name]; !known {
			index[name], groups = len(groups), append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], item)
	}
	return groups
}

// ApplyJobs divides one environment's roots among jobs. Roots that depend on
// each other share a job, and each comes after those in its Upstream.
func ApplyJobs(nodes []Node) [][]Node {
	byKey, family := map[string]Node{}, map[string]string{}
	for _, node := range nodes {
		byKey[node.Root.Key()] = node
	}
	head := func(key string) string {
		for family[key] != key {
			key = family[key]
		}
		return key
	}
	var sorted []Node
	var visit func(Node)
	visit = func(node Node) {
		key := node.Root.Key()
		if family[key] != "" {
			return
		}
		family[key] = key
		for _, upstream := range node.Upstream {
			if first, ok := byKey[upstream]; ok {
				visit(first)
				family[head(key)] = head(upstream)
			}
		}
		sorted = append(sorted, node)
	}
	for _, node := range nodes {
		visit(node)
	}

	families := groupBy(sorted, func(node Node) string { return head(node.Root.Key()) })
	kinds := groupBy(families, func(members []Node) string { return members[0].Job })
	var jobs [][]Node
	for _, kind := range kinds {
		shared := make([][]Node, min(len(kind), max(MostApplyJobs/len(kinds), 1)))
		for i, members := range kind {
			shared[i%len(shared)] = append(shared[i%len(shared)], members...)
		}
		jobs = append(jobs, shared...)
	}
	return jobs
}
