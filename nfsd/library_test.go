package nfsd

import (
	"bytes"
	"fmt"
	"log"
	"net"
	"os"
	"testing"

	"github.com/go-git/go-billy/v5"
	nfs "github.com/willscott/go-nfs"
	"github.com/willscott/go-nfs/helpers"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// stockFS is a workspace as a file system for go-nfs, with every optional method.
type stockFS struct {
	*billyfs.FS
	// reached gets the methods with which a call could make or flush a file.
	reached chan string
}

func (s stockFS) note(method string) error {
	select {
	case s.reached <- method:
	default:
	}
	return nil
}

func (s stockFS) Mknod(string, uint32, uint32, uint32) error { return s.note("Mknod") }
func (s stockFS) Mkfifo(string, uint32) error                { return s.note("Mkfifo") }
func (s stockFS) Socket(string) error                        { return s.note("Socket") }
func (s stockFS) Sync() error                                { return s.note("Sync") }

func (s stockFS) OpenFile(name string, flag int, perm os.FileMode) (billy.File, error) {
	_ = s.note("OpenFile")
	return s.FS.OpenFile(name, flag, perm)
}

// stock returns a client of go-nfs alone, serving the fixture's tree.
func (f *fixture) stock() (*client, stockFS) {
	files := stockFS{f.fs, make(chan string, 1)}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = nfs.Serve(listener, helpers.NewCachingHandler(helpers.NewNullAuthHandler(files), 1024)) }()
	c := dial(f.t, Export{Addr: listener.Addr().(*net.TCPAddr).AddrPort()})
	c.root = c.mount("/").ok().handle()
	return c, files
}

// aged makes a file f and a folder d/e. The mtimes of f and d are long before their ctimes.
func aged(f *fixture) {
	file, dir := f.put(f.root, "f", "x"), f.mkdir(f.root, "d")
	f.mkdir(dir, "e")
	for i := range 100 {
		f.put(dir, fmt.Sprint(i), "")
	}
	f.call(procSetAttr, file, sattr{mtime: 100}, false).ok()
	f.call(procSetAttr, dir, sattr{mtime: 100}, false).ok()
}

func ctimeOf(a fattr) string {
	switch a.ctime {
	case wireTime{}:
		return "no ctime"
	case a.mtime:
		return "mtime as ctime"
	}
	return "true ctime"
}

func ctimeBefore(r *reply) string {
	before, _ := r.wcc()
	return ctimeOf(before)
}

// resume lists a folder, changes it between two pages, and lists it from the start before going on.
func resume(c *client, proc int) any {
	dir := c.lookup(c.root, "d")
	// Each workspace lists names in an order of its own, and REMOVE must work on whichever comes fifth.
	c.call(procRmdir, dir, "e").ok()
	args := func(cookie, verifier uint64) []any {
		if proc == procReadDirPlus {
			return []any{dir, cookie, verifier, 4096, 4096}
		}
		return []any{dir, cookie, verifier, 4096}
	}
	r := c.call(proc, args(0, 0)...).ok()
	r.optionalAttr()
	verifier := r.Uint64()
	var cookie uint64
	var name string
	for range 5 {
		r.Bool()
		r.Uint64()
		name, cookie = string(r.Opaque(vfscore.MaxNameLen)), r.Uint64()
		if proc == procReadDirPlus {
			r.optionalAttr()
			if r.Bool() {
				r.handle()
			}
		}
	}
	next := func(verifier uint64) string {
		r := c.call(proc, args(cookie, verifier)...).ok()
		r.optionalAttr()
		r.Uint64()
		r.Bool()
		r.Uint64()
		return string(r.Opaque(vfscore.MaxNameLen))
	}
	want := next(verifier)
	c.call(procRemove, dir, name).ok()
	if next(0) != want { // a client that has dropped its cache has no verifier
		return "skips a name"
	}
	return "goes on"
}

