package comment_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/compare"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// saturated is a story with the same text in every place that a user can fill.
func saturated(t *testing.T, text string, roots, items int) *run.Summary {
	t.Helper()
	var plans []run.Plan
	for i := range roots {
		plans = append(plans, planOf(t, fmt.Sprint(i, text), "create", min(items, 3), fmt.Sprint(i, text)))
	}
	s := waiting(1, plans...)
	s.Run.Name, s.Stages[0].Environment = text, text
	for i := range items {
		s.Notices, s.Rivals = append(s.Notices, text), append(s.Rivals, i+2)
		s.Stages[0].Approvers = append(s.Stages[0].Approvers, text)
		s.Run.Origin.Requesters = append(s.Run.Origin.Requesters, record.User{Login: text})
		s.Plans[0].Warnings = append(s.Plans[0].Warnings, text)
	}
	s.Plans[0].Reviewed = &compare.Result{Outcome: compare.Different, Differences: []compare.Difference{{Address: text, Reviewed: text, Now: text}}}
	return s
}

// endings are the ways in which a saturated story goes on.
func endings(t *testing.T, text string) map[string]func(*run.Summary) {
	return map[string]func(*run.Summary){
		"waiting": func(*run.Summary) {},
		"preview": func(s *run.Summary) { s.Stages, s.Run.Preview = nil, text },
		"held":    func(s *run.Summary) { s.Stages, s.Held = nil, text },
		"failed": func(s *run.Summary) {
			s.Stages, s.Faults, s.Plans[0].Failure = nil, []string{text, text}, text
		},
		"recover": func(s *run.Summary) {
			for _, p := range s.Plans {
				r := receiptOf(t, p, record.DecisionRecover, record.ReasonFailed)
				r.Approval.Reviewer = text
				r.Checks = record.Checks{{Name: text, Expected: text, Actual: text, Next: text}}
				r.Execution = &record.Execution{Done: []record.Operation{{Address: text, Action: "create"}}}
				s.Receipts[p.Seal] = r
			}
		},
	}
}

func toHTML(t *testing.T, markdown string) string {
	t.Helper()
	var out strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCommentAlwaysFits(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("é`|@a ", 60)} {
		for name, end := range endings(t, text) {
			s := saturated(t, text, 305, 30)
			end(s)
			old := comment.Marker{Chapter: comment.Chapter{Run: 1 << 60, Head: s.Run.HeadSHA, Code: "0123456789abcdef", State: run.Superseded, By: 1 << 61}}
			for range 10 {
				old.Earlier = append(old.Earlier, old.Chapter)
			}
			body := comment.Body(s, old)
			body = comment.Refresh(body, marker(t, body), s.Run, takenOver())
			if len(body) > 65536 || !utf8.ValidString(body) {
				t.Errorf("%s: %d bytes, valid UTF-8: %v", name, len(body), utf8.ValidString(body))
			}
			holds(t, body, true, "Not everything fits here")
			page := toHTML(t, body)
			if opened, closed := strings.Count(page, "<details>"), strings.Count(page, "</details>"); opened != closed {
				t.Errorf("%s: %d folds open and %d close", name, opened, closed)
			}
		}
	}
}

func TestCrowdedCommentKeepsTheCodeAndTheWorstRoot(t *testing.T) {
	var plans []run.Plan
	for i := range 1000 {
		plans = append(plans, planOf(t, fmt.Sprint("harmless-", i), "create", 2, "a"))
	}
	s := waiting(1, append(plans, planOf(t, "risky", "delete", 1, "doomed"))...)
	for _, limit := range []int{8000, 53000, 1 << 20} {
		text := comment.Markdown(s, limit)
		if len(text) > limit {
			t.Errorf("%d bytes, over %d", len(text), limit)
		}
		holds(t, text, true, "## 🟠 APPLY WITH CARE", s.Stages[0].Code(), "### `risky (production)`", "doomed")
		if strings.Index(text, "risky") > strings.Index(text, "harmless") {
			t.Error("the worst root is not first")
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	code, link := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`), regexp.MustCompile(`href="([^"]*)"`)
	for _, text := range []string{
		"@everyone #12", "[x](https://example.com) https://example.com", "<img src=x></details><h1>", "a | b\n\n# Heading\n| c |", "```\n@everyone\n```", "` @everyone `",
		"x\n::error::forged", "##[error]forged", "x\n<!-- tfseal:earlier -->\n@everyone", "--> @everyone <!--",
	} {
		for name, end := range endings(t, text) {
			for _, roots := range []int{1, 2} {
				s := saturated(t, text, roots, 2)
				end(s)
				body := comment.Body(s, comment.Marker{})
				page := toHTML(t, body)
				t.Run(name, func(t *testing.T) {
					holds(t, code.ReplaceAllString(page, ""), false, "@everyone", "#12", "<img", "<h1")
					holds(t, body, false, "\n::", "##[", "\n<!-- tfseal:earlier")
					for _, found := range link.FindAllStringSubmatch(page, -1) {
						holds(t, found[1], true, "https://github.com/acme/infra/")
					}
					for _, r := range s.Receipts {
						holds(t, "\n"+comment.Text(r), false, "\n::", "##[")
					}
				})
			}
		}
	}
}
