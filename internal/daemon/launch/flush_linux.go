package launch

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushMount has the kernel send what programs have written to a FUSE mount through memory maps.
func flushMount(dir string) {
	if root, err := os.Open(dir); err == nil {
		_ = unix.Syncfs(int(root.Fd())) // those programs get the error
		_ = root.Close()
	}
}
