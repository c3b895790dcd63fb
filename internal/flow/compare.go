package flow

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/gate"
)

// sourceNow digests the plan's source scope as it is now.
func (a *applying) sourceNow(ctx context.Context) gate.Files {
	tree, err := a.digestScope(ctx)
	if err != nil {
		return gate.Files{Digest: gate.Fact{Err: err}}
	}
	now := gate.Files{Digest: gate.Fact{Value: tree.Digest}}
	if a.recipe.Source.Digest != "" {
		now.Changes = source.Diff(a.recipe.Source, tree)
	}
	return now
}

func (a *applying) digestScope(ctx context.Context) (source.Tree, error) {
	planned := a.recipe.Source
	tree, err := a.digests.source(source.Scope{Include: a.manifest.Source.Include, Exclude: a.manifest.Source.Exclude})
	if err != nil {
		return tree, err
	}
	if a.lockRestored {
		// The restorer watches the payload's version, which has taken this one's place.
		tree = tree.With(planned, a.digests.lockFile)
	}
	if tree.Digest == a.manifest.Source.Digest {
		return tree, nil
	}
	tracked, err := a.checkout.tracked(ctx)
	if err != nil {
		return tree, err
	}
	incidental, err := a.digests.incidental(tree, tracked, a.payload(bundle.PlanJSON))
	if err != nil {
		return tree, err
	}
	leftovers, err := a.sys.shared.leftovers()
	if err != nil {
		return tree, err
	}
	tree = tree.Without(slices.DeleteFunc(slices.Concat(incidental, leftovers), planned.Has)...)
	if !a.defersGenerated() {
		return tree, nil
	}
	pending, err := a.notYetGenerated(ctx, tree, tracked)
	return tree.With(planned, pending...), err
}

// defersGenerated is true of the action's verify. It runs before the job's own
// steps, which may generate files as they did for the plan. Apply compares those.
func (a *applying) defersGenerated() bool { return a.VerifyOnly && !a.sys.Local }

// notYetGenerated returns the planned files that are as a fresh checkout has them.
func (a *applying) notYetGenerated(ctx context.Context, now source.Tree, tracked []string) ([]string, error) {
	dirty, err := a.checkout.dirty(ctx)
	return slices.DeleteFunc(a.recipe.Source.Names(), func(name string) bool {
		return isDirty(dirty, name) || now.Has(name) && !isAmong(tracked, name)
	}), err
}

// trackedNow digests the tracked files as they are now.
func (a *applying) trackedNow(ctx context.Context) gate.Files {
	tree, err := a.digests.tracked(ctx)
	if err != nil || tree.Digest == a.manifest.Source.TrackedDigest {
		return gate.Files{Digest: a.fact(tree.Digest, err)}
	}
	changes, err := a.trackedChanges(ctx, tree)
	return gate.Files{Digest: a.fact(tree.Digest, err), Changes: changes}
}

// trackedChanges names the tracked files that are not as planned. The recipe
// holds only those that differed from the commit, and git knows the rest.
func (a *applying) trackedChanges(ctx context.Context, now source.Tree) ([]string, error) {
	tracked, err := a.checkout.tracked(ctx)
	if err != nil {
		return nil, err
	}
	dirty, err := a.checkout.dirty(ctx)
	if err != nil {
		return nil, err
	}
	planned := map[string]string{}
	for _, name := range tracked {
		if isAmong(dirty, name) && !isLockFile(name) && !isAmong(a.digests.carried, name) && !a.isOwn(name, now) {
			planned[name] = "as committed"
		}
	}
	for name := range planned {
		if digest, inScope := a.recipe.Source.Files[name]; inScope {
			planned[name] = digest
		}
	}
	maps.Copy(planned, a.recipe.Uncommitted)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		switch {
		case planned[name] == now.Files[name]:
		case !now.Has(name):
			changes = append(changes, name+" (removed)")
		default:
			changes = append(changes, name+" (changed)")
		}
	}
	for _, name := range dirty {
		i, _ := slices.BinarySearch(tracked, name+"/")
		if i < len(tracked) && strings.HasPrefix(tracked[i], name+"/") {
			changes = append(changes, name+" (a submodule with changes)")
		}
	}
	if len(changes) > 0 || a.manifest.Source.TrackedDigest == "" {
		return changes, nil
	}
	// Git sees no change in a file that the plan job fetched and this job did not.
	pointers, submodules := source.Unfetched(a.checkout.Top, tracked)
	for _, name := range slices.Concat(pointers, submodules) {
		changes = append(changes, name+" (not fetched here)")
	}
	return changes, nil
}

// isOwn reports whether a file is there and yet in no digest, as state and tfseal's records are.
func (a *applying) isOwn(name string, now source.Tree) bool {
	return !now.Has(name) && a.checkout.has(name)
}
