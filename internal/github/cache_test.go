package github_test

import (
	"strconv"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
)

func TestUnchangedReadsAreFreeAndChangesAreSeen(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		equal(t, "the head", must(w.api.PullRequest(t.Context(), w.pull))(t).HeadSHA, w.head)
	}
	equal(t, "requests sent", w.Count("GET pulls"), 3)
	equal(t, "requests charged", w.Charged(), 1)

	newer := w.CommitTo("topic", map[string]string{"main.tf": "c"})
	equal(t, "the head after a push", must(w.api.PullRequest(t.Context(), w.pull))(t).HeadSHA, newer)
}

func TestAPageAfterAFullUnchangedOneIsRead(t *testing.T) {
	w := newWorld(t)
	comments := func() []github.Comment { return must(w.api.Comments(t.Context(), w.pull))(t) }
	for i := range 100 {
		w.AddComment(w.pull, "author", strconv.Itoa(i))
	}
	equal(t, "comments", len(comments()), 100)
	w.AddComment(w.pull, "author", "one more")
	equal(t, "comments", len(comments()), 101)
}
