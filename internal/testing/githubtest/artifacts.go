package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Artifact is a finished artifact. Zip must not be changed.
type Artifact struct {
	ID      int64
	Name    string
	RunID   int64
	Attempt int
	Zip     []byte
	Created time.Time
	Expires time.Time
}

type stored struct {
	Artifact
	job      *Job
	digest   string
	finished bool
	blocks   map[string][]byte
}

// Artifacts returns the artifacts of every run, expired ones too, oldest first.
func (s *Server) Artifacts() []Artifact { return s.finishedArtifacts(nil) }

// Artifacts returns the run's artifacts, expired ones too, oldest first.
func (r *Run) Artifacts() []Artifact { return r.server.finishedArtifacts(r) }

func (s *Server) finishedArtifacts(of *Run) []Artifact {
	defer s.lock()()
	var artifacts []Artifact
	for _, a := range s.artifacts {
		if a.finished && (of == nil || a.job.run == of) {
			artifacts = append(artifacts, a.Artifact)
		}
	}
	return artifacts
}

// PutArtifact uploads as a further job of the run, which first deletes any artifact of that name. It returns the new id.
func (r *Run) PutArtifact(name string, zip []byte) int64 {
	job, s := r.Job(JobSpec{Name: "another"}), r.server
	defer s.lock()()
	s.artifacts = slices.DeleteFunc(s.artifacts, func(a *stored) bool { return a.job.run == r && a.Name == name })
	a := s.addArtifact(job, name, time.Time{})
	a.Zip, a.digest, a.finished = slices.Clone(zip), digestOf(zip), true
	return a.ID
}

// DeleteArtifact deletes an artifact.
func (s *Server) DeleteArtifact(id int64) {
	defer s.lock()()
	s.dropArtifact(s.artifact(id))
}

// ExpireArtifact makes an artifact expire now, as Advance would in time.
func (s *Server) ExpireArtifact(id int64) {
	defer s.lock()()
	s.artifact(id).Expires = s.stamp()
}

// CorruptArtifact changes the stored bytes and leaves the listed digest as it is.
func (s *Server) CorruptArtifact(id int64, zip []byte) {
	defer s.lock()()
	s.artifact(id).Zip = slices.Clone(zip)
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (s *Server) addArtifact(job *Job, name string, expires time.Time) *stored {
	if latest := s.stamp().AddDate(0, 0, s.config.RetentionDays); expires.IsZero() || expires.After(latest) {
		expires = latest
	}
	a := &stored{job: job, Artifact: Artifact{
		ID: s.nextID(), Name: name, RunID: job.run.ID, Attempt: job.attempt, Created: s.stamp(), Expires: expires,
	}}
	s.artifacts = append(s.artifacts, a)
	return a
}

func (s *Server) findArtifact(id int64) *stored {
	return find(s.artifacts, func(a *stored) bool { return a.ID == id })
}

func (s *Server) artifact(id int64) *stored {
	a := s.findArtifact(id)
	if a == nil {
		panic(misuse("there is no artifact %d", id))
	}
	return a
}

func (s *Server) dropArtifact(gone *stored) {
	s.artifacts = slices.DeleteFunc(s.artifacts, func(a *stored) bool { return a == gone })
}

func (s *Server) expired(a *stored) bool { return !s.Now().Before(a.Expires) }

type wireArtifactRun struct {
	ID               int64  `json:"id"`
	RepositoryID     int64  `json:"repository_id"`
	HeadRepositoryID int64  `json:"head_repository_id"`
	HeadBranch       string `json:"head_branch"`
	HeadSHA          string `json:"head_sha"`
}

type wireArtifact struct {
	ID      int64           `json:"id"`
	Name    string          `json:"name"`
	Size    int             `json:"size_in_bytes"`
	Digest  string          `json:"digest"`
	Expired bool            `json:"expired"`
	Created time.Time       `json:"created_at"`
	Expires time.Time       `json:"expires_at"`
	Run     wireArtifactRun `json:"workflow_run"`
}

func (s *Server) wireArtifact(a *stored) wireArtifact {
	r := a.job.run
	return wireArtifact{
		a.ID, a.Name, len(a.Zip), a.digest, s.expired(a), a.Created, a.Expires,
		wireArtifactRun{r.ID, RepositoryID, s.repository(r.fork).ID, r.headRef, r.headSHA},
	}
}

func (s *Server) listArtifacts(c *call, of *Run) reply {
	all := newestFirst(s.artifacts, func(a *stored) bool {
		return a.finished && !s.expired(a) && (of == nil || a.job.run == of) && c.admits("name", a.Name)
	})
	page, link := paginate(s, c, all)
	return answer(http.StatusOK, struct {
		Total     int            `json:"total_count"`
		Artifacts []wireArtifact `json:"artifacts"`
	}{len(all), each(page, s.wireArtifact)}).with("Link", link)
}

func (s *Server) deleteArtifact(c *call) reply {
	a := s.findArtifact(c.id("artifact_id"))
	if a == nil || !a.finished {
		return notFound()
	}
	s.dropArtifact(a)
	return reply{status: http.StatusNoContent}
}

func (s *Server) downloadArtifact(c *call) reply {
	switch a := s.findArtifact(c.id("artifact_id")); {
	case c.grant == nil:
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case a == nil || !a.finished || c.values["archive_format"] != "zip":
		return notFound()
	case s.expired(a):
		return refuse(http.StatusGone, "Artifact has expired")
	default:
		return reply{status: http.StatusFound}.with("Location", s.sign(a, http.MethodGet, time.Minute))
	}
}
