package sed

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// An output is where lines go. A write that fails ends the run.
type output struct {
	editor *editor
	w      io.Writer
	// name and file are unset for the process's own streams.
	name string
	file io.Closer
	// owed says that the last line was bare, and needs its newline if more follows.
	owed bool
}

func (e *editor) newOutput(name string, file io.WriteCloser) *output {
	return &output{editor: e, w: bufio.NewWriterSize(file, 64<<10), name: name, file: file}
}

func (o *output) Write(data []byte) (int, error) {
	if o.editor.failed {
		return len(data), nil
	}
	if o.owed {
		o.owed = false
		data = append([]byte{o.editor.delimiter}, data...)
		n, err := o.Write(data)
		return max(n-1, 0), err
	}
	n, err := o.w.Write(data)
	o.check(err)
	return n, err
}

func (o *output) check(err error) {
	switch {
	case err == nil:
	case o.file == nil: // the shell reports it
		o.editor.failed = true
	default:
		o.editor.fail(exitIO, "couldn't write to %s: %v", o.name, err)
	}
}

func (o *output) text(text string) { _, _ = o.Write([]byte(text)) }

func (o *output) line(l line) {
	if !l.bare {
		l.text = append(l.text, o.editor.delimiter)
	}
	_, _ = o.Write(l.text)
	o.owed = l.bare
}

func (o *output) flush() {
	if buffer, ok := o.w.(*bufio.Writer); ok {
		o.check(buffer.Flush())
	}
}

// createFiles empties each file that the script may write, before any input is read.
func (e *editor) createFiles() {
	e.written = map[string]*output{"/dev/stdout": {editor: e, w: e.p.Stdout}, "/dev/stderr": {editor: e, w: e.p.Stderr}}
	for _, c := range e.commands {
		if strings.IndexByte("swW", c.name) < 0 || c.text == "" || e.written[c.text] != nil {
			continue
		}
		file, err := e.p.Files.Create(c.text, 0o666)
		if err != nil {
			e.fail(exitIO, "couldn't open file %s: %v", c.text, err)
			return
		}
		e.written[c.text] = e.newOutput(c.text, file)
	}
}

func (e *editor) closeFiles() {
	e.closeRead()
	for _, o := range e.written {
		if o.file != nil {
			o.flush()
			o.check(o.file.Close())
		}
	}
}

// queue keeps what a, r or R adds for the end of the cycle. 0r adds its file at once.
func (e *editor) queue(c *command) {
	switch {
	case c.name == 'R':
		if _, opened := e.read[c.text]; !opened {
			e.read[c.text] = e.openExtra(c.text)
		}
		if in := e.read[c.text]; e.hasMore(in) {
			text, err := in.ReadString(e.delimiter)
			e.checkRead(in, err)
			e.appended = append(e.appended, &command{name: 'a', text: text})
		}
	case c.last == nil && c.startsAtZero():
		e.copyFile(c.text)
	default:
		e.appended = append(e.appended, c)
	}
}

func (e *editor) flushAppended() {
	for _, c := range e.appended {
		if c.name == 'r' {
			e.copyFile(c.text)
		} else {
			e.out.text(c.text)
		}
	}
	e.appended = e.appended[:0]
}

func (e *editor) copyFile(name string) {
	e.out.text("")
	if in := e.openExtra(name); in != nil {
		defer in.file.Close()
		_, err := io.Copy(e.out, in)
		e.checkRead(in, err)
	}
}

// list prints the pattern space in ASCII, in lines of at most a width.
func (e *editor) list(width int) {
	if width < 0 {
		width = e.lineWidth
	}
	var out []byte
	column := 0
	for _, b := range e.space.text {
		shown := string(rune(b))
		if i := strings.IndexByte("\\\a\b\f\n\r\t\v", b); i >= 0 {
			shown = `\` + `\abfnrtv`[i:i+1]
		} else if b < ' ' || b > '~' {
			shown = fmt.Sprintf(`\%03o`, b)
		}
		if width > 0 && column+len(shown) >= width {
			out, column = append(out, '\\', e.delimiter), 0
		}
		out, column = append(out, shown...), column+len(shown)
	}
	e.out.line(line{text: append(out, '$')})
}
