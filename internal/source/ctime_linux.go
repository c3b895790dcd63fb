package source

import (
	"io/fs"
	"syscall"
)

const hasChangeTime = true

// changeTime moves on every write, even if a build tool resets the modification time.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return info.ModTime().UnixNano()
}
