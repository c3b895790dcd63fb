package comment_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

func TestMarkerSumsUpTheComment(t *testing.T) {
	s := simple(t, 7)
	want := comment.Marker{
		Key:     comment.Key("tfseal"),
		Chapter: comment.Chapter{Run: 7, Attempt: 1, Head: s.Run.HeadSHA, Code: s.Stages[0].Code(), State: run.Waiting},
		Roots:   []string{s.Plans[0].Root.Key()},
	}
	body := comment.Body(s, comment.Marker{})
	// GitHub's editor saves a body with CRLF.
	for _, body := range []string{body, strings.ReplaceAll(body, "\n", "\r\n")} {
		if diff := cmp.Diff(want, marker(t, body)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOtherTextIsNoMarker(t *testing.T) {
	body := comment.Body(simple(t, 7), comment.Marker{})
	for name, body := range map[string]string{
		"empty":             "",
		"quoted":            "> " + body,
		"below other text":  "See:\n" + body,
		"another version":   strings.Replace(body, "tfseal:v1", "tfseal:v2", 1),
		"cut short":         body[:40],
		"markup in a field": strings.Replace(body, `"waiting"`, `"--> @everyone"`, 1),
		"markup in history": strings.Replace(body, `"roots"`, `"earlier":[{"head":"<img>"}],"roots"`, 1),
	} {
		if _, ok := comment.ParseMarker(body); ok {
			t.Errorf("%s: read as a marker", name)
		}
	}
}

func TestHistoryKeepsTheLatestTen(t *testing.T) {
	var m comment.Marker
	var body string
	for id := range int64(15) {
		s := simple(t, id+1)
		// A run that updates its own body adds nothing to the hirun.
		body = comment.Body(s, marker(t, comment.Body(s, m)))
		m = marker(t, body)
	}
	if len(m.Earlier) != 10 || m.Earlier[0].Run != 14 || m.Earlier[9].Run != 5 {
		t.Errorf("the history is %+v", m.Earlier)
	}
	holds(t, body, true, "Earlier plans", "superseded by [run 15]("+runs+"15)")
}

func TestOlderRunAmendsOnlyTheHistory(t *testing.T) {
	old, newer := simple(t, 1), simple(t, 2)
	body := comment.Body(newer, marker(t, comment.Body(old, comment.Marker{})))
	if _, ok := comment.Amend(old, body, marker(t, body)); ok {
		t.Error("a run that only waits has something to note")
	}

	old.Uses[old.Plans[0].Seal] = gate.Applied
	amended, ok := comment.Amend(old, body, marker(t, body))
	m := marker(t, amended)
	if !ok || m.Chapter != comment.ChapterOf(newer) || len(m.Earlier) != 1 || m.Earlier[0].State != run.Applied {
		t.Errorf("amended %v, to %+v", ok, m)
	}
	holds(t, amended, true, comment.Markdown(newer, 60000))
	if n := strings.Count(amended, "Earlier plans"); n != 1 {
		t.Errorf("%d histories", n)
	}
}

func TestRefreshedCommentPointsToTheNewerRun(t *testing.T) {
	s := waiting(1, planOf(t, "a", "create", 1, "a"), planOf(t, "b", "create", 1, "b"))
	body := comment.Body(s, comment.Marker{})
	got := comment.Refresh(body, marker(t, body), s.Run, takenOver())
	holds(t, got, true, runs+"2", "0123456789abcdef", "terraform_data.r0")
	holds(t, got, false, "Waiting for approval", "| waiting |", s.Stages[0].Code()+"`", "superseded")

	parts := takenOver()
	parts[0].With = []schedule.Change{{Pull: 2}}
	got = comment.Refresh(got, marker(t, got), s.Run, parts)
	holds(t, got, true, "**superseded**", "terraform_data.r0")
	if n := strings.Count(got, "What run 1 planned"); n != 1 {
		t.Errorf("the old plans are in %d folds:\n%s", n, got)
	}

	parts[0].Run, parts[0].Approval.Mode = 1, record.ByNobody
	got = comment.Refresh(body, marker(t, body), s.Run, parts)
	holds(t, got, true, "about to apply")
	holds(t, got, false, "What run 1 planned", "superseded")
}
