package githubtest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	issuerPath = "/_services/token"
	ownerID    = 7001
)

// signingKey is shared by all Servers, since making one takes longer than most tests.
var signingKey = sync.OnceValue(func() jose.JSONWebKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return jose.JSONWebKey{Key: key, KeyID: "githubtest", Algorithm: string(jose.RS256), Use: "sig"}
})

// Claims is the content of a job's OIDC token.
type Claims struct {
	Issuer         string `json:"iss"`
	Subject        string `json:"sub"`
	Audience       string `json:"aud"`
	NotBefore      int64  `json:"nbf"`
	Expiry         int64  `json:"exp,omitempty"`
	Environment    string `json:"environment,omitempty"`
	Ref            string `json:"ref"`
	Event          string `json:"event_name"`
	RunID          int64  `json:"run_id,string"`
	Attempt        int    `json:"run_attempt,string"`
	Repository     string `json:"repository"`
	RepositoryID   int64  `json:"repository_id,string"`
	JobWorkflowRef string `json:"job_workflow_ref"`
}

// EditClaims has edit change each of the job's tokens before it is signed. It must not call the Server.
func (j *Job) EditClaims(edit func(*Claims)) {
	defer j.run.server.lock()()
	j.editClaims = edit
}

func (s *Server) mintToken(c *call) reply {
	j := s.jobs[c.token]
	if j == nil || j.variables["ACTIONS_ID_TOKEN_REQUEST_URL"] == "" {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	r, subject := j.run, s.subjectPrefix()
	claims := Claims{
		Issuer: s.url + issuerPath, Subject: subject + ":ref:" + r.Ref, Audience: cmp.Or(c.query.Get("audience"), s.url+"/"+s.owner()),
		NotBefore: s.Now().Add(-5 * time.Minute).Unix(), Expiry: s.Now().Add(5 * time.Minute).Unix(),
		Ref: r.Ref, Event: r.trigger.Event, RunID: r.ID, Attempt: j.attempt,
		Repository: s.config.Repository, RepositoryID: RepositoryID, JobWorkflowRef: j.variables["GITHUB_WORKFLOW_REF"],
	}
	if j.Environment != "" {
		claims.Environment = s.environment(j.Environment).Name
		claims.Subject = subject + ":environment:" + strings.ReplaceAll(claims.Environment, ":", "%3A")
	}
	if j.editClaims != nil {
		j.editClaims(&claims)
	}
	token, err := signClaims(claims)
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	return answer(http.StatusOK, struct {
		Value string `json:"value"`
	}{token})
}

func signClaims(claims Claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: signingKey()}, nil)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(encode(claims))
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func (s *Server) getKeys(*call) reply {
	key := signingKey()
	return answer(http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
}

func (s *Server) subjectPrefix() string {
	if !s.config.SubjectHasIDs {
		return "repo:" + s.config.Repository
	}
	owner, name, _ := strings.Cut(s.config.Repository, "/")
	return fmt.Sprintf("repo:%s@%d/%s@%d", owner, ownerID, name, RepositoryID)
}

func (s *Server) getSubjectTemplate(*call) reply {
	return answer(http.StatusOK, struct {
		IsDefault bool     `json:"use_default"`
		Prefix    string   `json:"sub_claim_prefix"`
		Claims    []string `json:"include_claim_keys,omitempty"`
	}{s.config.SubjectClaims == nil, s.subjectPrefix(), s.config.SubjectClaims})
}
