package policy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/review"
)

func TestReadCommit(t *testing.T) {
	repo := testrig.NewRepo(t, testrig.Files{"policy/a.rego": "old", "policy/README.md": "", "policy-2/b.rego": "other"})
	history, err := git.Open(t.Context(), repo.Dir, testrig.Env(t))
	if err != nil {
		t.Fatal(err)
	}
	folders := []string{"policy"}
	digest := func(set policy.Set, err error) string {
		if err != nil {
			return err.Error()
		}
		return policy.Digest([]policy.Set{set})
	}
	atHead := func() string { return digest(policy.ReadCommit(t.Context(), history, "HEAD", folders)) }
	onDisk := func() string { return digest(policy.ReadFolders(os.DirFS(repo.Dir), folders)) }

	want := digest(policy.Set{Folders: folders, Files: map[string][]byte{"policy/a.rego": []byte("old")}}, nil)
	if atHead() != want || onDisk() != want {
		t.Errorf("the commit gives %s and the work tree %s, want %s", atHead(), onDisk(), want)
	}
	testrig.Write(t, repo.Dir, testrig.Files{"policy/a.rego": "new"})
	if atHead() != want || onDisk() == want {
		t.Errorf("after an edit the commit gives %s and the work tree %s", atHead(), onDisk())
	}

	if err := os.Symlink("../policy-2", repo.Path("policy/more")); err != nil {
		t.Fatal(err)
	}
	repo.Git("add", "policy/more")
	repo.Commit(nil)
	for _, got := range []string{atHead(), onDisk()} {
		if !strings.Contains(got, "policy/more: this is a submodule, or a link") {
			t.Errorf("a linked folder's rules are passed over: %s", got)
		}
	}
}

func TestFindings(t *testing.T) {
	var results []policy.Result
	for i := range 25 {
		results = append(results, policy.Result{Rule: "main.deny", Deny: true, Message: fmt.Sprint("value ", i)})
	}
	results = append(results, policy.Result{Rule: "main.warn", Message: "value"})

	found := policy.Findings(results, review.Values)
	if len(found) != 22 || found[20].Detail != "The rule has 5 more messages." || found[20].Rule != review.PolicyDeny || found[21].Rule != review.PolicyWarn {
		t.Errorf("with values: %+v", found)
	}
	found = policy.Findings(results, review.Names)
	if len(found) != 2 || found[0].Rule != review.PolicyDeny || found[0].Detail+found[1].Detail != "" {
		t.Errorf("with names: %+v", found)
	}
}
