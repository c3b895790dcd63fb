//go:build unix

package action

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// containerHome is where the runner mounts a folder of its own as HOME.
const containerHome = "/github/home"

// giveBack hands what root made in the runner's folders to their owner. The
// container runs as root, and the runner could not clean up after it.
func (j *job) giveBack() {
	if os.Geteuid() != 0 {
		return
	}
	folders := []string{j.gh.Workspace, j.gh.Temp}
	if j.sys.Getenv("HOME") == containerHome {
		folders = append(folders, containerHome)
	}
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil && owner(info).Uid != 0 {
			j.tolerate("give the files in "+folder+" back to the runner", chownFromRoot(folder, owner(info)))
		}
	}
}

func chownFromRoot(folder string, to *syscall.Stat_t) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil || owner(info).Uid != 0 {
			return err
		}
		return os.Lchown(path, int(to.Uid), int(to.Gid))
	})
}

func owner(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