// TestWhatGoNFSGetsWrong is the evidence for the table in docs/reference/nfs.md. It sends
// the same calls to this package and to go-nfs. When a new go-nfs fails a row
// here, it may be able to answer that procedure.
func TestWhatGoNFSGetsWrong(t *testing.T) {
	const trueCtime, falseCtime = "true ctime", "mtime as ctime"
	for _, row := range []struct {
		name         string
		ours, theirs string
		ask          func(c *client, file, dir handle) any
	}{
		{"GETATTR", trueCtime, falseCtime, func(c *client, file, _ handle) any { return ctimeOf(c.stat(file)) }},
		{"SETATTR", "4755", "755", func(c *client, file, _ handle) any {
			c.call(procSetAttr, file, sattr{mode: 0o4755}, false).ok()
			return fmt.Sprintf("%o", c.stat(file).mode&0o7777)
		}},
		{"LOOKUP", trueCtime, falseCtime, func(c *client, _, _ handle) any {
			r := c.call(procLookup, c.root, "f").ok()
			r.handle()
			return ctimeOf(r.optionalAttr())
		}},
		{"ACCESS", "another user may write: false", "another user may write: true", func(c *client, file, _ handle) any {
			r := c.as(7).call(procAccess, file, accessModify).ok()
			r.optionalAttr()
			return fmt.Sprint("another user may write: ", r.Uint32() != 0)
		}},
		{"READ", trueCtime, falseCtime, func(c *client, file, _ handle) any {
			return ctimeOf(c.call(procRead, file, uint64(0), 1).ok().optionalAttr())
		}},
		{"WRITE", fmt.Sprint(unstable), fmt.Sprint(fileSync), func(c *client, file, _ handle) any {
			r := c.write(file, 0, "y").ok()
			r.wcc()
			r.Uint32()
			return r.Uint32()
		}},
		{"CREATE", statusOK.Error(), statusNotSupported.Error(), func(c *client, _, dir handle) any {
			return status(c.call(procCreate, dir, "new", createExclusive, uint64(1)).Uint32())
		}},
		{"MKDIR", "1777", "777", func(c *client, _, dir handle) any {
			return fmt.Sprintf("%o", c.stat(c.call(procMkdir, dir, "new", sattr{mode: 0o1777}).made()).mode&0o7777)
		}},
		{"SYMLINK", trueCtime, "no ctime", func(c *client, _, dir handle) any {
			r := c.call(procSymlink, dir, "new", sattr{}, "f").ok()
			r.Bool()
			r.handle()
			r.optionalAttr()
			return ctimeBefore(r)
		}},
		{"MKNOD", statusOK.Error(), statusNoEnt.Error(), func(c *client, _, dir handle) any {
			c.call(procMknod, dir, "new", typeCharDevice, sattr{}, 1, 3).ok()
			return status(c.call(procLookup, dir, "new").Uint32())
		}},
		{"REMOVE", trueCtime, falseCtime, func(c *client, _, dir handle) any {
			return ctimeBefore(c.call(procRemove, dir, "0").ok())
		}},
		{"RMDIR", trueCtime, falseCtime, func(c *client, _, dir handle) any {
			return ctimeBefore(c.call(procRmdir, dir, "e").ok())
		}},
		{"RENAME", trueCtime, falseCtime, func(c *client, _, dir handle) any {
			return ctimeBefore(c.call(procRename, dir, "0", dir, "new").ok())
		}},
		{"LINK", statusOK.Error(), statusInvalid.Error(), func(c *client, file, dir handle) any {
			return status(c.call(procLink, file, dir, "new").Uint32())
		}},
		{"READDIR", "goes on", "skips a name", func(c *client, _, _ handle) any { return resume(c, procReadDir) }},
		{"READDIRPLUS", "goes on", "skips a name", func(c *client, _, _ handle) any { return resume(c, procReadDirPlus) }},
		{"FSSTAT", "52", "56", func(c *client, file, _ handle) any {
			r := c.call(procFSStat, file).ok()
			r.optionalAttr()
			return len(r.Rest())
		}},
		{"FSINFO", fmt.Sprint(maxTransfer), fmt.Sprint(1 << 30), func(c *client, file, _ handle) any {
			r := c.call(procFSInfo, file).ok()
			r.optionalAttr()
			return r.Uint32()
		}},
		{"PATHCONF", "2147483647", "1", func(c *client, file, _ handle) any {
			r := c.call(procPathConf, file).ok()
			r.optionalAttr()
			return r.Uint32()
		}},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ask := func(c *client) string {
				return fmt.Sprint(row.ask(c, c.lookup(c.root, "f"), c.lookup(c.root, "d")))
			}
			ours, theirs := serve(t, Options{Async: true}), serve(t, Options{Async: true})
			aged(ours)
			aged(theirs)
			stock, _ := theirs.stock()
			equal(t, "this package", ask(ours.client), row.ours)
			equal(t, "go-nfs", ask(stock), row.theirs)
		})
	}

	// durability_test.go has this package's COMMIT.
	t.Run("COMMIT", func(t *testing.T) {
		f := serve(t, Options{Async: true})
		aged(f)
		stock, files := f.stock()
		stock.call(procCommit, stock.lookup(stock.root, "f"), uint64(0), 0).ok()
		equal(t, "calls that could flush", len(files.reached), 0)
	})
}

func TestGoNFSAnswersInSilence(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	f := serve(t, Options{})
	f.call(procReadlink, f.call(procSymlink, f.root, "l", sattr{}, "x").made()).ok()
	f.call(procReadlink, f.root).is(statusInvalid)
	equal(t, "the log", logged.String(), "")
}
