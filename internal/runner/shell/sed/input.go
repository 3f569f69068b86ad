package sed

import (
	"bufio"
	"errors"
	"io"
	"path"
	"strings"
	"syscall"
)

// An input is a file that is read by lines.
type input struct {
	*bufio.Reader
	file io.Closer
	name string
}

func (e *editor) newInput(name string, file io.ReadCloser) *input {
	if e.unbuffered && name == "-" {
		return &input{bufio.NewReader(byteReader{file}), file, name}
	}
	return &input{bufio.NewReaderSize(file, 64<<10), file, name}
}

// A byteReader takes one byte at a time, so that the next command finds the rest.
type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

func (e *editor) hasMore(in *input) bool {
	if in == nil {
		return false
	}
	_, err := in.Peek(1)
	e.checkRead(in, err)
	return err == nil
}

func (e *editor) checkRead(in *input, err error) {
	if err != nil && !errors.Is(err, io.EOF) {
		e.fail(exitIO, "read error on %s: %v", in.name, err)
	}
}

// appendLine adds an input's next line to text.
func (e *editor) appendLine(text []byte, in *input) line {
	for {
		part, err := in.ReadSlice(e.delimiter)
		text = append(text, part...)
		if err == nil {
			return line{text: text[:len(text)-1]}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			e.checkRead(in, err)
			return line{text, true}
		}
	}
}

// readLine adds the next line to the pattern space, and says whether there was one.
func (e *editor) readLine() bool {
	if !e.findLine(false) {
		return false
	}
	e.space = e.appendLine(e.space.text, e.in)
	e.line++
	e.fileName, e.substituted = e.in.name, false
	return !e.failed
}

func (e *editor) atLastLine() bool {
	if e.separate {
		return !e.hasMore(e.in)
	}
	return !e.findLine(true)
}

// findLine goes on to an input that has a line, if there is one. Looking ahead, it passes over folders.
func (e *editor) findLine(ahead bool) bool {
	for !e.hasMore(e.in) {
		if e.closeInput(); len(e.waiting) == 0 || e.failed {
			return false
		}
		e.openInput(e.waiting[0], ahead)
		e.waiting = e.waiting[1:]
	}
	return true
}

func (e *editor) openInput(name string, ahead bool) {
	if e.separate {
		e.startOver()
	}
	if name == "-" && e.inPlace {
		name = "./-"
	}
	file, err := e.p.Input(name)
	switch {
	case errors.Is(err, syscall.EISDIR) && ahead:
	case errors.Is(err, syscall.EISDIR) && e.inPlace:
		e.fail(exitIO, "couldn't edit %s: not a regular file", name)
	case errors.Is(err, syscall.EISDIR):
		e.fail(exitIO, "read error on %s: %v", name, err)
	case err != nil:
		e.exit = e.p.Fail(exitUnread, "can't read %s: %v", name, err)
	default:
		e.in = e.newInput(name, file)
		if e.inPlace {
			if err := e.startRewrite(); err != nil {
				e.fail(exitIO, "couldn't edit %s: %v", name, err)
			}
		}
	}
}

func (e *editor) startRewrite() error {
	info, err := e.p.Files.Stat(e.in.name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	if e.followSymlinks {
		if e.in.name, err = e.p.Files.Realpath(e.in.name); err != nil {
			return err
		}
	}
	if e.rewrite, err = e.p.Rewrite(e.in.name, info.Mode()); err == nil {
		e.out = e.newOutput(e.in.name, e.rewrite)
	}
	return err
}

func (e *editor) closeInput() {
	if e.in == nil {
		return
	}
	if stdin, ok := e.p.Stdin.(io.Seeker); ok && e.in.name == "-" {
		_, _ = stdin.Seek(-int64(e.in.Buffered()), io.SeekCurrent) // leaves the rest for the next command, if it can
	}
	e.in.file.Close()
	if e.rewrite != nil {
		if e.out.flush(); e.failed {
			e.rewrite.Discard()
		} else if err := e.rewrite.Commit(e.backupName(e.in.name)); err != nil {
			e.fail(exitIO, "cannot rename %s: %v", e.in.name, err)
		}
	}
	e.in, e.rewrite, e.out = nil, nil, e.stdout
}

// backupName puts the file's name for each * in the suffix, or else before it.
func (e *editor) backupName(name string) string {
	switch {
	case e.backupSuffix == "":
		return ""
	case strings.Contains(e.backupSuffix, "*"):
		return strings.ReplaceAll(e.backupSuffix, "*", name)
	}
	return name + e.backupSuffix
}

// openExtra opens a file of r or R. One that cannot be opened counts as empty, and gives nil.
func (e *editor) openExtra(name string) *input {
	if written := e.written[name]; written != nil {
		written.flush()
	}
	if path.Clean(name) == "/dev/stdin" {
		return e.newInput("-", io.NopCloser(e.p.Stdin))
	}
	file, err := e.p.Files.Open(name)
	if errors.Is(err, syscall.EISDIR) {
		e.fail(exitIO, "read error on %s: %v", name, err)
	}
	if err != nil {
		return nil
	}
	return e.newInput(name, file)
}

func (e *editor) closeRead() {
	for _, in := range e.read {
		if in != nil {
			in.file.Close()
		}
	}
	clear(e.read)
}
