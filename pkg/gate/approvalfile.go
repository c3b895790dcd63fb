package gate

import (
	"fmt"
	"reflect"

	"github.com/tfseal/tfseal/pkg/record"
)

// AuthorizedRevision is the live head of a local apply: the revision that the
// approval file names now. If the file no longer says what it did when Admit
// saw it, the result matches no commit.
func AuthorizedRevision(admitted, now *record.Approval) Fact {
	if admitted == nil || !reflect.DeepEqual(authorityOf(admitted), authorityOf(now)) {
		return Fact{Value: fmt.Sprintf("%s, under another approval (%s, %s)", now.Revision, now.Decision, now.Status)}
	}
	return Fact{Value: now.Revision}
}

// authorityOf keeps what an approval allows, and drops who said so and why.
func authorityOf(a *record.Approval) record.Approval {
	return record.Approval{Decision: a.Decision, Status: a.Status, Revision: a.Revision, SourceDigest: a.SourceDigest, PlanDigest: a.PlanDigest}
}

// First is Unspent once more, after an apply has recorded its own start.
func First(u Use) record.Checks {
	return named(", at the start", record.Checks{Unspent(u)})
}
