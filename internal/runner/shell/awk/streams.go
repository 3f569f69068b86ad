package awk

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// streams are the files and commands that a program has open, by name.
type streams struct {
	// stdout is ownStdout, but while a file is edited in place.
	stdout, ownStdout, stderr *output
	stdin                     *reader
	outputs                   map[string]*output
	readers                   map[string]*reader
	// opened has the names in both maps, oldest first.
	opened []string
	// pipes counts the outputs that are commands.
	pipes int
}

type output struct {
	*bufio.Writer
	// sink is where Writer leads, and children may write there too.
	sink *sink
	// name is "" for the process's own streams.
	name   string
	closer io.Closer
	// wait is set for a command, and returns its exit status.
	wait func() int
}

// A sink keeps its first error, so that a child's failure to write is not missed.
type sink struct {
	mu  sync.Mutex // guards the rest
	w   io.Writer
	err error
}

func (s *sink) Write(data []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && len(data) > 0 {
		n, s.err = s.w.Write(data)
	}
	return n, s.err
}

func newOutput(name string, w io.Writer) *output {
	s := &sink{w: w}
	return &output{Writer: bufio.NewWriterSize(s, 32<<10), sink: s, name: name}
}

func newStreams(p *program.Process) streams {
	stdout := newOutput("", p.Stdout)
	return streams{
		stdout: stdout, ownStdout: stdout, stderr: newOutput("", p.Stderr),
		outputs: map[string]*output{}, readers: map[string]*reader{},
	}
}

// write holds standard output back while a command is printed to, as gawk's buffer does: what sort prints at the
// end comes before what the END rule printed.
func (in *interpreter) write(out *output, text string) {
	_, err := out.WriteString(text)
	if err == nil && (out == in.stderr || out == in.ownStdout && in.pipes == 0) {
		err = out.Flush()
	}
	in.checkWrite(out, err)
}

func (in *interpreter) flush(out *output) {
	if err := out.Flush(); out.wait == nil { // a command need not read all that it is sent
		_, childErr := out.sink.Write(nil)
		in.checkWrite(out, cmp.Or(err, childErr))
	}
}

func (in *interpreter) checkWrite(out *output, err error) {
	switch {
	case err == nil:
	case out.name == "":
		panic(failure{exit: exitFatal})
	default:
		in.fatal("print to %q failed: %v", out.name, err)
	}
}

func (in *interpreter) flushAll() {
	in.flush(in.stdout)
	for _, name := range in.opened {
		if out := in.outputs[name]; out != nil {
			in.flush(out)
		}
	}
}

func (in *interpreter) standardOutput(name string) *output {
	switch name {
	case "/dev/stdout", "/dev/fd/1", "-":
		return in.stdout
	case "/dev/stderr", "/dev/fd/2":
		return in.stderr
	}
	return nil
}

// output returns the destination of >, >> or |.
func (in *interpreter) output(mode, name string) *output {
	if out := cmp.Or(in.outputs[name], in.standardOutput(name)); out != nil {
		return out
	}
	in.checkRedirection(mode, name)
	var out *output
	if mode == "|" {
		r, w := io.Pipe()
		out = newOutput(name, w)
		out.closer, out.wait = w, in.start(name, r, in.stdout.sink, r)
		in.pipes++
	} else {
		flag := os.O_TRUNC
		if mode == ">>" {
			flag = os.O_APPEND
		}
		file, err := in.p.Files.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
		if err != nil {
			in.fatal("cannot redirect to `%s': %v", name, err)
		}
		out = newOutput(name, file)
		out.closer = file
	}
	in.outputs[name], in.opened = out, append(in.opened, name)
	return out
}

func (in *interpreter) checkRedirection(mode, name string) {
	switch {
	case in.sandbox:
		in.fatal("redirection not allowed in sandbox mode")
	case name == "":
		in.fatal("expression for `%s' redirection has null string value", mode)
	}
}

