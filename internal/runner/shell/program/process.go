// Package program is what a tool of the shell backend stands on, in place of a kernel: its arguments, streams,
// files and children. A tool that is written against it knows nothing of the shell that starts it.
package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
)

// Main is a tool. It returns the exit status.
type Main func(p *Process) int

// A Process is one call of a tool. Many run at once, as goroutines.
type Process struct {
	// Ctx ends when the process is killed. From then on its streams and files fail, so only a tool that waits, or
	// loops without them, need watch it.
	Ctx context.Context
	// Name is what the tool was called, and Args what follows that.
	Name string
	Args []string
	Env  map[string]string
	// Dir is the working folder, and absolute.
	Dir string
	// Umask is what Files takes off the mode of a new file.
	Umask fs.FileMode
	// Stdout is buffered. If a write to it fails, the tool should stop: the failure is reported, and sets the exit
	// status, whatever the tool returns.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// HasInput says whether Stdin is a pipe or a file, and not /dev/null. It may wait for the first byte.
	HasInput func() bool
	// OutputFile is the path that Stdout is redirected to, if any.
	OutputFile string
	Files      Files
	// Network makes requests to the domains that the backend allows. It follows no redirect.
	Network http.RoundTripper
	// Start runs a child to its end.
	Start func(Child) (exit int, err error)
	// Fallback hands the call to the tool that this one replaces, for an option that only that has. There must be one.
	Fallback func() (exit int)
}

// A Child is a command that a tool runs. What it leaves out is the parent's, but for Stdin, which is then empty.
type Child struct {
	Args           []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ErrNotFound is Start's error for a command that does not exist.
var ErrNotFound = errors.New("command not found")

// Warn prints a line on standard error, after the tool's name.
func (p *Process) Warn(format string, args ...any) {
	fmt.Fprintf(p.Stderr, "%s: %s\n", p.Name, fmt.Sprintf(format, args...))
}

// Fail is Warn, and returns the exit status that it is given.
func (p *Process) Fail(exit int, format string, args ...any) int {
	p.Warn(format, args...)
	return exit
}

// Unsupported is the error for what the real tool does and ours does not.
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("the shell backend does not support %s; write it another way, or use the native backend", fmt.Sprintf(format, args...))
}

// Input opens an operand for reading, where "-" is standard input.
func (p *Process) Input(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(p.Stdin), nil
	}
	return p.Files.Open(name)
}

// ReadInput reads the whole of an operand, where "-" is standard input.
func (p *Process) ReadInput(name string) ([]byte, error) {
	in, err := p.Input(name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}

// WriteFile is os.WriteFile.
func (p *Process) WriteFile(name string, data []byte, perm fs.FileMode) error {
	file, err := p.Files.Create(name, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
