package render

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/review"
)

// copies maps each attribute that providers fill from another to that other.
var copies = map[string]string{"tags_all": "tags", "effective_labels": "labels", "terraform_labels": "labels"}

// worthReading returns a change's attributes without those that repeat another,
// and without a run of values that are known after apply, which it counts.
func worthReading(r *review.Resource) (attributes []*review.Attribute, unknown int) {
	originals := map[review.Attribute]bool{}
	for _, a := range r.Attributes {
		if name := firstStep(a.Path); name == "tags" || name == "labels" {
			originals[*a] = true
		}
	}
	// In an update, a value that becomes unknown may be the whole change.
	isUpdate := actionOf(r).symbol == "~"
	isFiller := func(a *review.Attribute) bool {
		return (a.Unknown || a.After == review.Unknown) && !a.ForcesReplacement && (a.Op == "+" || !isUpdate)
	}
	for _, a := range r.Attributes {
		name, original := firstStep(a.Path), *a
		original.Path = copies[name] + a.Path[len(name):]
		if copies[name] != "" && originals[original] {
			continue
		}
		if isFiller(a) {
			unknown++
		}
		attributes = append(attributes, a)
	}
	const shortestRun = 3
	if unknown < shortestRun {
		return attributes, 0
	}
	return slices.DeleteFunc(attributes, isFiller), unknown
}

func firstStep(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

func unknownLine(indent string, n int) string {
	if n == 0 {
		return ""
	}
	return diffLine("", indent+"# "+count(n, "attribute")+" known after apply")
}

// The size of a diff that is shown without a fold.
const (
	smallLines = 40
	smallValue = 300
)

// smallDiff returns all changes to resources and outputs as one block, or "" if
// that would be long or incomplete. Neighbors that change alike share their lines.
func smallDiff(r *review.Review, order []int32) string {
	if len(order) < len(r.Resources) || len(order)+len(r.Outputs) > smallLines {
		return ""
	}
	var changes []*review.Resource
	for _, at := range order {
		changes = append(changes, &r.Resources[at])
	}
	for i := range r.Outputs {
		changes = append(changes, &r.Outputs[i])
	}
	bodies := make([]string, len(changes))
	for i, change := range changes {
		body, whole := smallBody(change)
		if !whole {
			return ""
		}
		bodies[i] = body
	}
	var lines strings.Builder
	alike := 0
	for i, change := range changes {
		lines.WriteString(diffLine(actionOf(change).symbol, describe(change, smallValue)))
		alike++
		if i+1 < len(changes) && bodies[i] != "" && bodies[i+1] == bodies[i] {
			continue
		}
		if alike > 1 {
			lines.WriteString(diffLine("", "  # in each of the "+number(alike)+" above:"))
		}
		lines.WriteString(bodies[i])
		alike = 0
	}
	if lines.Len() == 0 || strings.Count(lines.String(), "\n") > smallLines {
		return ""
	}
	return markdown.Fence("diff", lines.String())
}

func smallBody(r *review.Resource) (lines string, whole bool) {
	attributes, unknown := worthReading(r)
	if len(attributes) > smallLines || max(len(r.Address), len(r.MovedFrom)) > smallValue {
		return "", false
	}
	slices.SortStableFunc(attributes, func(a, b *review.Attribute) int { return turnOf(a) - turnOf(b) })
	for _, a := range attributes {
		text, whole := assignment(a, smallValue)
		if !whole {
			return "", false
		}
		lines += diffLine(a.Op, "  "+text)
	}
	return lines + unknownLine("  ", unknown), true
}

// Fingerprint is equal for reviews that show the same, their cost aside. What
// they hide may still differ.
func Fingerprint(r *review.Review) string {
	shown := *r
	shown.Cost = nil
	sum := sha256.New()
	_ = shown.WriteJSON(sum) // a hash takes every write
	return string(sum.Sum(nil))
}

// HidesValues reports whether a change has values that its review does not show.
func HidesValues(r *review.Review) bool {
	hides := func(change review.Resource) bool {
		return slices.ContainsFunc(change.Attributes, func(a *review.Attribute) bool {
			return r.Details != review.Values || strings.Contains(a.Path+a.Before+a.After, review.Hidden)
		})
	}
	return slices.ContainsFunc(r.Resources, hides) || slices.ContainsFunc(r.Outputs, hides)
}
