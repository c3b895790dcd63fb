package githubtest

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Signature starts the secret part of every signed URL, so that a test can look for leaks.
const Signature = "fake-blob-signature"

func signature(id int64, method string, until int64) string {
	return fmt.Sprintf("%s-%s-%d-%d", Signature, method, id, until)
}

func (s *Server) sign(a *stored, method string, life time.Duration) string {
	until := s.Now().Add(life).Unix()
	return fmt.Sprintf("%s/blob/results/%d?se=%d&sig=%s", s.url, a.ID, until, signature(a.ID, method, until))
}

func onBlob(serve func(*Server, *call, *stored) reply) func(*Server, *call) reply {
	return func(s *Server, c *call) reply {
		id := c.id("artifact_id")
		until, _ := strconv.ParseInt(c.query.Get("se"), 10, 64)
		switch a := s.findArtifact(id); {
		case c.token != "", c.query.Get("sig") != signature(id, c.Method, until), s.Now().Unix() > until:
			return reply{status: http.StatusForbidden}
		case a == nil:
			return reply{status: http.StatusNotFound}
		default:
			return serve(s, c, a)
		}
	}
}

func (s *Server) getBlob(_ *call, a *stored) reply {
	return reply{status: http.StatusOK, body: a.Zip}.with("Content-Type", "application/zip")
}

func (s *Server) putBlob(c *call, a *stored) reply {
	if a.finished {
		return reply{status: http.StatusConflict}
	}
	switch c.query.Get("comp") {
	case "block":
		id := c.query.Get("blockid")
		if _, err := base64.StdEncoding.DecodeString(id); err != nil || id == "" {
			return reply{status: http.StatusBadRequest}
		}
		for other := range a.blocks {
			if len(other) != len(id) {
				return reply{status: http.StatusBadRequest}
			}
		}
		if a.blocks == nil {
			a.blocks = map[string][]byte{}
		}
		a.blocks[id] = c.body
	case "blocklist":
		var list struct{ Latest []string }
		if xml.Unmarshal(c.body, &list) != nil {
			return reply{status: http.StatusBadRequest}
		}
		zip := []byte{}
		for _, id := range list.Latest {
			if a.blocks[id] == nil {
				return reply{status: http.StatusBadRequest}
			}
			zip = append(zip, a.blocks[id]...)
		}
		a.Zip = zip
	default:
		return reply{status: http.StatusBadRequest} // a single PUT is not known to work
	}
	return reply{status: http.StatusCreated}
}
