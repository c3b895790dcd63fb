package artifact_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type world struct {
	*githubtest.Server
	t   *testing.T
	run *githubtest.Run
}

func newWorld(t *testing.T, config githubtest.Config) world {
	hub := githubtest.New(config)
	hub.CommitTo("main", nil)
	return world{hub, t, hub.StartRun(githubtest.Trigger{Event: "push"})}
}

// job returns the client of a new job.
func (w world) job() *artifact.Client {
	client, err := artifact.New(w.run.Job(githubtest.JobSpec{}).Getenv, artifact.Options{HTTP: w.Client(), Sleep: w.Sleep, Now: w.Now})
	if err != nil {
		w.t.Fatal(err)
	}
	return client
}

func (w world) upload(name string, days int, content []byte) (artifact.Artifact, error) {
	return w.job().Upload(w.t.Context(), name, days, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

func (w world) download(name string) ([]byte, error) {
	client, path := w.job(), filepath.Join(w.t.TempDir(), "zip")
	found, err := client.Find(w.t.Context(), name)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte("what the file held before, which is longer than the artifact"), 0o600); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := client.Download(w.t.Context(), found, file); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

// trip uploads in one job and downloads in another.
func (w world) trip(content []byte) error {
	uploaded, err := w.upload("plan", 0, content)
	if err != nil {
		return err
	}
	got, err := w.download("plan")
	if err != nil {
		return err
	}
	if stored := w.Artifacts(); !bytes.Equal(got, content) || len(stored) != 1 || stored[0].ID != uploaded.ID {
		return fmt.Errorf("got %d bytes of %d, with %d artifacts stored", len(got), len(content), len(stored))
	}
	return nil
}

func TestSizesAroundABlock(t *testing.T) {
	for size, blocks := range map[int]int{1: 1, 8 << 20: 1, 8<<20 + 1: 2, 17 << 20: 3} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		w := newWorld(t, githubtest.Config{})
		if err := w.trip(content); err != nil || w.Count("blockid") != blocks {
			t.Errorf("%d bytes: error %v, %d blocks, want %d", size, err, w.Count("blockid"), blocks)
		}
	}
}

func TestEveryRequestGetsOverEveryPassingFault(t *testing.T) {
	const requests = 7 // create, block, block list, finalize, list, sign, download
	for _, switches := range []githubtest.Switches{{}, {CamelCase: true, UnfinishedUploadFreesName: true, NoHashCheck: true}} {
		for request := range requests {
			for _, kind := range githubtest.PassingFaults() {
				for _, times := range []int{1, 3} {
					w := newWorld(t, githubtest.Config{Switches: switches})
					w.Inject(githubtest.Fault{Kind: kind, Skip: request, Times: times})
					if err := w.trip([]byte("a zip")); err != nil || w.Requests()[request].Fault != kind {
						t.Errorf("%s %d times from request %d: %v", kind, times, request+1, err)
					}
				}
			}
		}
	}
}

func TestALastingFaultEndsInAnErrorWithoutSecrets(t *testing.T) {
	for _, match := range []string{"CreateArtifact", "blockid", "blocklist", "FinalizeArtifact", "ListArtifacts", "GetSigned", "GET blob"} {
		for _, kind := range []githubtest.Kind{githubtest.ServerError, githubtest.RateLimit, githubtest.Timeout, githubtest.Forbidden} {
			w := newWorld(t, githubtest.Config{})
			w.Inject(githubtest.Fault{Kind: kind, Match: match, Times: githubtest.Always})
			err := w.trip([]byte("a zip"))
			if err == nil || errors.Is(err, artifact.ErrNotFound) || w.Count(match) > retry.Attempts {
				t.Fatalf("%s on %s: error %v after %d tries", kind, match, err, w.Count(match))
			}
			if strings.Contains(err.Error(), githubtest.Signature) || strings.Contains(err.Error(), "eyJ") {
				t.Errorf("%s on %s: the error holds a secret: %v", kind, match, err)
			}
		}
	}
}

func TestAnEmptyReplyIsNotAnEmptyList(t *testing.T) {
	w := newWorld(t, githubtest.Config{})
	if listed, err := w.job().List(t.Context()); err != nil || len(listed) != 0 {
		t.Errorf("a run without artifacts: got %v and error %v", listed, err)
	}
	w.Inject(githubtest.Fault{Kind: githubtest.EmptyReply, Times: githubtest.Always})
	if _, err := w.job().List(t.Context()); !errors.Is(err, retry.ErrEmptyReply) {
		t.Errorf("got error %v", err)
	}
}

func TestATakenNameIsLeftAlone(t *testing.T) {
	for _, kind := range []githubtest.Kind{"", githubtest.LostReply, githubtest.ServerError} {
		w := newWorld(t, githubtest.Config{})
		w.run.PutArtifact("plan", []byte("theirs"))
		w.Inject(githubtest.Fault{Kind: kind})
		_, err := w.upload("plan", 0, []byte("ours"))
		if got, _ := w.download("plan"); !errors.Is(err, artifact.ErrExists) || string(got) != "theirs" {
			t.Errorf("under %q: error %v, and the artifact holds %q", kind, err, got)
		}
	}
}

func TestTheNewestOfARepeatedNameIsFound(t *testing.T) {
	for _, kind := range []githubtest.Kind{"", githubtest.LostReply} {
		w := newWorld(t, githubtest.Config{Switches: githubtest.Switches{RerunMayRepeatNames: true}})
		w.run.PutArtifact("plan", []byte("first"))
		w.run.RerunFailed("author")
		w.Inject(githubtest.Fault{Kind: kind, Match: "CreateArtifact"})
		_, err := w.upload("plan", 0, []byte("second"))
		if got, _ := w.download("plan"); err != nil || string(got) != "second" || len(w.run.Artifacts()) != 2 {
			t.Errorf("under %q: got %q and error %v, and the run has %d artifacts", kind, got, err, len(w.run.Artifacts()))
		}
	}
}

func TestAFailedUploadLeavesNoArtifact(t *testing.T) {
	w, full := newWorld(t, githubtest.Config{}), errors.New("the disk is full")
	_, err := w.job().Upload(t.Context(), "broken", 0, func(to io.Writer) error {
		_, _ = to.Write([]byte("half"))
		return full
	})
	if !errors.Is(err, full) {
		t.Errorf("got error %v", err)
	}
	w.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "blockid"})
	_, err = w.job().Upload(t.Context(), "careless", 0, func(to io.Writer) error {
		_, _ = to.Write(make([]byte, 8<<20))
		_, _ = to.Write([]byte("the rest"))
		return nil
	})
	if err == nil {
		t.Error("an upload that lost a block succeeded")
	}
	for _, name := range []string{"", "a/b", "a\nb"} {
		if _, err := w.upload(name, 0, []byte("zip")); err == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
	if _, err := w.upload("empty", 0, nil); err == nil || len(w.Artifacts()) != 0 {
		t.Errorf("error %v, artifacts %v", err, w.Artifacts())
	}
}

