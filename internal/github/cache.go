package github

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// cache holds the latest reply to each GET, so that it can be repeated with
// If-None-Match. GitHub is still asked every time, but does not count a 304
// against the rate limit.
type cache struct {
	mu      sync.Mutex
	replies map[string]cached
}

type cached struct {
	header http.Header
	data   []byte
}

func (c *cache) fetch(policy retry.Policy, request *http.Request) (retry.Reply, error) {
	if request.Method != http.MethodGet {
		return policy.Fetch(request)
	}
	key := request.Header.Get("Accept") + " " + request.URL.String()
	old, known := c.get(key)
	if known {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", old.header.Get("Etag"))
	}
	reply, err := policy.Fetch(request)
	if err != nil {
		return reply, err
	}
	if known && reply.StatusCode == http.StatusNotModified {
		return old.revalidatedBy(reply), nil
	}
	if isReusable(reply) {
		c.put(key, cached{reply.Header.Clone(), reply.Data})
	}
	return reply, nil
}

func (c *cache) get(key string) (cached, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, known := c.replies[key]
	return old, known
}

func (c *cache) put(key string, reply cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replies == nil {
		c.replies = map[string]cached{}
	}
	c.replies[key] = reply
}

func (old cached) revalidatedBy(reply retry.Reply) retry.Reply {
	header := old.header.Clone()
	maps.Copy(header, reply.Header)
	reply.StatusCode, reply.Header, reply.Data = http.StatusOK, header, old.data
	reply.Body = io.NopCloser(bytes.NewReader(old.data))
	return reply
}

// isReusable is false for a full last page of a list: an ETag covers only the
// body, which stays the same when a next page appears.
func isReusable(reply retry.Reply) bool {
	if reply.StatusCode != http.StatusOK || reply.Header.Get("Etag") == "" || !json.Valid(reply.Data) {
		return false
	}
	var entries []json.RawMessage
	isFullPage := json.Unmarshal(reply.Data, &entries) == nil && len(entries) >= pageSize
	return !isFullPage || strings.Contains(reply.Header.Get("Link"), `rel="next"`)
}
