// Package jq is the shell backend's jq, which follows jq 1.7.
//
// gojq parses the program, and lends its mathematics and dates. It cannot run the program, because its objects are Go
// maps, which forget the order of keys: a package.json would come back sorted.
//
//   - The command: programs.go, options.go and inputs.go.
//   - Values: value.go, object.go and number.go. decode.go and encode.go read and write them, and operators.go,
//     index.go and edit.go compute with them.
//   - The language: filter.go has the model, in which an expression is a Go function. load.go, compile.go, terms.go,
//     patterns.go and scope.go make those from the syntax tree.
//   - Builtins: prelude.jq, and beneath it builtins.go, controls.go, text.go, regexp.go and borrowed.go.
package jq

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return map[string]program.Main{"jq": run} }

const (
	exitFalse    = 1
	exitUsage    = 2
	exitCompile  = 3
	exitNoResult = 4
	exitFailure  = 5
)

func run(p *program.Process) int {
	var o options
	if exit, done := o.parse(p); done {
		return exit
	}
	if o.version {
		fmt.Fprintln(p.Stdout, "jq-1.7")
		return 0
	}
	in := newInputs(p, &o)
	defer in.close()
	main, err := compile(p, &o, in)
	if err != nil {
		return p.Fail(exitCompile, "error: %v", err)
	}
	s := session{p: p, options: &o, inputs: in, main: main, verdict: exitNoResult}
	exit := s.runAll()
	if in.files.failed {
		return exitUsage
	}
	return exit
}

// A session runs the program on its inputs.
type session struct {
	p *program.Process
	*options
	inputs  *inputs
	main    filter
	verdict int // the exit status for -e
}

// runAll goes on after an input fails. As in jq, only the last decides the exit status.
func (s *session) runAll() (exit int) {
	for done := false; !done; {
		var input any
		var err error
		if !s.nullInput {
			input, err = s.inputs.next()
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s.p.Fail(exitFailure, "parse error: %v", err)
		}
		var halted bool
		if exit, halted = s.report(s.main.values(nil, input, s.write)); halted {
			return exit
		}
		done = s.nullInput
	}
	if exit == 0 && s.exitStatus {
		return s.verdict
	}
	return exit
}

// report says how the program ended on one input.
func (s *session) report(err error) (exit int, halted bool) {
	var status halt
	var failed failure
	switch {
	case err == nil:
		return 0, false
	case errors.As(err, &status):
		return int(status), true
	case !errors.As(err, &failed):
		return s.p.Fail(exitFailure, "error: %v", err), true
	case kindOf(failed.value) != stringKind:
		return s.p.Fail(exitFailure, "error (at %s) (not a string): %v", s.inputs.position(), err), false
	}
	return s.p.Fail(exitFailure, "error (at %s): %v", s.inputs.position(), err), false
}

func (s *session) write(v any) error {
	var out []byte
	switch text, isText := v.(string); {
	case isText && s.nulTerminated && strings.Contains(text, "\x00"):
		return failf("Cannot dump a string containing NUL with --raw-output0 option")
	case isText && s.raw && !s.ascii:
		out = []byte(text)
	case s.seq:
		out = append([]byte{recordSeparator}, s.encode(v)...)
	default:
		out = s.encode(v)
	}
	if s.nulTerminated {
		out = append(out, 0)
	} else if !s.joined {
		out = append(out, '\n')
	}
	if s.verdict = 0; !truthy(v) {
		s.verdict = exitFalse
	}
	if _, err := s.p.Stdout.Write(out); err != nil {
		return halt(exitUsage) // the shell reports it
	}
	return nil
}