func TestRetention(t *testing.T) {
	for asked, want := range map[int]int{0: 10, 3: 3, 30: 10} {
		w := newWorld(t, githubtest.Config{RetentionDays: 10})
		if _, err := w.upload("plan", asked, []byte("zip")); err != nil {
			t.Fatal(err)
		}
		w.Advance(time.Duration(want*24-1) * time.Hour)
		_, before := w.download("plan")
		w.Advance(2 * time.Hour)
		if _, after := w.download("plan"); before != nil || !errors.Is(after, artifact.ErrNotFound) {
			t.Errorf("%d days asked: just before day %d, error %v; just after, %v", asked, want, before, after)
		}
	}
}

func TestOtherBytesThanTheListedOnesAreRefused(t *testing.T) {
	w := newWorld(t, githubtest.Config{})
	w.CorruptArtifact(w.run.PutArtifact("plan", []byte("listed")), []byte("stored"))
	if got, err := w.download("plan"); !errors.Is(err, artifact.ErrCorrupt) {
		t.Errorf("got %q and error %v", got, err)
	}
}

func TestDeleteTakesAnotherJobsArtifactAndSurvivesALostReply(t *testing.T) {
	w := newWorld(t, githubtest.Config{})
	w.run.PutArtifact("plan", []byte("zip"))
	found, err := w.job().Find(t.Context(), "plan")
	w.Inject(githubtest.Fault{Kind: githubtest.LostReply})
	if err := errors.Join(err, w.job().Delete(t.Context(), found)); err != nil || len(w.Artifacts()) != 0 {
		t.Errorf("error %v, artifacts %v", err, w.Artifacts())
	}
}

func TestNewSaysWhatTheJobLacks(t *testing.T) {
	job := newWorld(t, githubtest.Config{}).run.Job(githubtest.JobSpec{})
	for _, c := range [][2]string{
		{"ACTIONS_RUNTIME_TOKEN", ""}, {"ACTIONS_RUNTIME_TOKEN", "opaque"}, {"ACTIONS_RUNTIME_TOKEN", "e30.e30.x"},
		{"ACTIONS_RESULTS_URL", ""}, {"ACTIONS_RESULTS_URL", "nowhere"},
	} {
		env := job.Variables()
		env[c[0]] = c[1]
		_, err := artifact.New(func(name string) string { return env[name] }, artifact.Options{})
		if !errors.Is(err, artifact.ErrNoRuntime) || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%s=%q: got error %v", c[0], c[1], err)
		}
	}
}

func TestNamesAreLegalAndStayApart(t *testing.T) {
	if got := artifact.Name("tfplan", "production", "app_1.x"); got != "tfplan-production-app_1.x" {
		t.Errorf("plain parts became %q", got)
	}
	w, long := newWorld(t, githubtest.Config{}), strings.Repeat("x", 100)
	for _, part := range []string{"a/b", "a:b", "a_b", `a\b`, "", ".", "..", "é", "ü", "a\nb", long + "1", long + "2"} {
		name := artifact.Name("tfplan", part)
		if _, err := w.upload(name, 0, []byte("zip")); err != nil || len(name) > len("tfplan-")+64 {
			t.Errorf("%q became %q: %v", part, name, err)
		}
	}
}
