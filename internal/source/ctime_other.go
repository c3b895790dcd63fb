//go:build !linux

package source

import "io/fs"

const hasChangeTime = false

func changeTime(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
