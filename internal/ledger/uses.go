package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// A status's description starts with one of these words. docs/formats.md has the rest.
const (
	started   = "started"
	applied   = "applied"
	failed    = "failed"
	withdrawn = "withdrawn" // started, but certainly changed nothing
	refused   = "refused"
	rejected  = "rejected"
)

// StatusPrefix starts the context of every status that records a use.
const StatusPrefix = "tfseal apply/"

var useForm = regexp.MustCompile(`^([a-z]+) ([0-9a-f]{32}) ([0-9a-z]{12,20})\b(?: list (\d+))?(?: proof (\w+))?(?:.* (?:approver|by) (.*))?`)

// use is one status, parsed.
type use struct {
	word, nonce, proof, person, url string
	creator                         int64
	// subject is the start of one plan's seal, or of the digest of a list of them.
	subject string
	isList  bool
}

// Ticket identifies one job's start. Any workflow can post a status as the same
// bot, so a withdrawal must reveal the secret that the start's nonce is made from.
type Ticket struct{ secret string }

// NewTicket returns a ticket for one start.
func NewTicket() Ticket { return Ticket{rand.Text()} }

// Nonce is the ticket's public name.
func (t Ticket) Nonce() string { return record.Digest([]byte(t.secret))[:20] }

// Uses says which of one run's plans were started, applied or rejected. Statuses
// can only be added, so a start is never lost, and the earliest one that was not
// withdrawn wins. It is safe for concurrent use.
type Uses struct {
	api      *github.Client
	sha, url string
	run      int64

	mu     sync.Mutex
	seen   []use // oldest first
	newest int64
	read   bool
	lists  map[string][]string
}

// NewUses returns the record of the plans that a run made for a commit. url is the writing job's run.
func NewUses(api *github.Client, sha string, run int64, url string) *Uses {
	return &Uses{api: api, sha: sha, run: run, url: url, lists: map[string][]string{}}
}

// Refresh reads the statuses that were added since it last did.
func (u *Uses) Refresh(ctx context.Context) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.refresh(ctx)
}

func (u *Uses) refresh(ctx context.Context) error {
	added, err := u.api.StatusesUntil(ctx, u.sha, func(status github.Status) bool { return status.ID <= u.newest })
	if err != nil {
		return err
	}
	slices.SortFunc(added, func(a, b github.Status) int { return cmp.Compare(a.ID, b.ID) })
	for _, status := range added {
		if status.ID <= u.newest {
			continue
		}
		u.newest = status.ID
		parts := useForm.FindStringSubmatch(status.Description)
		if parts == nil || !strings.HasPrefix(status.Context, StatusPrefix) || parts[1] == refused {
			continue
		}
		if run := parts[4]; run == "" || run == strconv.FormatInt(u.run, 10) {
			u.seen = append(u.seen, use{
				word: parts[1], subject: parts[2], nonce: parts[3], isList: run != "", proof: parts[5], person: parts[6],
				url: status.TargetURL, creator: status.Creator.ID,
			})
		}
	}
	err = u.fetchLists(ctx)
	u.read = err == nil
	return err
}

// Of says what was known of a seal when the statuses were last read.
func (u *Uses) Of(ctx context.Context, seal string) gate.Use {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.read {
		if err := u.refresh(ctx); err != nil {
			return gate.Use{Err: err}
		}
	}
	found, _ := u.first(seal)
	return found
}

// Approver returns who approved a seal's apply, as far as the statuses were read. It is only for showing.
func (u *Uses) Approver(seal string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.IndexFunc(u.seen, func(s use) bool { return s.word == applied && u.names(s, seal) }); i >= 0 {
		return u.seen[i].person
	}
	return ""
}

func (u *Uses) names(s use, seal string) bool {
	if s.isList {
		return slices.ContainsFunc(u.lists[s.subject], func(prefix string) bool { return strings.HasPrefix(seal, prefix) })
	}
	return strings.HasPrefix(seal, s.subject)
}

// first returns the use of a seal, and the nonce of the start that holds it.
func (u *Uses) first(seal string) (gate.Use, string) {
	var holder, rejection *use
	for i := range u.seen {
		s := &u.seen[i]
		switch {
		case !u.names(*s, seal):
		case s.word == applied:
			return gate.Use{State: gate.Applied, Where: s.url}, ""
		case s.word == rejected:
			rejection = s
		case s.word == withdrawn, s.word == started && u.isWithdrawn(*s, seal):
		default:
			holder = cmp.Or(holder, s)
		}
	}
	switch {
	case rejection != nil:
		return gate.Use{State: gate.Rejected, Where: rejection.person}, ""
	case holder != nil:
		return gate.Use{State: gate.Started, Where: holder.url}, holder.nonce
	default:
		return gate.Use{State: gate.Unused}, ""
	}
}

