package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/github"
)

// artifactPrefix starts the name of every receipt's artifact.
const artifactPrefix = "tfreceipt-"

// Query chooses receipts on GitHub. Every field that is set must hold.
type Query struct {
	Run         int64
	PullRequest int
	// From and To bound, inclusively, the time at which GitHub stored a receipt.
	From, To time.Time
}

// Collect downloads and audits the receipts that q chooses. If it cannot have
// all of them it fails, since a report with a gap would look whole.
func (a *Auditor) Collect(ctx context.Context, client *github.Client, q Query) error {
	repository, err := client.Repository(ctx)
	if err != nil {
		return err
	}
	var pull github.PullRequest
	if q.PullRequest != 0 {
		pull, err = client.PullRequest(ctx, q.PullRequest)
		if err != nil {
			return err
		}
	}
	var all []github.Artifact
	if q.Run != 0 {
		all, err = client.RunArtifacts(ctx, q.Run)
	} else {
		all, err = client.Artifacts(ctx, "")
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(all, func(x, y github.Artifact) int { return cmp.Compare(x.ID, y.ID) })
	for _, artifact := range all {
		at := artifact.Created
		if !strings.HasPrefix(artifact.Name, artifactPrefix) || at.Before(q.From) || at.Before(pull.Created) || !q.To.IsZero() && at.After(q.To) {
			continue
		}
		e, err := a.fetch(ctx, client, repository, artifact)
		if err != nil {
			return err
		}
		if q.PullRequest == 0 || belongs(e, artifact, pull) {
			a.report.Receipts = append(a.report.Receipts, e)
		}
	}
	if q.Run != 0 {
		return nil
	}
	if q.From.Before(pull.Created) {
		q.From = pull.Created
	}
	return a.fillFromLedger(ctx, client, repository, q)
}

// belongs goes by the manifest, since a run that applies by command, or after
// a force push, has no commit that the pull request still knows.
func belongs(e Entry, artifact github.Artifact, pull github.PullRequest) bool {
	if e.PullRequest != 0 {
		return e.PullRequest == pull.Number
	}
	head := cmp.Or(e.Head, artifact.HeadSHA)
	return head == pull.HeadSHA || pull.Merged && head == pull.MergeCommit
}

func (a *Auditor) fetch(ctx context.Context, client *github.Client, repository github.Repository, artifact github.Artifact) (Entry, error) {
	source := fmt.Sprintf("%s of run %d", artifact.Name, artifact.RunID)
	e := Entry{Finding: Finding{Source: source}}
	switch {
	case artifact.HeadRepositoryID != repository.ID:
		e.Status = FromFork // whose code can upload anything under this name
	case artifact.Expired:
		e.Status = Expired
	default:
		file := filepath.Join(a.Temp, strconv.FormatInt(artifact.ID, 10)+".zip")
		defer os.Remove(file)
		if err := download(ctx, client, artifact.ID, file); err != nil {
			return e, err
		}
		e = a.receiptIn(file, source)
		if e.Status != Unreadable {
			// A repository can be renamed, but a run keeps its id.
			e.same("the run that it names", strconv.FormatInt(artifact.RunID, 10), strconv.FormatInt(e.RunID, 10))
			return e, nil
		}
	}
	e.FinishedAt, e.Repository, e.RunID = artifact.Created, repository.FullName, artifact.RunID
	return e, nil
}

// maxDownload is far above a receipt and its review. What is cut off is no zip.
const maxDownload = 1 << 30

func download(ctx context.Context, client *github.Client, id int64, file string) error {
	zip, err := client.OpenArtifact(ctx, id)
	if err != nil {
		return err
	}
	defer zip.Close()
	return bundle.WriteFile(file, func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(zip, maxDownload))
		return err
	})
}
