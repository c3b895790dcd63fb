package audit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/record"
)

// Write prints the report as a table, json or csv.
func (r Report) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		data, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		if err == nil {
			_, err = w.Write(append(data, '\n'))
		}
		return err
	case "csv":
		return r.csv(w)
	default:
		return r.table(w)
	}
}

func (e Entry) finished() string {
	if e.FinishedAt.IsZero() {
		return ""
	}
	return e.FinishedAt.UTC().Format(time.RFC3339)
}

func (r Report) table(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Receipts) == 0 {
		fmt.Fprintln(w, "No receipt was found.")
	} else {
		fmt.Fprintln(w, "FINISHED\tROOT\tHEAD\tCODE\tAPPROVED BY\tOUTCOME\tCOMPLETED\tINTENT\tCONVERGED\tRECEIPT")
	}
	for _, e := range r.Receipts {
		outcome, approver, status := e.Outcome, e.Approver, string(e.Status)
		if e.Reason != "" {
			outcome += fmt.Sprintf(": %s (%d)", e.Reason, *e.ExitCode)
		}
		if e.Mode == record.ByNobody {
			approver = "nobody"
		}
		if e.Status != Intact {
			status += ": " + e.Source
		}
		cells := []string{
			e.finished(), record.Root{Name: e.Root, Environment: e.Environment}.String(), fmt.Sprintf("%.12s", e.Head), e.Code, approver,
			outcome, string(e.Completed), string(e.IntentExecuted), string(e.Converged), status,
		}
		for i, cell := range cells {
			cells[i] = cmp.Or(md.Plain(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	for i, b := range r.Bundles {
		if i == 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "Bundle %s: %s", md.Plain(b.Source), b.Status)
		if b.Status == Intact {
			fmt.Fprintf(w, " (%s)", strings.Join(b.Checked, ", "))
		}
		fmt.Fprintln(w)
		for _, what := range b.NotChecked {
			fmt.Fprintln(w, "  not checked:", what)
		}
	}
	for _, note := range r.Notes() {
		fmt.Fprintf(w, "\n%s\n", note)
	}
	return w.Flush()
}

func (r Report) csv(w io.Writer) error {
	rows := [][]string{strings.Fields(`finished_at root environment head_sha plan_digest_sha256 seal code verdict
		approval_mode approved_by outcome decision reason apply_completed approved_intent_executed configuration_converged
		repository receipt_digest_sha256 source status faults exit_code run_id attempt pull_request`)}
	for _, e := range r.Receipts {
		row := []string{
			e.finished(), e.Root, e.Environment, e.Head, e.PlanDigest, e.Seal, e.Code, e.Verdict,
			string(e.Mode), e.Approver, e.Outcome, string(e.Decision), string(e.Reason), string(e.Completed), string(e.IntentExecuted), string(e.Converged),
			e.Repository, e.Digest, e.Source, string(e.Status), strings.Join(e.Faults, ". "),
		}
		for i, cell := range row {
			row[i] = asText(cell)
		}
		var exitCode string
		if e.ExitCode != nil {
			exitCode = strconv.Itoa(*e.ExitCode)
		}
		rows = append(rows, append(row, exitCode, number(e.RunID), number(int64(e.Attempt)), number(int64(e.PullRequest))))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func number(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

var (
	// formula also looks after a semicolon, where many locales start a new cell.
	formula = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)
	// converted matches what would become a number, a date or a truth value, as a code such as 1234e567 would.
	converted = regexp.MustCompile(`(?i)^\s*(\.?\d[\d.,:/%e -]*|true|false)$`)
)

// asText marks with an apostrophe what a spreadsheet would run or convert.
func asText(cell string) string {
	cell = md.Plain(cell)
	if converted.MatchString(cell) {
		return "'" + cell
	}
	return formula.ReplaceAllString(cell, "$1'$2")
}
