package find

import (
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// An entry is a file that find meets.
type entry struct {
	path, root string
	depth      int
	// own describes the file itself. So does info, unless the file is a symlink that find follows.
	own, info fs.FileInfo
	parent    fs.FileInfo
	// children is nil until the folder is read.
	children *[]fs.FileInfo
	pruned   bool
}

// split cuts a path before its last name, which keeps any slashes that follow it.
func split(name string) (dir, base string) {
	i := strings.LastIndexByte(strings.TrimRight(name, "/"), '/')
	return name[:i+1], name[i+1:]
}

// The one user and group of a run.
const (
	ownID   = 1000
	ownName = "agent"
)

func inWorkspace(info fs.FileInfo) bool {
	_, ok := info.(program.Node)
	return ok
}

// details makes do for files outside the workspace, which have none.
func details(info fs.FileInfo) program.Details {
	if node, ok := info.(program.Node); ok {
		return node.Details()
	}
	return program.Details{Links: 1, UID: ownID, GID: ownID, Used: info.Size(), Atime: info.ModTime(), Ctime: info.ModTime()}
}

func ownerName(id uint32) string {
	switch id {
	case 0:
		return "root"
	case ownID:
		return ownName
	}
	return strconv.Itoa(int(id))
}

// timeOf gives a file's time of access (a), of change (c), or else of modification.
func timeOf(info fs.FileInfo, which byte) time.Time {
	switch which {
	case 'a':
		return details(info).Atime
	case 'c':
		return details(info).Ctime
	}
	return info.ModTime()
}

// typeLetter is the letter by which -type knows a file.
func typeLetter(info fs.FileInfo) string {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return "d"
	case mode&fs.ModeSymlink != 0:
		return "l"
	case mode&fs.ModeNamedPipe != 0:
		return "p"
	case mode&fs.ModeSocket != 0:
		return "s"
	case mode&fs.ModeCharDevice != 0:
		return "c"
	case mode&fs.ModeDevice != 0:
		return "b"
	}
	return "f"
}

// modeText is the first column of ls -l.
func modeText(info fs.FileInfo) string {
	text := []byte(strings.Replace(typeLetter(info), "f", "-", 1) + info.Mode().Perm().String()[1:])
	for i, letters := range []string{"sS", "sS", "tT"} {
		switch at := 3 + 3*i; {
		case program.Permissions(info)&(0o4000>>i) == 0:
		case text[at] == 'x':
			text[at] = letters[0]
		default:
			text[at] = letters[1]
		}
	}
	return string(text)
}

func roundUp(size, unit int64) int64 { return (size + unit - 1) / unit }
