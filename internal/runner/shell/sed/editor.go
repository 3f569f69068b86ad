package sed

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// An editor is a script at work.
type editor struct {
	options
	p         *program.Process
	commands  []*command
	delimiter byte

	// in is the input that is being read, and waiting names those still to come.
	in      *input
	waiting []string
	// line and fileName are those of the last line read.
	line     int
	fileName string
	// out is stdout, or with -i, rewrite.
	out, stdout *output
	rewrite     *program.Rewrite
	// written are the files of w, and read those of R, by name.
	written map[string]*output
	read    map[string]*input

	space, hold line
	// spare is memory for the next content of space.
	spare []byte
	// appended are the commands a, r and R that wait for the end of the cycle.
	appended    []*command
	lastPattern *regex.Regexp
	substituted bool

	// After a failure, nothing more is read, and the file being edited is left as it was.
	quit, failed bool
	exit         int
}

// A line is the pattern space or the hold space. It is bare if its input lacked the final newline.
type line struct {
	text []byte
	bare bool
}

func newEditor(p *program.Process, o options, commands []*command, files []string) *editor {
	e := &editor{options: o, p: p, commands: commands, waiting: files, delimiter: '\n', read: map[string]*input{}}
	if o.nullData {
		e.delimiter = 0
	}
	e.stdout = &output{editor: e, w: p.Stdout}
	e.out = e.stdout
	return e
}

func (e *editor) run() int {
	e.createFiles()
	e.startOver()
	for !e.quit && !e.failed {
		e.space.text = e.space.text[:0]
		if !e.readLine() {
			break
		}
		if e.cycle() && !e.quiet {
			e.out.line(e.space)
		}
		e.flushAppended()
	}
	e.closeInput()
	e.closeFiles()
	return e.exit
}

func (e *editor) fail(exit int, format string, args ...any) {
	if !e.failed {
		e.failed, e.exit = true, e.p.Fail(exit, format, args...)
	}
}

// startOver forgets what earlier inputs left behind.
func (e *editor) startOver() {
	e.line, e.hold.text = 0, nil
	for _, c := range e.commands {
		c.reset()
	}
	e.closeRead()
}

// cycle runs the script on the pattern space, and says whether to print that.
func (e *editor) cycle() bool {
	for next := 0; next < len(e.commands) && !e.failed; {
		c := e.commands[next]
		if next++; !e.selects(&c.selector) {
			if c.name == '{' {
				next = c.target
			}
			continue
		}
		switch c.name {
		case 'b', 't', 'T':
			if e.branches(c) {
				next = c.target
			}
		case 'c':
			if !c.active {
				e.insert(c.text)
			}
			return false
		case 'd':
			return false
		case 'D':
			_, rest, found := bytes.Cut(e.space.text, []byte{e.delimiter})
			if !found {
				return false
			}
			e.space.text, next = rest, 0
			e.stopIfKilled()
		case 'n', 'N':
			if e.atLastLine() {
				return true
			}
			e.advance(c.name == 'N')
		case 'q', 'Q':
			e.stop(c)
			return false
		default:
			e.execute(c)
		}
	}
	return true
}

func (e *editor) branches(c *command) bool {
	e.stopIfKilled()
	if c.name == 'b' {
		return true
	}
	substituted := e.substituted
	e.substituted = false
	return substituted == (c.name == 't')
}

// stopIfKilled ends a loop that neither reads nor writes.
func (e *editor) stopIfKilled() { e.failed = e.failed || e.p.Ctx.Err() != nil }

// advance reads the next line in the middle of a cycle.
func (e *editor) advance(join bool) {
	if join {
		e.space.text = append(e.space.text, e.delimiter)
	} else {
		if !e.quiet {
			e.out.line(e.space)
		}
		e.space.text = e.space.text[:0]
	}
	e.flushAppended()
	e.readLine()
}

func (e *editor) stop(c *command) {
	e.quit = true
	if e.exit == 0 {
		e.exit = max(c.number, 0) & 0xFF
	}
	if c.name == 'Q' {
		e.appended = nil
		return
	}
	if !e.quiet {
		e.out.line(e.space)
	}
	e.out.text("")
}

// execute runs a command after which the script goes on.
func (e *editor) execute(c *command) {
	switch c.name {
	case 's':
		e.substitute(c)
	case 'y':
		e.transliterate(c.mapping)
	case 'z':
		e.space.text = e.space.text[:0]
	case 'g':
		e.space = line{append(e.space.text[:0], e.hold.text...), e.hold.bare}
	case 'h':
		e.hold = line{append(e.hold.text[:0], e.space.text...), e.space.bare}
	case 'G':
		e.space = e.join(e.space, e.hold)
	case 'H':
		e.hold = e.join(e.hold, e.space)
	case 'x':
		e.space, e.hold = e.hold, e.space
	case 'a', 'r', 'R':
		e.queue(c)
	case 'i':
		e.insert(c.text)
	case '=':
		e.out.line(line{text: strconv.AppendInt(nil, int64(e.line), 10)})
	case 'F':
		e.out.line(line{text: []byte(e.fileName)})
	case 'l':
		e.list(c.number)
	case 'p':
		e.out.line(e.space)
	case 'P':
		e.out.line(e.firstLine())
	case 'w':
		e.written[c.text].line(e.space)
	case 'W':
		e.written[c.text].line(e.firstLine())
	}
}

func (e *editor) join(first, second line) line {
	return line{append(append(first.text, e.delimiter), second.text...), second.bare}
}

func (e *editor) insert(text string) {
	if text != "" {
		e.out.line(line{text: []byte(strings.TrimSuffix(text, "\n"))})
	}
}

func (e *editor) firstLine() line {
	first, _, found := bytes.Cut(e.space.text, []byte{e.delimiter})
	return line{first, e.space.bare && !found}
}
