package source

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheCacheSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	top := newRepository(t, files{"run.sh": "one", "link": "-> run.sh", "copied/x": "", "terraform.tfstate": ""})
	names, file := []string{"absent", "copied", "link", "run.sh", "terraform.tfstate"}, filepath.Join(top, "run.sh")
	long := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(file, long, long))
	_, err := Watch(top, ".") // which waits until the times have settled
	must(t, err)

	var cache Cache
	before, err := cache.Digest(top, names)
	must(t, err)
	whole, err := Digest(top, Scope{Include: []string{"."}})
	must(t, err)
	equal(t, before, whole)

	must(t, os.WriteFile(file, []byte("two"), 0o644))
	must(t, os.Chtimes(file, long, long))
	after, err := cache.Digest(top, names)
	must(t, err)
	equal(t, Diff(before, after), []string{"run.sh (changed)"})
}
