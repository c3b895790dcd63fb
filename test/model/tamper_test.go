package model_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// tampering is what another job of a run does to an artifact.
type tampering string

const (
	deleted   tampering = "is deleted"
	garbled   tampering = "is replaced by what is no zip"
	swapped   tampering = "is replaced by an earlier one of its kind"
	reworded  tampering = "gets another review"
	forged    tampering = "gets other plan bytes, which review the same"
	redigests tampering = "gets other plan bytes, and a manifest to match"
)

func (w *world) tamper(r *run, a githubtest.Artifact, how tampering) {
	replacement := w.replacement(a, how)
	if bytes.Equal(replacement, a.Zip) {
		return
	}
	w.logf("the artifact %s of run %d %s", a.Name, r.ID, how)
	w.rough = true
	if how == deleted {
		w.hub.DeleteArtifact(a.ID)
	} else {
		r.PutArtifact(a.Name, replacement)
	}
	if !strings.HasPrefix(a.Name, "tfplan-") {
		w.noteDamage(r)
		return
	}
	r.damaged = r.damaged || r.result(reporting, reporting) != "success" || how == deleted
	for _, p := range w.plansOf(r, "") {
		if !p.tampered && strings.Contains(a.Name, "-"+p.Root+"-") && bytes.Contains(a.Zip, []byte(p.digest)) {
			p.tampered, p.copied = true, slices.ContainsFunc(r.Artifacts(), func(b githubtest.Artifact) bool {
				return strings.HasPrefix(b.Name, "tfbatch-") && bytes.Contains(b.Zip, []byte(p.digest))
			})
		}
	}
}

func (w *world) replacement(a githubtest.Artifact, how tampering) []byte {
	switch how {
	case deleted:
		return nil
	case garbled:
		return []byte("not a zip")
	case swapped:
		kind, _, _ := strings.Cut(a.Name, "-")
		others := w.hub.Artifacts()
		if i := slices.IndexFunc(others, func(b githubtest.Artifact) bool { return b.Name != a.Name && strings.HasPrefix(b.Name, kind) }); i >= 0 {
			return others[i].Zip
		}
		return a.Zip
	default:
		return w.rezip(a.Zip, how)
	}
}

var planFile = regexp.MustCompile(`\{"number":\d+,.*?\}\}`)

// rezip alters the files of a bundle, and returns any other artifact as it is.
func (w *world) rezip(archive []byte, how tampering) []byte {
	from, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return archive
	}
	files := map[string][]byte{}
	for _, f := range from.File {
		r, err := f.Open()
		w.must(err)
		files[f.Name], err = io.ReadAll(r)
		w.must(err)
	}
	payload := "payload.tar"
	if w.encrypted {
		payload += ".age"
	}
	was := files[payload]
	original := planFile.Find(was)
	switch {
	case was == nil:
		return archive
	case how == reworded:
		files["review.json"] = append(files["review.json"], ' ')
	case original == nil:
		files[payload] = append(slices.Clone(was), 0)
	default:
		// Field names ignore case, so this is the same plan in other bytes.
		other := bytes.Replace(original, []byte("number"), []byte("NUMBER"), 1)
		if files[payload] = bytes.Replace(was, original, other, 1); how == redigests {
			files["manifest.json"] = []byte(strings.NewReplacer(
				digestOf(original), digestOf(other), digestOf(was), digestOf(files[payload])).Replace(string(files["manifest.json"])))
		}
	}
	var out bytes.Buffer
	to := zip.NewWriter(&out)
	for _, f := range from.File {
		entry, err := to.CreateHeader(&zip.FileHeader{Name: f.Name})
		w.must(err)
		_, err = entry.Write(files[f.Name])
		w.must(err)
	}
	w.must(to.Close())
	return out.Bytes()
}

var markedRun = regexp.MustCompile(`"run":\d+`)

// deface edits tfseal's comment: its marker names another run, and its code other plans.
func (w *world) deface(c githubtest.Comment, run int64, code string) {
	body := markedRun.ReplaceAllString(c.Body, fmt.Sprintf(`"run":%d`, run))
	for _, shown := range w.codes {
		body = strings.ReplaceAll(body, shown, code)
	}
	w.logf("the comment on pull request %d is edited to name run %d and the code %s", c.Issue, run, code)
	w.hub.EditComment(c.ID, body)
}
