package githubtest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rpcRequest holds the fields of all the artifact service's methods.
type rpcRequest struct {
	Run        string    `json:"workflow_run_backend_id"`
	Job        string    `json:"workflow_job_run_backend_id"`
	Name       string    `json:"name"`
	Version    int       `json:"version"`
	MimeType   string    `json:"mime_type"`
	Expires    time.Time `json:"expires_at"`
	Size       int       `json:"size,string"`
	Hash       string    `json:"hash"`
	NameFilter string    `json:"name_filter"`
	IDFilter   int64     `json:"id_filter,string"`
}

// rpcReply leaves out what is empty, as protobuf's JSON does.
type rpcReply struct {
	OK        bool          `json:"ok,omitempty"`
	UploadURL string        `json:"signed_upload_url,omitempty"`
	URL       string        `json:"signed_url,omitempty"`
	ID        int64         `json:"artifact_id,omitempty,string"`
	Artifacts []rpcArtifact `json:"artifacts,omitempty"`
	Code      string        `json:"code,omitempty"`
	Message   string        `json:"msg,omitempty"`
}

type rpcArtifact struct {
	Run     string    `json:"workflow_run_backend_id"`
	Job     string    `json:"workflow_job_run_backend_id"`
	ID      int64     `json:"database_id,string"`
	Name    string    `json:"name"`
	Size    int       `json:"size,string"`
	Created time.Time `json:"created_at"`
	Digest  string    `json:"digest"`
}

var (
	twirpStatus = map[string]int{
		"": http.StatusOK, "invalid_argument": http.StatusBadRequest, "unauthenticated": http.StatusUnauthorized,
		"permission_denied": http.StatusForbidden, "not_found": http.StatusNotFound, "already_exists": http.StatusConflict,
	}
	snakeKey   = regexp.MustCompile(`[{,]"[a-z_]+":`)
	noArtifact = rpcReply{Code: "not_found", Message: "artifact not found"}
)

func rpc(serve func(*Server, *Job, rpcRequest) rpcReply) func(*Server, *call) reply {
	return func(s *Server, c *call) reply {
		var in rpcRequest
		var out rpcReply
		strict := json.NewDecoder(bytes.NewReader(c.body))
		strict.DisallowUnknownFields()
		switch job, err := s.jobs[c.token], strict.Decode(&in); {
		case job == nil:
			out = rpcReply{Code: "unauthenticated", Message: "the runtime token is not known"}
		case err != nil:
			out = rpcReply{Code: "invalid_argument", Message: err.Error()}
		case in.Run != job.run.backendID():
			out = rpcReply{Code: "permission_denied", Message: "the token is for another run"}
		default:
			out = serve(s, job, in)
		}
		r := answer(twirpStatus[out.Code], out)
		if s.config.Switches.CamelCase {
			r.body = snakeKey.ReplaceAllFunc(r.body, camelCase)
		}
		return r
	}
}

func camelCase(key []byte) []byte {
	words := bytes.Split(bytes.Clone(key), []byte("_"))
	for _, word := range words[1:] {
		word[0] -= 'a' - 'A'
	}
	return bytes.Join(words, nil)
}

// addressed finds the newest artifact of the job and name that a request gives.
func (s *Server) addressed(in rpcRequest) *stored {
	return find(newestFirst(s.artifacts, nil), func(a *stored) bool {
		return a.Name == in.Name && a.job.backendID == in.Job && a.job.run.backendID() == in.Run && !s.expired(a)
	})
}

func (s *Server) rpcCreate(job *Job, in rpcRequest) rpcReply {
	switches := s.config.Switches
	taken := slices.ContainsFunc(s.artifacts, func(a *stored) bool {
		return a.job.run == job.run && a.Name == in.Name && !s.expired(a) &&
			(a.finished || !switches.UnfinishedUploadFreesName) && (a.Attempt == job.attempt || !switches.RerunMayRepeatNames)
	})
	switch {
	case in.Job != job.backendID:
		return rpcReply{Code: "permission_denied", Message: "the token is for another job"}
	case in.Name == "" || strings.ContainsAny(in.Name, "\":<>|*?\r\n/\\"):
		return rpcReply{Code: "invalid_argument", Message: "the name is not valid"}
	case in.Version < 4 || in.Version == 4 && switches.RejectVersion4:
		return rpcReply{Code: "invalid_argument", Message: "version " + strconv.Itoa(in.Version) + " is not supported"}
	case taken:
		return rpcReply{Code: "already_exists", Message: "an artifact with this name already exists on the workflow run"}
	case len(newestFirst(s.artifacts, func(a *stored) bool { return a.job == job })) >= 500:
		return rpcReply{Code: "invalid_argument", Message: "a job may have at most 500 artifacts"}
	}
	return rpcReply{OK: true, UploadURL: s.sign(s.addArtifact(job, in.Name, in.Expires), http.MethodPut, time.Hour)}
}

func (s *Server) rpcFinalize(job *Job, in rpcRequest) rpcReply {
	a := s.addressed(in)
	switch {
	case a == nil || a.job != job || a.finished || a.Zip == nil:
		return noArtifact
	case !s.config.Switches.NoHashCheck && (in.Size != len(a.Zip) || in.Hash != digestOf(a.Zip)):
		return rpcReply{Code: "invalid_argument", Message: "the size or the hash is not the blob's"}
	}
	a.finished, a.digest, a.blocks = true, in.Hash, nil
	return rpcReply{OK: true, ID: a.ID}
}

func (s *Server) rpcList(job *Job, in rpcRequest) (out rpcReply) {
	for _, a := range s.artifacts {
		wanted := (in.NameFilter == "" || in.NameFilter == a.Name) && (in.IDFilter == 0 || in.IDFilter == a.ID)
		if wanted && a.job.run == job.run && a.finished && !s.expired(a) {
			out.Artifacts = append(out.Artifacts, rpcArtifact{in.Run, a.job.backendID, a.ID, a.Name, len(a.Zip), a.Created, a.digest})
		}
	}
	return out
}

func (s *Server) rpcSign(_ *Job, in rpcRequest) rpcReply {
	a := s.addressed(in)
	if a == nil || !a.finished {
		return noArtifact
	}
	return rpcReply{URL: s.sign(a, http.MethodGet, 10*time.Minute)}
}

func (s *Server) rpcDelete(_ *Job, in rpcRequest) rpcReply {
	a := s.addressed(in)
	if a == nil {
		return noArtifact
	}
	s.dropArtifact(a)
	return rpcReply{OK: true, ID: a.ID}
}
