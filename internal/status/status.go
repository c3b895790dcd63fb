// Package status prints where each root stands, from the ledger.
package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/ledger"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/schedule"
)

// Schema names the format of the JSON output.
const Schema = "tfseal-status/v1"

// Root is one root in one environment, as one workflow sees it.
type Root struct {
	Root        string          `json:"root"`
	Environment string          `json:"environment"`
	Workflow    string          `json:"workflow"`
	Ref         string          `json:"ref"`
	Status      schedule.Status `json:"status"`
	// Parked is set if nothing happens until a change touches a root or somebody runs it by hand.
	Parked bool      `json:"parked"`
	Since  time.Time `json:"since"`
	// PullRequests holds those that are not applied or, for a root that is in step, those that last were.
	PullRequests []int `json:"pull_requests"`
	Run          int64 `json:"run,omitzero"`
	// InStepAt is the last commit at which it was in step.
	InStepAt string `json:"in_step_at,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// Roots lists the roots of every branch. A pull request's root is listed while
// it is behind, or if it is the latest word on a root that no branch has.
func Roots(state *ledger.State) []Root {
	boards := slices.Clone(state.Boards)
	onBranch := func(b ledger.Board) bool { return strings.HasPrefix(b.Scope.Ref, "refs/heads/") }
	slices.SortStableFunc(boards, func(a, b ledger.Board) int {
		if onBranch(a) != onBranch(b) {
			return strings.Compare(a.Scope.Ref, b.Scope.Ref) // heads, then pull, then tags
		}
		return cmp.Or(strings.Compare(a.Scope.Workflow, b.Scope.Workflow), b.Updated.Compare(a.Updated))
	})
	roots, listed := []Root{}, map[string]bool{}
	for _, board := range boards {
		for _, p := range board.Positions() {
			if onBranch(board) || p.Status.Behind() || !listed[p.Root.Key()] {
				roots = append(roots, describe(board, p))
			}
			listed[p.Root.Key()] = true
		}
	}
	return roots
}

func describe(board ledger.Board, p schedule.Position) Root {
	r := Root{
		Root: p.Root.Name, Environment: p.Root.Environment, Workflow: board.Scope.Workflow, Ref: board.Scope.Ref, Status: p.Status,
		Parked: p.Status.Parked() || p.Status == schedule.Removed || p.Wait != nil && p.Wait.Parked,
		Since:  p.Since.UTC(), Run: p.Run, InStepAt: p.InStepAt, Detail: detail(p),
	}
	changes := p.Pending
	if last := len(p.Events) - 1; p.Status == schedule.InStep && last >= 0 {
		changes = board.Resolve(p.Events[last].Changes)
	}
	for _, change := range changes {
		if change.Pull != 0 && !slices.Contains(r.PullRequests, change.Pull) {
			r.PullRequests = append(r.PullRequests, change.Pull)
		}
	}
	return r
}

func detail(p schedule.Position) string {
	switch {
	case p.Wait != nil && p.Wait.Parked:
		return "parked behind " + p.Wait.On.String()
	case p.Wait != nil:
		return "after " + p.Wait.On.String()
	case p.Status == schedule.Deferred:
		return "due in the next run"
	case p.Status == schedule.Rejected && p.Rejection != nil:
		return strings.TrimSuffix("by "+p.Rejection.By+": "+p.Rejection.Reason, ": ")
	case p.Status == schedule.Waiting && p.Approval != nil:
		return "code " + p.Approval.Code
	case p.Status == schedule.Removed:
		return "its resources may still exist"
	default:
		return p.Reason
	}
}

// WriteJSON prints roots for scripts.
func WriteJSON(w io.Writer, roots []Root) error {
	document := struct {
		Schema string `json:"schema"`
		Roots  []Root `json:"roots"`
	}{Schema, roots}
	if err := json.MarshalWrite(w, document, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// WriteTable prints roots for people.
func WriteTable(w io.Writer, roots []Root) error {
	if len(roots) == 0 {
		_, err := fmt.Fprintln(w, "The ledger is empty. The reusable workflow writes it, from its first push or manual run on.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROOT\tENVIRONMENT\tBRANCH\tSTATUS\tSINCE (UTC)\tPULL REQUESTS\tRUN\tDETAIL")
	for _, r := range roots {
		var pulls []string
		for _, number := range r.PullRequests {
			pulls = append(pulls, fmt.Sprint("#", number))
		}
		branch := strings.TrimPrefix(strings.TrimPrefix(r.Ref, "refs/"), "heads/")
		cells := []string{r.Root, r.Environment, branch, string(r.Status), r.Since.Format("2006-01-02 15:04"), strings.Join(pulls, " "), fmt.Sprint(r.Run), r.Detail}
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(md.Plain(cell)), " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
