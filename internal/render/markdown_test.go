package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/tfseal/tfseal/pkg/review"
)

const rest = "See [the run](https://example.com/your-org/infra/actions/runs/1234567890)."

var limits = []int{400, 700, smallLimit, 5000, CommentLimit, SummaryLimit}

// crowd returns n changes of one kind. Deletes each have a finding.
func crowd(n int, action string) *review.Review {
	r := &review.Review{Verdict: review.Care, Changes: true, Details: review.Values}
	attributes := []*review.Attribute{{Path: "name", Op: "~", Before: `"old"`, After: `"new"`}, {Path: "id", Op: "+", After: review.Unknown}}
	for i := range n {
		address := fmt.Sprintf("module.dns.aws_route53_record.host[%d]", i)
		r.Resources = append(r.Resources, review.Resource{Address: address, Actions: []string{action}, Attributes: attributes})
		if action == "delete" {
			r.Counts.Delete++
			r.Findings = append(r.Findings, review.Finding{Rule: "destroy", Severity: review.Orange, Address: address, Message: "It is destroyed.", Check: "Confirm it."})
		} else {
			r.Counts.Create++
		}
	}
	return r
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, clip(text, 3000))
		}
	}
}

func TestOneDeleteAmongThousandsOfCreates(t *testing.T) {
	r := crowd(5000, "create")
	r.Resources = append(r.Resources, review.Resource{Address: "aws_eip.last", Actions: []string{"delete"}})
	r.Counts.Delete++
	for _, limit := range limits[:5] {
		contains(t, Markdown(r, Options{Limit: limit, Heading: true, Rest: rest}), "-   aws_eip.last\n", "of 5,001", rest)
	}
}

func TestOneDatabaseAmongHarmlessDeletes(t *testing.T) {
	r := crowd(480, "delete")
	r.Verdict = review.DoNotApply
	r.Resources = append(r.Resources, review.Resource{Address: "aws_db_instance.main", Actions: []string{"delete"}})
	r.Findings = append(r.Findings,
		review.Finding{Rule: "new-trust", Severity: review.Orange, Address: "aws_iam_role.ci", Message: "It trusts an account."},
		review.Finding{Rule: "stateful-destroy", Severity: review.Red, Address: "aws_db_instance.main", Message: "Its data is lost.", Check: "Find the backup."})
	for _, limit := range limits {
		got := Markdown(r, Options{Limit: limit, Heading: true, Rest: rest})
		if _, first, _ := strings.Cut(got, "\n- "); !strings.HasPrefix(first, "🔴 `aws_db_instance.main`") {
			t.Errorf("limit %d: the database is not the first finding:\n%s", limit, clip(got, 2000))
		}
		if limit >= smallLimit {
			open, _, _ := strings.Cut(got, "<details>")
			contains(t, open, "Find the backup.", "And 479 more of this rule.")
			contains(t, got, "aws_iam_role.ci", "```diff\n-   aws_db_instance.main\n")
		}
	}
}

func TestFooterCountsWhatIsLeftOut(t *testing.T) {
	r := crowd(480, "delete")
	got := Markdown(r, Options{Limit: 8000, Rest: rest})
	contains(t, got, fmt.Sprintf("**Left out to fit:** %d findings, %d changed resources, %d diffs. %s\n",
		480-strings.Count(got, "`module.dns"), 480-strings.Count(got, "-   module.dns"), 480-strings.Count(got, "<code>module.dns"), rest))
	if whole := Markdown(r, Options{Limit: SummaryLimit, Rest: rest}); strings.Contains(whole, rest) || strings.Count(whole, "host[479]") != 3 {
		t.Error("a review that fits was cut")
	}
}

func TestCutDiffKeepsWhatMatters(t *testing.T) {
	r, long := crowd(1, "update"), strings.Repeat("é", 50_000)
	r.Resources[0].Attributes = slices.Concat(
		[]*review.Attribute{{Path: "script", Op: "~", Before: long + "cat" + long, After: long + "dog" + long}},
		slices.Repeat([]*review.Attribute{{Path: "tag", Op: "+", After: "1"}}, 20_000),
		[]*review.Attribute{{Path: "engine", Op: "~", Before: "1", After: "2", ForcesReplacement: true}})
	contains(t, Markdown(r, Options{Limit: 5000}), "engine = 1 -> 2  # forces replacement", "écaté", "édogé", "more attributes", "some detail", "review.json")
}

func TestBadgeAndTotals(t *testing.T) {
	for _, tc := range [][2]string{
		{Badge(review.Safe), "🟢 SAFE TO APPLY"},
		{Badge(review.Care), "🟠 APPLY WITH CARE"},
		{Badge(review.DoNotApply), "🔴 DO NOT APPLY"},
		{Badge(""), "🔴 DO NOT APPLY"},
		{Totals(review.Counts{}), "no resource changes"},
		{Totals(review.Counts{Create: 1234567, Delete: 1, Unknown: 2}), "1,234,567 to create, 1 to delete, 2 unknown"},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %q, want %q", tc[0], tc[1])
		}
	}
}

