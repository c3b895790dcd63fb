package comment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// row is one root in the table. Its cells are Markdown.
type row struct {
	root record.Root
	// wave is 0 for this run's roots.
	wave                          int
	verdict, changes, cost, state string
}

// table is the counts of a lone root, or else a row for each root that has
// something to say, in about size bytes.
func (s view) table(size int) string {
	rows, unchanged := s.rows()
	if len(s.Plans) == 1 && len(rows) <= 1 && s.Plans[0].Wait == nil && s.sharedRollout() == nil {
		if p := s.Plans[0]; p.Failure == "" {
			return render.Counts(p.Review)
		}
		return ""
	}
	if !slices.ContainsFunc(rows, func(r row) bool { return r.state != string(run.Waiting) }) {
		for i := range rows {
			rows[i].state = "" // the instruction has said it
		}
	}
	blocks := []string{rootTable(rows, size)}
	if slices.ContainsFunc(rows, func(r row) bool { return r.wave > 0 }) {
		blocks = append(blocks, "Each later wave is planned by a follow-up run, and approved separately.\n")
	}
	if len(unchanged) > 0 && len(rows) > 0 {
		blocks = append(blocks, "No changes in "+rootNames(unchanged)+".\n")
	}
	return strings.Join(blocks, "\n")
}

// rows lists the run's plans, worst first, then later waves, then the roots
// that other runs have handled.
func (s view) rows() (rows []row, unchanged []run.Plan) {
	parts := s.sharedRollout()
	histories, behind := map[string]string{}, map[string]bool{}
	for _, part := range parts {
		if s.hasOtherRuns(part) {
			histories[part.Root.Key()], behind[part.Root.Key()] = history(s.Run, part), part.Behind
		}
	}
	seen := map[string]bool{}
	add := func(r row) {
		if !seen[r.root.Key()] {
			seen[r.root.Key()] = true
			rows = append(rows, r)
		}
	}
	for _, p := range s.plans {
		r := s.rowOf(p)
		wait, follows := s.follows(p)
		switch text := histories[p.Root.Key()]; {
		case text != "" && !behind[p.Root.Key()] && (s.StateOf(p) == run.Waiting || s.StateOf(p) == run.Deferred):
			r.state = text + "; then " + r.state // with another change
		case text != "":
			r.state = text
		case follows:
			r.wave, r.state = wait.Wave, waitText(wait)
		case s.StateOf(p) == run.Unchanged:
			unchanged = append(unchanged, p)
			seen[p.Root.Key()] = true
		}
		add(r)
	}
	for _, part := range parts {
		r := row{root: part.Root, state: history(s.Run, part)}
		if part.Wait != nil && !part.Wait.Parked {
			r.wave = part.Wait.Wave
		}
		add(r)
	}
	for _, reader := range s.Readers {
		add(row{root: reader.Root, wave: reader.Wait.Wave, state: waitText(reader.Wait)})
	}
	// A deferred plan that is dangerous stays among the worst.
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.order(), b.order()) })
	return rows, unchanged
}

// follows reports whether a root without changes will be planned again, because
// it reads outputs that this run changes.
func (s view) follows(p run.Plan) (schedule.Wait, bool) {
	if p.Changes || p.Failure != "" {
		return schedule.Wait{}, false
	}
	for _, reader := range s.Readers {
		if reader.Root.Key() == p.Root.Key() {
			return reader.Wait, true
		}
	}
	for _, upstream := range s.Plans {
		if slices.ContainsFunc(upstream.Readers, func(n schedule.Node) bool { return n.Root.Key() == p.Root.Key() }) {
			return schedule.Wait{Cause: schedule.ForOutputs, On: upstream.Root, Wave: 1}, true
		}
	}
	return schedule.Wait{}, false
}

func (r row) order() int {
	if r.verdict != "" && r.verdict != verdictWords(review.Safe) {
		return 0
	}
	return r.wave
}

func (s view) hasOtherRuns(part schedule.Part) bool {
	own := s.Run.Origin.RunID
	return part.Behind && part.Run != own || slices.ContainsFunc(part.Events, func(e schedule.Event) bool { return e.Run != own })
}

func (s view) rowOf(p run.Plan) row {
	r := row{root: p.Root}
	if p.Failure == "" && p.Changes {
		r.verdict, r.changes = verdictWords(p.Review.Verdict), render.Totals(p.Review.Counts)
		if p.Review.Counts == (review.Counts{}) && len(p.Review.Outputs) > 0 {
			r.changes = count(len(p.Review.Outputs), "output")
		}
		if p.Review.Cost != nil {
			r.cost = md.Text(render.Cost(*p.Review.Cost))
		}
	}
	switch state := s.StateOf(p); state {
	case run.Deferred:
		r.wave, r.state = p.Wait.Wave, waitText(*p.Wait)
		if p.Failure != "" {
			r.verdict = unbroken("🟠 not known yet")
		}
	case run.Planned: // the instruction says what follows
	case run.Waiting:
		r.state = string(state)
	case run.Applied:
		r.verdict, r.state = "", unbroken("✅ "+string(state))
	case run.Failed:
		r.state = unbroken("❌ " + string(state))
	default:
		r.state = "⛔" + noBreak + string(state)
	}
	return r
}

// verdictWords is a verdict that fits a narrow column.
func verdictWords(v review.Verdict) string {
	return unbroken([...]string{"🟢 safe", "🟠 care", "🔴 **do not apply**"}[v.Rank()])
}

const noBreak = "\u00a0"

func unbroken(text string) string { return strings.ReplaceAll(text, " ", noBreak) }

// rootTable shows the first rows that fit in about size bytes. It leaves out
// the columns that are empty. In a long table, neighbors that differ only in
// their name share a row.
func rootTable(rows []row, size int) string {
	if len(rows) == 0 {
		return ""
	}
	hasWaves := slices.ContainsFunc(rows, func(r row) bool { return r.wave > 0 })
	header := []string{"Root", "Environment", "Wave", "Verdict", "Changes", "Monthly cost", "State"}
	const shortTable = 10
	var cells [][]string
	shown := 0
	for _, r := range rows {
		wave := ""
		if hasWaves {
			wave = fmt.Sprint(r.wave + 1)
		}
		line := []string{md.Code(clip(r.root.Name)), md.Code(clip(r.root.Environment)), wave, r.verdict, r.changes, r.cost, r.state}
		shares := len(rows) > shortTable && shown > 0 && slices.Equal(cells[len(cells)-1][1:], line[1:])
		size -= len(line[0]) + len(", ")
		if !shares {
			size -= len(strings.Join(line[1:], " | ")) + len("|  |\n")
		}
		if size < 0 {
			break
		}
		if shares {
			cells[len(cells)-1][0] += ", " + line[0]
		} else {
			cells = append(cells, line)
		}
		shown++
	}
	for column := len(header) - 1; column > 0; column-- {
		if slices.ContainsFunc(cells, func(line []string) bool { return line[column] != "" }) {
			continue
		}
		header = slices.Delete(header, column, column+1)
		for i := range cells {
			cells[i] = slices.Delete(cells[i], column, column+1)
		}
	}
	table := md.Table(header, cells)
	if rest := len(rows) - shown; rest > 0 {
		table += "\nAnd " + count(rest, "more root") + ", which the run's summary and `tfseal status` list.\n"
	}
	return table
}
