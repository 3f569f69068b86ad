package curl

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// An output is where one transfer's answer goes. A file is opened only when there is something for it, and one that
// has content keeps that until the whole answer has come.
type output struct {
	*call
	name string // "-" for standard output

	file    io.WriteCloser
	rewrite *program.Rewrite // the same, if it is to replace a file
}

// resolve settles the file's name.
func (o *output) resolve(u *url.URL) error {
	if o.name == "-" {
		return nil
	}
	if o.name == "" {
		escaped := u.EscapedPath()
		if o.name = escaped[strings.LastIndexByte(escaped, '/')+1:]; o.name == "" {
			return fail(exitWrite, "the URL ends with no file name for -O: give one with -o")
		} else if o.name == "-" {
			o.name = "./-"
		}
	}
	if o.outputDir != "" {
		o.name = o.outputDir + "/" + o.name
	}
	if o.createDirs {
		return o.failed(o.makeFolders(path.Dir(o.name)))
	}
	return nil
}

// makeFolders gives each new folder curl's mode, and not just the last.
func (o *output) makeFolders(dir string) error {
	if _, err := o.Files.Stat(dir); err == nil || dir == path.Dir(dir) {
		return err
	}
	if err := o.makeFolders(path.Dir(dir)); err != nil {
		return err
	}
	return o.Files.MkdirAll(dir, 0o750)
}

func (o *output) failed(err error) error {
	if err == nil {
		return nil
	}
	return fail(exitWrite, "Failure writing output to %s: %v", o.name, err)
}

func (o *output) open() (err error) {
	if o.file != nil {
		return nil
	}
	info, err := o.Files.Stat(o.name)
	if o.name == "-" || strings.HasPrefix(o.name, "/dev/") || err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		o.file, err = o.create(o.name)
		return err
	}
	// The file itself must be writable, and a symlink to it stays one.
	probe, err := o.Files.OpenFile(o.name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	target, err := o.Files.Realpath(o.name)
	if err := cmp.Or(err, probe.Close()); err != nil {
		return err
	}
	if o.rewrite, err = o.Rewrite(target, info.Mode()); err == nil {
		o.file = o.rewrite
	}
	return err
}

func (o *output) Write(p []byte) (n int, err error) {
	if err = o.open(); err == nil {
		n, err = o.file.Write(p)
	}
	return n, o.failed(err)
}

// finish takes whether the whole answer has come, which makes a file even if it is empty.
func (o *output) finish(whole bool) error {
	if whole {
		if err := o.open(); err != nil {
			return o.failed(err)
		}
	}
	switch {
	case o.rewrite != nil && whole:
		return o.failed(o.rewrite.Commit(""))
	case o.rewrite != nil:
		o.rewrite.Discard()
	case o.file != nil:
		return o.failed(o.file.Close())
	}
	return nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (c *call) create(name string) (io.WriteCloser, error) {
	switch name {
	case "-", "/dev/stdout":
		return unclosed{c.Stdout}, nil
	case "/dev/stderr":
		return unclosed{c.Stderr}, nil
	}
	return c.Files.Create(name, 0o666)
}

// openDump opens the file of -D.
func (c *call) openDump() (io.WriteCloser, error) {
	if c.headerFile == "" {
		return unclosed{io.Discard}, nil
	}
	file, err := c.create(c.headerFile)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", c.headerFile, err)
	}
	return file, nil
}