var (
	awkward = rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
			"aws_s3_bucket.a", " ", "\n", "\n```\n", "`", strings.Repeat("`", 20), "|", "</details>", "<img src=x>", "<!--", "[a](b)",
			"https://example.com", "@name", "\n::error::", "##[group]", "\x1b[2J", "\u202e", "\xff", `\`, "*", strings.Repeat("é&", 400),
		}), 0, 4)
		return strings.Join(pieces.Draw(t, "pieces"), "")
	})
	anyAttribute = rapid.Custom(func(t *rapid.T) *review.Attribute {
		op := rapid.SampledFrom([]string{"+", "-", "~"}).Draw(t, "op")
		return &review.Attribute{Path: awkward.Draw(t, "path"), Op: op, Before: awkward.Draw(t, "before"), After: awkward.Draw(t, "after")}
	})
	anyResource = rapid.Custom(func(t *rapid.T) review.Resource {
		return review.Resource{
			Address: awkward.Draw(t, "address"), Reason: awkward.Draw(t, "reason"), MovedFrom: awkward.Draw(t, "from"),
			Actions:    rapid.SliceOfN(rapid.SampledFrom([]string{"create", "delete", "update", "forget", "<b>"}), 0, 2).Draw(t, "actions"),
			Attributes: rapid.SliceOfN(anyAttribute, 0, 3).Draw(t, "attributes"),
		}
	})
	anyFinding = rapid.Custom(func(t *rapid.T) review.Finding {
		return review.Finding{
			Rule: rapid.SampledFrom([]string{"destroy", "@rule <b>"}).Draw(t, "rule"), Address: awkward.Draw(t, "address"),
			Severity: rapid.SampledFrom([]review.Severity{review.Red, review.Orange, review.Note}).Draw(t, "severity"),
			Message:  awkward.Draw(t, "message"), Check: awkward.Draw(t, "check"),
			Accepted: rapid.SampledFrom([]string{"", "", "ask @name <b>"}).Draw(t, "accepted"),
		}
	})
	anyReview = rapid.Custom(func(t *rapid.T) *review.Review {
		times := rapid.SampledFrom([]int{1, 1, 4, 12, 101}).Draw(t, "times")
		changes := func(label string) []review.Resource {
			return slices.Repeat(rapid.SliceOfN(anyResource, 0, 3).Draw(t, label), times)
		}
		return &review.Review{
			Errored: rapid.Bool().Draw(t, "errored"), Counts: review.Counts{Create: times - 1},
			Findings:  slices.Repeat(rapid.SliceOfN(anyFinding, 0, 4).Draw(t, "findings"), times),
			Resources: changes("resources"), Outputs: changes("outputs"), Drift: changes("drift"), Deferred: changes("deferred"),
			Invocations: rapid.SliceOfN(awkward, 0, 2).Draw(t, "invocations"),
		}
	})

	gfm      = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	ourTags  = strings.Fields("h3 p strong em ul li code pre details summary table thead tbody tr th td")
	tag      = regexp.MustCompile(`<(/?)([^\s>]*)`)
	code     = regexp.MustCompile(`(?s)<code.*?</code>`)
	commands = regexp.MustCompile(`(?m)^\s*::|##\[|<!--|\x1b|\x{202e}`)
)

func TestAlwaysFitsAsInertMarkdown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.OneOf(rapid.IntRange(1, 3000), rapid.IntRange(400, CommentLimit)).Draw(t, "limit")
		got := Markdown(anyReview.Draw(t, "review"), Options{Limit: limit, Heading: rapid.Bool().Draw(t, "heading"), Rest: "See the run."})
		if len(got) > limit || !utf8.ValidString(got) || commands.MatchString(got) {
			t.Fatalf("%d bytes for a limit of %d:\n%s", len(got), limit, got)
		}
		var page bytes.Buffer
		if err := gfm.Convert([]byte(got+"\nend"), &page); err != nil {
			t.Fatal(err)
		}
		depth := 0
		for _, m := range tag.FindAllStringSubmatch(page.String(), -1) {
			if depth += 1 - 2*len(m[1]); depth < 0 || !slices.Contains(ourTags, m[2]) {
				t.Fatalf("stray %s in:\n%s", m[0], got)
			}
		}
		if depth != 0 || !strings.HasSuffix(page.String(), "<p>end</p>\n") || strings.Contains(code.ReplaceAllString(page.String(), ""), "@") {
			t.Fatalf("something is left open, or somebody is mentioned:\n%s", got)
		}
	})
}

func TestEveryLimitIsKept(t *testing.T) {
	for _, r := range []*review.Review{everything(), crowd(1001, "delete")} {
		for limit := 1; limit < 4500; limit += 3 {
			got := Markdown(r, Options{Limit: limit, Heading: true, Rest: rest})
			if len(got) > limit {
				t.Fatalf("%d bytes for a limit of %d", len(got), limit)
			}
			if limit >= 400 && !strings.Contains(got, rest) && got != Markdown(r, Options{Limit: SummaryLimit, Heading: true, Rest: rest}) {
				t.Fatalf("limit %d cuts without saying so:\n%s", limit, got)
			}
		}
	}
}

func TestAllocationsFollowTheLimitNotThePlan(t *testing.T) {
	allocations := func(n int) float64 {
		r := crowd(n, "delete")
		return testing.AllocsPerRun(2, func() { Markdown(r, Options{}) })
	}
	if small, large := allocations(5000), allocations(50_000); large > 2*small {
		t.Errorf("ten times the changes take %.0f allocations instead of %.0f", large, small)
	}
}

func BenchmarkMarkdown(b *testing.B) {
	for _, action := range []string{"create", "delete"} {
		r := crowd(100_000, action)
		for _, limit := range []int{CommentLimit, SummaryLimit} {
			b.Run(fmt.Sprintf("100000-%s/%d", action, limit), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Markdown(r, Options{Limit: limit})
				}
			})
		}
	}
}
