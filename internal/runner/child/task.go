package child

import (
	"io/fs"
	"net/http"
	"time"

	"github.com/go-git/go-billy/v5"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
)

// An Interpreter prepares for one job, while a spare child waits. What it returns runs that job. The
// process ends after it, and is killed for taking too much time or memory, so neither need be watched.
type Interpreter func() (run func(Task) (runner.Outcome, error), err error)

// Task is a job, inside the child. Its working folder is runner.Root.
type Task struct {
	runner.Job
	Files Files
	// Network makes requests to the domains that the backend allows. It is never nil, follows no redirect and
	// unpacks nothing. A refusal, or a failure of the network, is a *NetError.
	Network http.RoundTripper
	// Memory is the process's limit, in bytes.
	Memory int64
}

// Files is the workspace, with the run's authority. Its methods mean what billyfs.FS's do: paths start at
// the workspace's root, and a FileInfo's Sys is a vfscore.Attr. Each call is a round trip to the daemon.
// An error is a *fs.PathError round a syscall.Errno. It may be used from several goroutines.
type Files interface {
	// OpenFile makes no missing folders. The file also has WriteAt, and Stat() (fs.FileInfo, error).
	OpenFile(name string, flag int, perm fs.FileMode) (billy.File, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	// Access is access(2).
	Access(name string, want billyfs.Access) error
	ReadDir(name string) ([]fs.FileInfo, error)
	Readlink(name string) (string, error)
	Mkdir(name string, perm fs.FileMode) error
	MkdirAll(name string, perm fs.FileMode) error
	// Symlink, Link and Rename make no missing folders either.
	Symlink(target, link string) error
	Link(oldName, newName string) error
	Rename(oldName, newName string) error
	Remove(name string) error
	RemoveAll(name string) error
	Chmod(name string, mode fs.FileMode) error
	Lchown(name string, uid, gid int) error
	Chtimes(name string, atime, mtime time.Time) error
}
