package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/record"
)

// How artifacts' names start. docs/formats.md says what each holds.
const (
	orderPrefix    = "tforder-"
	resultPrefix   = "tfresult-"
	planPrefix     = "tfplan-"
	setPrefix      = "tfset-"
	storyPrefix    = "tfstory-"
	reviewedPrefix = "tfreviewed-"
	receiptPrefix  = "tfreceipt-"
	statePrefix    = "tfstate-"
)

const storyFile = "story.json"

// rootArtifact names an artifact about one root in this attempt.
func (j *job) rootArtifact(prefix string, root record.Root, id string) string {
	name := root.Name
	if name == "." || name == "" {
		name = "root"
	}
	return prefix + artifact.Name(root.Environment, name, strconv.Itoa(j.gh.Attempt), id)
}

// stored is an artifact of this run or of another.
type stored struct {
	name     string
	download func(context.Context, *os.File) error
	remove   func(context.Context) error
}

// shelf is one run's artifacts, newest first.
type shelf []stored

// ownShelf lists this run's artifacts, at no cost to the token's requests.
func (j *job) ownShelf(ctx context.Context) (shelf, error) {
	list, err := j.store.List(ctx)
	var s shelf
	for _, a := range list {
		s = append(s, stored{
			name:     a.Name,
			download: func(ctx context.Context, to *os.File) error { return j.store.Download(ctx, a, to) },
			remove:   func(ctx context.Context) error { return j.store.Delete(ctx, a) },
		})
	}
	return s, err
}

// shelfOf lists another run's artifacts.
func (j *job) shelfOf(ctx context.Context, runID int64) (shelf, error) {
	list, err := j.api.RunArtifacts(ctx, runID)
	var s shelf
	for _, a := range newestFirst(list) {
		s = append(s, j.foreign(a))
	}
	return s, err
}

// newestFirst sorts artifacts, and drops the expired ones.
func newestFirst(list []github.Artifact) []github.Artifact {
	list = slices.DeleteFunc(list, func(a github.Artifact) bool { return a.Expired })
	slices.SortFunc(list, func(a, b github.Artifact) int { return int(b.ID - a.ID) })
	return list
}

func (j *job) foreign(a github.Artifact) stored {
	return stored{
		name: a.Name,
		download: func(ctx context.Context, to *os.File) error {
			zip, err := j.api.OpenArtifact(ctx, a.ID)
			if err != nil {
				return err
			}
			defer zip.Close()
			_, err = io.Copy(to, zip)
			return err
		},
		remove: func(ctx context.Context) error { return j.api.DeleteArtifact(ctx, a.ID) },
	}
}

func (s shelf) matching(prefix, suffix string) shelf {
	return slices.DeleteFunc(slices.Clone(s), func(a stored) bool {
		return !strings.HasPrefix(a.name, prefix) || !strings.HasSuffix(a.name, suffix)
	})
}

var errNoArtifact = errors.New("it has expired, was deleted, or was hidden by a re-run of all jobs")

func (s shelf) find(name string) (stored, error) {
	if i := slices.IndexFunc(s, func(a stored) bool { return a.name == name }); i >= 0 {
		return s[i], nil
	}
	return stored{}, fmt.Errorf("there is no artifact %s: %w", name, errNoArtifact)
}

// fetch unpacks an artifact into a new private folder.
func (j *job) fetch(ctx context.Context, a stored) (string, error) {
	zip, err := os.CreateTemp(j.temp, "")
	if err != nil {
		return "", err
	}
	defer os.Remove(zip.Name())
	dir, dirErr := j.scratch()
	if err = errors.Join(dirErr, a.download(ctx, zip), zip.Close()); err == nil {
		err = bundle.Unzip(zip.Name(), dir)
	}
	if err != nil {
		return "", fmt.Errorf("artifact %s: %w", a.name, err)
	}
	return dir, nil
}

// errNameHeld is an upload that is never listed, and so cannot be replaced.
var errNameHeld = errors.New("an upload that an earlier job did not finish holds the name")

// put uploads files of a folder, in place of any artifact with that name.
func (j *job) put(ctx context.Context, name string, days int, dir string, files ...string) error {
	zip := func(w io.Writer) error { return bundle.Zip(w, dir, files...) }
	_, err := j.store.Upload(ctx, name, days, zip)
	if errors.Is(err, artifact.ErrExists) {
		var old artifact.Artifact
		if old, err = j.store.Find(ctx, name); err == nil {
			err = j.store.Delete(ctx, old)
		} else if errors.Is(err, artifact.ErrNotFound) {
			err = errNameHeld
		}
		if err == nil {
			_, err = j.store.Upload(ctx, name, days, zip)
		}
	}
	if err != nil {
		return fmt.Errorf("upload %s: %w", name, err)
	}
	return nil
}

// putFile uploads one file.
func (j *job) putFile(ctx context.Context, name string, days int, file string, write func(io.Writer) error) error {
	dir, err := j.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := bundle.WriteFile(filepath.Join(dir, file), write); err != nil {
		return err
	}
	return j.put(ctx, name, days, dir, file)
}

func (j *job) putStory(ctx context.Context, name string, s *story.Story) error {
	return j.putFile(ctx, name, j.in.RetentionDays, storyFile, s.Write)
}

func (j *job) fetchStory(ctx context.Context, a stored) (*story.Story, error) {
	dir, err := j.fetch(ctx, a)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	f, err := os.Open(filepath.Join(dir, storyFile))
	if err != nil {
		return nil, fmt.Errorf("artifact %s holds no %s", a.name, storyFile)
	}
	defer f.Close()
	return story.Read(f)
}

func (j *job) findStory(ctx context.Context, s shelf, name string) (*story.Story, error) {
	a, err := s.find(name)
	if err != nil {
		return nil, err
	}
	return j.fetchStory(ctx, a)
}
