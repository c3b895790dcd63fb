package comment

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// Marker is the hidden first line of a comment. Anyone with write access can
// edit it, so it decides what is shown and never what is applied.
type Marker struct {
	Key string `json:"key"`
	Chapter
	// Roots holds the key of each plan with changes.
	Roots   []string  `json:"roots,omitempty"`
	Earlier []Chapter `json:"earlier,omitempty"`
}

// Chapter is one run's plans, in brief.
type Chapter struct {
	Run     int64     `json:"run"`
	Attempt int       `json:"attempt"`
	Head    string    `json:"head"`
	Code    string    `json:"code,omitempty"`
	State   run.State `json:"state"`
	// By is the run that superseded it.
	By int64 `json:"by,omitzero"`
}

const (
	markerStart = "<!-- tfseal:v1 "
	markerEnd   = " -->\n"
	// plansMark ends the part that Refresh may rewrite.
	plansMark   = "<!-- tfseal:plans -->"
	historyMark = "<!-- tfseal:earlier -->\n"

	mostEarlier = 10
	mostRoots   = 300
	// frame is the room that the marker, a banner and the history may take.
	frame = 12000
)

var token = regexp.MustCompile(`^[0-9a-z ]{0,64}$`)

// Key tells one workflow's comment from another's.
func Key(name string) string { return record.Digest([]byte(name))[:12] }

// ParseMarker reads the marker of one of tfseal's comments.
func ParseMarker(body string) (Marker, bool) {
	var m Marker
	line, _, _ := strings.Cut(body, "\n")
	text, ok := strings.CutPrefix(strings.TrimSpace(line), markerStart)
	if !ok || json.Unmarshal([]byte(strings.TrimSuffix(text, "-->")), &m) != nil {
		return m, false
	}
	m.Roots, m.Earlier = m.Roots[:min(len(m.Roots), mostRoots)], m.Earlier[:min(len(m.Earlier), mostEarlier)]
	words := append([]string{m.Key}, m.Roots...)
	for _, c := range append([]Chapter{m.Chapter}, m.Earlier...) {
		words = append(words, c.Head, c.Code, string(c.State))
	}
	return m, !slices.ContainsFunc(words, func(word string) bool { return !token.MatchString(word) })
}

// ChapterOf sums a run up.
func ChapterOf(s *run.Summary) Chapter {
	c := Chapter{Run: s.Run.Origin.RunID, Attempt: s.Run.Origin.Attempt, Head: s.Run.HeadSHA, State: s.State()}
	if len(s.Stages) > 0 {
		c.Code = s.Stages[len(s.Stages)-1].Code()
	}
	return c
}

// Compare orders chapters by when they were planned.
func (c Chapter) Compare(other Chapter) int {
	return cmp.Or(cmp.Compare(c.Run, other.Run), cmp.Compare(c.Attempt, other.Attempt))
}

// After reports whether c was planned later than other.
func (c Chapter) After(other Chapter) bool { return c.Compare(other) > 0 }

// Body is a run as a comment that takes the place of the one with the
// marker old, which is the zero Marker if there was none.
func Body(s *run.Summary, old Marker) string {
	m := Marker{Key: Key(s.Run.Name), Chapter: ChapterOf(s), Earlier: old.Earlier}
	for _, p := range s.Changed() {
		m.Roots = append(m.Roots, p.Root.Key())
	}
	m.Roots = m.Roots[:min(len(m.Roots), mostRoots)]
	if old.Run != 0 && m.After(old.Chapter) {
		if old.State == run.Waiting || old.State == run.Planned || old.State == run.Superseded && old.By == 0 {
			old.State, old.By = run.Superseded, m.Run
		}
		m.Earlier = append([]Chapter{old.Chapter}, m.Earlier[:min(len(m.Earlier), mostEarlier-1)]...)
	}
	return m.frame(Markdown(s, render.CommentLimit-frame), s.Run.URL)
}

// Amend notes in a newer run's comment what became of a run's plans, and
// leaves the rest of it alone. It reports whether there is anything to note.
func Amend(s *run.Summary, comment string, m Marker) (string, bool) {
	c := ChapterOf(s)
	if c.State != run.Applied && c.State != run.Deferred && c.State != run.Rejected && c.State != run.Refused && c.State != run.Recover {
		return "", false
	}
	m.Earlier = slices.DeleteFunc(slices.Clone(m.Earlier), func(e Chapter) bool { return e.Run == c.Run && e.Attempt == c.Attempt })
	m.Earlier = append([]Chapter{c}, m.Earlier[:min(len(m.Earlier), mostEarlier-1)]...)
	return m.frame(inner(comment), s.Run.URL), true
}

// inner is a comment without its marker and history.
func inner(comment string) string {
	_, body, _ := strings.Cut(strings.ReplaceAll(comment, "\r\n", "\n"), "\n")
	body, _, _ = strings.Cut(body, "\n"+historyMark)
	return body
}

// frame puts the marker above a body and the earlier plans below it. anyRun is
// the URL of a run of this repository.
func (m Marker) frame(body, anyRun string) string {
	marker, _ := json.Marshal(m) // numbers and plain words always encode
	comment := markerStart + string(marker) + markerEnd + body
	if len(m.Earlier) == 0 {
		return comment
	}
	link := func(number int64) string {
		id := strconv.FormatInt(number, 10)
		return md.Link("run "+id, anyRun[:strings.LastIndex(anyRun, "/")+1]+id)
	}
	var rows [][]string
	for _, c := range m.Earlier {
		state := md.Text(string(c.State))
		if c.By != 0 {
			state += " by " + link(c.By)
		}
		rows = append(rows, []string{fmt.Sprintf("%s, attempt %d", link(c.Run), c.Attempt), md.Code(c.Head[:min(len(c.Head), 12)]), md.Code(c.Code), state})
	}
	return comment + "\n" + historyMark + md.Fold("Earlier plans", md.Table([]string{"Run", "Commit", "Code", "State"}, rows))
}
