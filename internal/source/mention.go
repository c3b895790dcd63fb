package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Mentions tells which files a plan or its configuration names. It compares
// the last element of a path, since a command can reach a file from any folder.
type Mentions struct{ seen map[string]bool }

// NewMentions looks out for the given paths, and for the folders above them.
func NewMentions(names []string) *Mentions {
	m := &Mentions{seen: map[string]bool{}}
	for _, name := range names {
		for word := range strings.FieldsFuncSeq(name, partsWords) {
			m.seen[word] = false
		}
		m.seen[path.Ext(name)] = false
	}
	return m
}

func partsWords(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("/\\\"'`;:=,(){}[]<>|&$*", r)
}

// ReadText notes what a text file mentions.
func (m *Mentions) ReadText(file string) error {
	text, err := os.ReadFile(file)
	m.note(string(text))
	return err
}

// ReadJSON notes what the string values of a JSON file mention.
func (m *Mentions) ReadJSON(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	dec := jsontext.NewDecoder(f, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s is not JSON", file) // the decoder's error could quote a secret
		}
		within, position := dec.StackIndex(dec.StackDepth())
		isName := within == '{' && position%2 == 1
		if token.Kind() == '"' && !isName {
			m.note(token.String())
		}
	}
}

// attributeAccess keeps settings["a"].env from reading as the file .env.
var attributeAccess = strings.NewReplacer("].", " ", ").", " ")

func (m *Mentions) note(text string) {
	for word := range strings.FieldsFuncSeq(attributeAccess.Replace(text), partsWords) {
		if seen, wanted := m.seen[word]; wanted && !seen {
			m.seen[word] = true
		}
	}
}

// Has reports whether a file or folder was mentioned, be it only by its
// extension, as in *.zip or ${name}.zip.
func (m *Mentions) Has(name string) bool {
	if m.seen[path.Ext(name)] {
		return true
	}
	words := strings.FieldsFunc(path.Base(name), partsWords)
	return !slices.ContainsFunc(words, func(word string) bool { return !m.seen[word] })
}

// litter holds patterns for what editors, file managers and shells leave in a folder.
var litter = []string{
	".DS_Store", "._*", "Thumbs.db", "[Dd]esktop.ini", ".directory", ".fuse_hidden*", ".nfs*",
	".idea", "*.iml", ".vscode", ".vs", ".history", ".fleet", ".zed", "*.code-workspace", "*.sublime-*",
	"*.sw[a-p]", "*~", "#*#", ".#*", "*.kate-swp", "Session.vim", ".netrwhist",
	"*.bak", "*.orig", "*.rej", "*.log", "nohup.out", ".infracost",
}

// Litter returns the file or folder that makes a path look like something that
// an editor or the desktop left behind, or "" if it does not.
func Litter(name string) string {
	if IsConfiguration(path.Base(name)) && !strings.Contains("/"+name, "/.") {
		return ""
	}
	for at := name; at != "." && at != "/"; at = path.Dir(at) {
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, path.Base(at)) // the patterns are valid
			return ok
		}
		if slices.ContainsFunc(litter, matches) {
			return at
		}
	}
	return ""
}