// start runs a command beside the program, and closes the command's end of the pipe after it.
func (in *interpreter) start(command string, stdin io.Reader, stdout io.Writer, end io.Closer) (wait func() int) {
	in.flushAll()
	child := program.Child{Args: in.shellArgs(command), Stdin: stdin, Stdout: stdout, Stderr: in.stderr.sink}
	status := make(chan int, 1)
	go func() {
		defer end.Close()
		exit, err := in.p.Start(child)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			exit = in.p.Fail(-1, "cannot run `%s': %v", command, err)
		}
		status <- exit
	}()
	return func() int { return <-status }
}

// shellArgs passes on what the program has changed in ENVIRON.
func (in *interpreter) shellArgs(command string) []string {
	environ := in.globalArray("ENVIRON")
	var changes []string
	for name := range in.p.Env {
		if environ[name] == nil {
			changes = append(changes, "-u", name)
		}
	}
	for name, c := range environ {
		if text := in.text(c.value); text != in.p.Env[name] && !strings.HasPrefix(name, "-") {
			changes = append(changes, name+"="+text)
		}
	}
	if changes == nil {
		return []string{"sh", "-c", command}
	}
	return slices.Concat([]string{"env"}, changes, []string{"sh", "-c", command})
}

func (in *interpreter) system(command string) int {
	if in.sandbox {
		in.fatal("'system' function not allowed in sandbox mode")
	}
	return in.start(command, in.p.Stdin, in.stdout.sink, io.NopCloser(nil))()
}

func isStdin(name string) bool { return name == "-" || name == "/dev/stdin" }

func (in *interpreter) openReader(name string) (*reader, error) {
	if isStdin(name) {
		if in.stdin == nil {
			in.stdin = in.newReader(io.NopCloser(in.p.Stdin))
		}
		return in.stdin, nil
	}
	file, err := in.p.Files.Open(name)
	if err != nil {
		return nil, err
	}
	return in.newReader(file), nil
}

// readFrom reads a record from a file if mode is <, and from a command if it is |.
func (in *interpreter) readFrom(mode, name string) (text string, found bool, err error) {
	source := in.readers[name]
	if source != nil {
		return source.read()
	}
	in.checkRedirection(mode, name)
	if mode == "|" {
		r, w := io.Pipe()
		source = in.newReader(r)
		source.wait = in.start(name, in.p.Stdin, w, w)
	} else if source, err = in.openReader(name); err != nil {
		return "", false, err
	}
	in.readers[name], in.opened = source, append(in.opened, name)
	return source.read()
}

// failed sets ERRNO, and returns what a function then does.
func (in *interpreter) failed(err error) value {
	in.global("ERRNO").value = str(err.Error())
	return num(-1)
}

func (in *interpreter) close(name string) value {
	out, source := in.outputs[name], in.readers[name]
	delete(in.outputs, name)
	delete(in.readers, name)
	in.opened = slices.DeleteFunc(in.opened, func(opened string) bool { return opened == name })
	status := 0
	if source != nil {
		status = source.close()
	}
	switch {
	case out != nil && out.wait != nil:
		in.flush(out)
		out.closer.Close()
		in.pipes--
		status = out.wait()
	case out != nil:
		in.checkWrite(out, cmp.Or(out.Flush(), out.closer.Close()))
	case source == nil && in.standardOutput(name) == nil:
		return in.failed(errors.New("close of redirection that was never opened"))
	}
	return count(status)
}

func (in *interpreter) fflush(args []expr) value {
	name := ""
	if len(args) > 0 {
		name = in.textOf(args[0])
	}
	switch out := cmp.Or(in.outputs[name], in.standardOutput(name)); {
	case name == "":
		in.flushAll()
	case out == nil:
		in.warn("fflush: `%s' is not an open file, pipe or co-process", name)
		return num(-1)
	default:
		in.flush(out)
	}
	return num(0)
}