// isWithdrawn believes only the first withdrawal with the proof, which is public from then on.
func (u *Uses) isWithdrawn(start use, seal string) bool {
	for _, s := range u.seen {
		v1 := len(start.nonce) == 12 // had no proof
		if s.word == withdrawn && s.nonce == start.nonce && s.creator == start.creator && (v1 || Ticket{s.proof}.Nonce() == start.nonce) {
			return u.names(s, seal)
		}
	}
	return false
}

// Start records that a job begins to apply plans, and reads that back. For each
// seal it says Unused only if this start is there and no other came before it.
func (u *Uses) Start(ctx context.Context, name string, seals []string, t Ticket) map[string]gate.Use {
	u.mu.Lock()
	defer u.mu.Unlock()
	// A failed write may have been stored all the same, so reading decides.
	writeErr := u.write(ctx, name, "pending", started, seals, t.Nonce(), "")
	readErr := u.refresh(ctx)
	uses := map[string]gate.Use{}
	for _, seal := range seals {
		found, holder := u.first(seal)
		switch {
		case readErr != nil:
			found = gate.Use{Err: errors.Join(writeErr, readErr)}
		case holder == t.Nonce():
			found = gate.Use{State: gate.Unused}
		case found.State == gate.Unused:
			found = gate.Use{Err: cmp.Or(writeErr, errors.New("the record of this start could not be read back"))}
		}
		uses[seal] = found
	}
	return uses
}

// Outcome is how one plan of a job ended.
type Outcome struct {
	Receipt *record.Receipt
	// Executed is false only if it is certain that nothing was changed.
	Executed bool
}

// Close records how a job's plans ended. begun holds the seals that it passed to Start.
func (u *Uses) Close(ctx context.Context, name string, t Ticket, begun []string, outcomes []Outcome) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	state, seals, notes := "success", map[string][]string{withdrawn: slices.Clone(begun)}, map[string]string{}
	for _, o := range outcomes {
		r := o.Receipt
		// A refused replay must not turn the status of a good apply red.
		if earlier, _ := u.first(r.Seal); r.Decision != record.DecisionApply && earlier.State != gate.Applied {
			state = "failure"
		}
		word := refused
		switch {
		case r.Conclusions.Completed == record.Yes:
			word = applied
		case o.Executed:
			word = failed
		case len(begun) > 0:
			notes[withdrawn] = noteOf(r)
			continue
		}
		seals[word], notes[word] = append(seals[word], r.Seal), noteOf(r)
		seals[withdrawn] = slices.DeleteFunc(seals[withdrawn], func(seal string) bool { return seal == r.Seal })
	}
	if len(outcomes) < len(begun) {
		state = "failure"
	}
	notes[withdrawn] = " proof " + t.secret + notes[withdrawn]
	seals[refused] = seals[refused][:min(len(seals[refused]), 1)] // nothing reads these
	var err error
	for _, word := range []string{applied, failed, withdrawn, refused} {
		if len(seals[word]) > 0 {
			err = errors.Join(err, u.write(ctx, name, state, word, seals[word], t.Nonce(), notes[word]))
		}
	}
	return err
}

func noteOf(r *record.Receipt) string {
	note := strings.TrimRight(fmt.Sprintf(" receipt %.16s %s", r.Digest, r.Reason), " ")
	if r.Approval != nil {
		note += " approver " + r.Approval.Reviewer
	}
	return note
}

// Reject records a rejection, which GitHub may forget when the run is re-run.
func (u *Uses) Reject(ctx context.Context, name string, seals []string, by string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.write(ctx, name, "failure", rejected, seals, Nonce(), " by "+by)
}

// StatusName is the context under which a job records its plans, of which first is the first.
func StatusName(first record.Root, plans int) string {
	name := fmt.Sprintf("%s%.80s/%.140s", StatusPrefix, first.Environment, first.Name)
	if plans > 1 {
		name += fmt.Sprintf(" and %d more", plans-1)
	}
	return name
}

func (u *Uses) write(ctx context.Context, name, state, word string, seals []string, nonce, note string) error {
	description := fmt.Sprintf("%s %.32s %s%s", word, seals[0], nonce, note)
	if len(seals) > 1 {
		digest, err := u.storeList(ctx, seals)
		if err != nil {
			return err
		}
		description = fmt.Sprintf("%s %s %s list %d%s", word, digest, nonce, u.run, note)
	}
	_, err := u.api.CreateStatus(ctx, u.sha, github.Status{Context: name, State: state, Description: description, TargetURL: u.url})
	return err
}
