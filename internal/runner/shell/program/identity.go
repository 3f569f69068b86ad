package program

import (
	"io/fs"
	"path"
	"strconv"
)

// Identity returns a text that is the same for two names just if they are one file. info is Stat's or Lstat's for
// the name. In the workspace it costs no round trip.
func (p *Process) Identity(name string, info fs.FileInfo) string {
	if node, ok := info.(Node); ok {
		return strconv.FormatUint(node.Details().Ino, 10)
	}
	var link string
	if info.Mode()&fs.ModeSymlink != 0 {
		name, link = path.Split(name)
		name += "."
	}
	if resolved, err := p.Files.Realpath(name); err == nil {
		name = resolved
	}
	return path.Join(name, link)
}
