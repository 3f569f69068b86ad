//go:build unix

package transport

import (
	"os"
	"syscall"
)

// isOurs says whether this process's user owns a folder.
func isOurs(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
