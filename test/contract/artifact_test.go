//go:build contract

package contract

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// store is a run whose jobs use either client, with content that fills two blocks.
type store struct {
	run     *githubtest.Run
	ours    *artifact.Client
	content []byte
	dir     string
}

func newStore(t *testing.T) store {
	hub := githubtest.Start(t, githubtest.Config{})
	hub.CommitTo("main", nil)
	s := store{run: hub.StartRun(githubtest.Trigger{Event: "push"}), content: make([]byte, 9<<20), dir: t.TempDir()}
	must(rand.NewChaCha8([32]byte{}).Read(s.content))(t)
	s.ours = must(artifact.New(s.run.Job(githubtest.JobSpec{}).Getenv, artifact.Options{Sleep: hub.Sleep}))(t)
	return s
}

func (s store) official(t *testing.T, args ...string) {
	t.Helper()
	env := s.run.Job(githubtest.JobSpec{}).Variables()
	env["GITHUB_SERVER_URL"] = "http://github.localhost" // only its form is checked
	if out, err := node(t, env, append([]string{"artifact.js"}, args...)...); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func TestTheOfficialClientDownloadsAndDeletesOurUpload(t *testing.T) {
	s := newStore(t)
	must(s.ours.Upload(t.Context(), "plan", 1, func(to io.Writer) error {
		archive := zip.NewWriter(to)
		must(must(archive.Create("payload"))(t).Write(s.content))(t)
		return archive.Close()
	}))(t)
	s.official(t, "download", "plan", s.dir)
	if got := must(os.ReadFile(filepath.Join(s.dir, "payload")))(t); !bytes.Equal(got, s.content) {
		t.Errorf("got %d other bytes", len(got))
	}
	if s.official(t, "delete", "plan"); len(s.run.Artifacts()) != 0 {
		t.Error("the artifact is still there")
	}
}

func TestWeDownloadTheOfficialClientsUpload(t *testing.T) {
	s := newStore(t)
	if err := os.WriteFile(filepath.Join(s.dir, "payload"), s.content, 0o600); err != nil {
		t.Fatal(err)
	}
	s.official(t, "upload", "plan", s.dir, "payload")
	found, file := must(s.ours.Find(t.Context(), "plan"))(t), must(os.Create(filepath.Join(s.dir, "zip")))(t)
	defer file.Close()
	if err := s.ours.Download(t.Context(), found, file); err != nil {
		t.Fatal(err)
	}
	if got := must(fs.ReadFile(must(zip.NewReader(file, found.Size))(t), "payload"))(t); !bytes.Equal(got, s.content) {
		t.Errorf("got %d other bytes", len(got))
	}
}
