package actions_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfseal/tfseal/internal/github/actions"
)

var commandLike = []string{
	"plain", "::error::forged", " \t::add-mask::x", "a\n::set-output name=seal::x", "a\r::stop-commands::x", "a\r\n\n  ::endgroup::",
	"\u00a0\u2028\u0085::error::x", "a ##[error]forged", "###[group]x", "##[##[error]", "%0A::error::x", "a,file=b::c", "::", "\xff\n::x::",
}

var newForm = regexp.MustCompile(`^::([^ :]*)`)

// commands returns the name of everything in a log that the runner might take for a command.
func commands(log string) []string {
	var names []string
	for line := range strings.FieldsFuncSeq(log, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if found := newForm.FindStringSubmatch(strings.TrimSpace(line)); found != nil {
			names = append(names, found[1])
		} else if strings.Contains(line, "##[") {
			names = append(names, "##[")
		}
	}
	return names
}

func logged(use func(*actions.Runner)) string {
	var log strings.Builder
	use(actions.New(func(string) string { return "" }, &log))
	return log.String()
}

func FuzzTextNeverBecomesACommand(f *testing.F) {
	for _, text := range commandLike {
		f.Add(text, uint8(0))
		f.Add(text, uint8(4))
	}
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		log := logged(func(r *actions.Runner) {
			r.Print(text)
			group := r.Group(text)
			for chunk := range slices.Chunk([]byte(text), int(step)+1) {
				_, _ = group.Write(chunk)
			}
			r.Warning(actions.Annotation{Title: text, Message: text, File: text, Line: 1})
			group.Close()
		})
		if got := commands(log); !slices.Equal(got, []string{"group", "warning", "endgroup"}) {
			t.Errorf("%q gave the commands %q in:\n%s", text, got, log)
		}
	})
}

func TestOrdinaryTextIsLoggedAsItIs(t *testing.T) {
	const text = "  + arn = \"arn:aws:iam::1:role/x\"\n\n  # comment [1] 100%\n"
	if got := logged(func(r *actions.Runner) { r.Print(text) }); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAnAnnotationKeepsItsPartsApart(t *testing.T) {
	got := logged(func(r *actions.Runner) {
		r.Error(actions.Annotation{Title: "a,line=9::b", Message: "50%\nnext", File: "main.tf", Line: 3})
		r.Notice(actions.Annotation{Message: "bare", Line: 3})
	})
	if want := "::error file=main.tf,line=3,title=a%2Cline=9%3A%3Ab::50%25%0Anext\n::notice::bare\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachLineOfASecretIsMasked(t *testing.T) {
	got := logged(func(r *actions.Runner) { r.Mask("first%0A\r\n\n  second  \n") })
	if want := "::add-mask::first%250A\n::add-mask::second\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALineWithoutEndIsLoggedInPieces(t *testing.T) {
	var log strings.Builder
	group := actions.New(func(string) string { return "" }, &log).Group("long")
	fmt.Fprint(group, strings.Repeat("x", 1<<20+1))
	if log.Len() < 1<<20 {
		t.Errorf("only %d bytes were logged, so the rest is held in memory", log.Len())
	}
	fmt.Fprint(group, "::error::forged")
	group.Close()
	group.Close()
	if got := commands(log.String()); !slices.Equal(got, []string{"group", "endgroup"}) {
		t.Errorf("got the commands %q", got)
	}
}

func TestStreamsDoNotMixWithinALine(t *testing.T) {
	log := logged(func(r *actions.Runner) {
		var streams sync.WaitGroup
		for range 4 {
			streams.Go(func() {
				group := r.Group("stream")
				defer group.Close()
				for range 100 {
					fmt.Fprint(group, ":")
					fmt.Fprint(group, "x:\n")
				}
			})
		}
		streams.Wait()
	})
	if got := strings.Count(log, ":x:\n"); got != 400 || len(commands(log)) != 8 {
		t.Errorf("got %d whole lines and the commands %q", got, commands(log))
	}
}
