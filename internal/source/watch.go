package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"
)

// Watcher finds the files that are written after it was made.
type Watcher struct {
	disk    disk
	dataDir string
	ignore  []string
	before  map[string]stamp
}

// stamp is what differs once a file has been written.
type stamp struct {
	size              int64
	mode              fs.FileMode
	modified, changed int64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.Mode(), info.ModTime().UnixNano(), changeTime(info)}
}

// Watch notes the state of the whole work tree, without reading any file. Call
// it after init and before plan. ignore holds the files and folders that tfseal
// itself writes, relative to top or absolute.
func Watch(top, rootDir string, ignore ...string) (*Watcher, error) {
	d, err := openDisk(top)
	if err != nil {
		return nil, err
	}
	root, _, err := d.root(rootDir)
	if err != nil {
		return nil, err
	}
	w := &Watcher{disk: d, dataDir: path.Join(root, ".terraform"), ignore: []string{ActionCheckout}}
	for _, name := range []string{"providers", "plugins", "environment", "modules/modules.json"} {
		w.ignore = append(w.ignore, path.Join(w.dataDir, name))
	}
	for _, name := range ignore {
		if name != "" {
			target, _ := d.resolve(d.name(name))
			w.ignore = append(w.ignore, target)
		}
	}
	w.before = map[string]stamp{}
	if err := w.scan(".", w.before); err != nil {
		return nil, err
	}
	time.Sleep(settleTime(w.before, time.Now()))
	return w, nil
}

// Made lists, in order, the regular files and links that were created or
// written since Watch, in downloaded modules too. Providers, state, locks,
// credential files and .git are never listed.
func (w *Watcher) Made() ([]string, error) {
	after := make(map[string]stamp, len(w.before))
	if err := w.scan(".", after); err != nil {
		return nil, err
	}
	var made []string
	for name, now := range after {
		if then, existed := w.before[name]; !existed || then != now {
			made = append(made, name)
		}
	}
	return sorted(made), nil
}

// Existed reports whether a file was there when Watch was called.
func (w *Watcher) Existed(name string) bool {
	_, existed := w.before[name]
	return existed
}

func (w *Watcher) scan(dir string, stamps map[string]stamp) error {
	entries, err := os.ReadDir(w.disk.path(dir))
	// What this user cannot list, Terraform cannot have put to use.
	if err != nil && !absent(err) && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("look for files made while planning: %w", err)
	}
	for _, entry := range entries {
		base := entry.Name()
		name := path.Join(dir, base)
		switch {
		case privateFolder(base), privateFile(base), base == ".terraform" && name != w.dataDir, withinAny(w.ignore, name):
		case entry.IsDir():
			if err := w.scan(name, stamps); err != nil {
				return err
			}
		case entry.Type().IsRegular() || isLink(entry):
			info, err := entry.Info()
			if absent(err) {
				continue
			}
			if err != nil {
				return fmt.Errorf("look for files made while planning: %w", err)
			}
			stamps[name] = stampOf(info)
		}
	}
	return nil
}

// settleTime returns how long it takes until all of the stamps have settled.
func settleTime(stamps map[string]stamp, now time.Time) time.Duration {
	var wait time.Duration
	for _, s := range stamps {
		wait = max(wait, s.settlesIn(now))
	}
	return wait
}

// settlesIn returns how long it takes until writing the file must give it
// another time. File systems round times: to a few milliseconds, or to two
// seconds if they keep no fraction.
func (s stamp) settlesIn(now time.Time) time.Duration {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	age := now.Sub(time.Unix(0, s.changed))
	if age <= -tick {
		return 0 // a time in the future, which a write would set back
	}
	return max(0, tick-age)
}
