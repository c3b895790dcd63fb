package githubtest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"
)

type wireObject struct {
	SHA  string `json:"sha"`
	Type string `json:"type,omitempty"`
}

func (s *Server) getRef(c *call) reply {
	ref := "refs/" + c.values["ref"]
	object := wireObject{s.refs[ref], "commit"}
	if object.SHA == "" {
		return notFound()
	}
	if s.tags[object.SHA] != "" {
		object.Type = "tag"
	}
	return answer(http.StatusOK, struct {
		Ref    string     `json:"ref"`
		Object wireObject `json:"object"`
	}{ref, object})
}

func (s *Server) getTag(c *call) reply {
	sha := c.values["tag_sha"]
	if s.tags[sha] == "" {
		return notFound()
	}
	return answer(http.StatusOK, struct {
		SHA    string     `json:"sha"`
		Object wireObject `json:"object"`
	}{sha, wireObject{s.tags[sha], "commit"}})
}

func (s *Server) compare(c *call) reply {
	from, to, _ := strings.Cut(c.values["basehead"], "...")
	base, head := s.resolve(from), s.resolve(to)
	if base == nil || head == nil {
		return notFound()
	}
	common, status := s.mergeBase(base.sha, head.sha), "diverged"
	switch {
	case common == nil:
		return refuse(http.StatusNotFound, "No common ancestor between "+from+" and "+to+".")
	case base == head:
		status = "identical"
	case common == base:
		status = "ahead"
	case common == head:
		status = "behind"
	}
	files := difference(common.tree, head.tree)
	return answer(http.StatusOK, struct {
		Status    string        `json:"status"`
		MergeBase wireObject    `json:"merge_base_commit"`
		Files     []changedFile `json:"files"`
	}{status, wireObject{SHA: common.sha}, files[:min(len(files), 300)]})
}

type wireContent struct {
	Type     string `json:"type"`
	Name     string `json:"name"`
	Path     string `json:"path"`
	Size     int    `json:"size"`
	Encoding string `json:"encoding,omitempty"`
	Content  string `json:"content"`
}

func (s *Server) getContents(c *call) reply {
	at, name := s.resolve(cmp.Or(c.query.Get("ref"), s.config.DefaultBranch)), c.values["path"]
	if at == nil {
		return notFound()
	}
	if content, ok := at.tree[name]; ok {
		file := wireContent{Type: "file", Name: path.Base(name), Path: name, Size: len(content), Encoding: "none"}
		if len(content) <= 1<<20 {
			file.Encoding, file.Content = "base64", base64Lines(content)
		}
		return answer(http.StatusOK, file)
	}
	var entries []wireContent
	for file := range at.tree {
		if rest, inside := strings.CutPrefix(file, name+"/"); inside {
			entry := wireContent{Type: "file"}
			if entry.Name, _, inside = strings.Cut(rest, "/"); inside {
				entry.Type = "dir"
			}
			entry.Path = name + "/" + entry.Name
			entries = append(entries, entry)
		}
	}
	if entries == nil {
		return notFound()
	}
	slices.SortFunc(entries, func(a, b wireContent) int { return strings.Compare(a.Name, b.Name) })
	return answer(http.StatusOK, slices.Compact(entries))
}

func base64Lines(content string) string {
	var lines strings.Builder
	for line := range slices.Chunk([]byte(content), 45) {
		lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return lines.String()
}
