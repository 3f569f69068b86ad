// Package awk is GNU's awk, for the shell backend.
//
// programs.go reads the command line. lexer.go, rules.go, statements.go, expressions.go and operands.go parse a
// program straight into closures over an interpreter, which interpreter.go runs. value.go and arrays.go hold data,
// and records.go and fields.go cut up input. streams.go has files and pipes, and inputs.go the files that the rules
// run on. The built-in functions are in builtins.go, strings.go, patterns.go and printf.go.
package awk

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return map[string]program.Main{"awk": run, "gawk": run} }

const (
	exitSyntax = 1
	exitFatal  = 2
)

type options struct {
	// bytes takes each byte for a character.
	bytes, csv, inPlace, sandbox bool
	// onlyFiles says that no operand is an assignment.
	onlyFiles   bool
	assignments []string
	operands    []string
	sources     []source
}

// A source is a part of the program: the file of a name, or else a text.
type source struct {
	name, text string
	included   bool
}

func run(p *program.Process) int {
	o, exit, done := parseOptions(p)
	if done {
		return exit
	}
	in := newInterpreter(p, o)
	return in.finish(in.guard(func() {
		for _, s := range o.sources {
			in.parse(in.load(s))
		}
		in.run()
	}))
}

func parseOptions(p *program.Process) (o options, exit int, done bool) {
	hasProgram := false
	add := func(s source) error { //nolint:unparam // it is the result of an option's function
		o.sources, hasProgram = append(o.sources, s), hasProgram || !s.included
		return nil
	}
	assign := func(assignment string) error {
		o.assignments = append(o.assignments, assignment)
		if !isAssignment(assignment) {
			return errors.New("write it as NAME=VALUE")
		}
		return nil
	}
	flags := p.Flags()
	flags.SetInterspersed(false)
	flags.FuncP("field-separator", "F", "set FS to a `separator`", func(fs string) error { return assign("FS=" + fs) })
	flags.FuncP("assign", "v", "set a variable, as `NAME=VALUE`", assign)
	flags.FuncP("file", "f", "read the program from a `file`", func(name string) error { return add(source{name: name}) })
	flags.FuncP("exec", "E", "as -f `file`, and the last option", func(name string) error { return add(source{name: name}) })
	flags.FuncP("source", "e", "add `text` to the program", func(text string) error { return add(source{text: text}) })
	flags.FuncP("include", "i", "include a `file`; inplace edits the input files", func(name string) error {
		if strings.TrimSuffix(name, ".awk") == "inplace" {
			o.inPlace = true
			return nil
		}
		return add(source{name: name, included: true})
	})
	flags.BoolVarP(&o.bytes, "characters-as-bytes", "b", regex.IsByteLocale(p.Env), "take each byte for a character")
	flags.BoolVarP(&o.csv, "csv", "k", false, "read comma-separated values")
	flags.BoolVarP(&o.sandbox, "sandbox", "S", false, "allow no redirection and no command")
	flags.BoolP("re-interval", "r", false, "has no effect")
	flags.BoolP("posix", "P", false, "has no effect: GNU's extensions stay on")
	flags.Bool("compat", false, "the same as --posix")
	version := flags.BoolP("version", "V", false, "print the version")
	flags.BoolVarP(version, "copyright", "C", false, "the same as --version")
	if exit, done := p.Parse(flags, plainOptions(p.Args), exitSyntax); done {
		return o, exit, true
	}
	o.operands, o.onlyFiles = flags.Args(), flags.Changed("exec")
	switch {
	case *version:
		fmt.Fprintln(p.Stdout, "awk (durafs), which follows GNU Awk "+gawkVersion)
		return o, 0, true
	case hasProgram:
	case len(o.operands) == 0:
		return o, p.Fail(exitSyntax, "no program: give one as the first argument, or with -f"), true
	default:
		o.sources, o.operands = append(o.sources, source{text: o.operands[0]}), o.operands[1:]
	}
	return o, 0, false
}

// plainOptions rewrites what pflag would misread: -W NAME, the separator in -F=, and what follows -E FILE.
func plainOptions(args []string) (out []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		option, attached := args[0][:2], args[0][2:]
		if option == "--" {
			option, attached, _ = strings.Cut(args[0], "=")
		}
		if !isOneOf(option, " -F -v -f -E -e -i -W --field-separator --assign --file --exec --source --include ") {
			out, args = append(out, args[0]), args[1:]
			continue
		}
		if args[0] == option {
			if len(args) == 1 {
				break
			}
			attached, args = args[1], args[1:]
		}
		switch args = args[1:]; option {
		case "-W":
			out = append(out, "--"+attached)
		case "-E", "--exec":
			return append(append(out, option, attached, "--"), args...)
		default:
			out = append(out, option, attached)
		}
	}
	return append(out, args...)
}

// load reads a source's file, whose name may lack .awk.
func (in *interpreter) load(s source) source {
	if s.name == "" {
		return source{name: "cmd. line", text: s.text}
	}
	text, err := in.p.ReadInput(s.name)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = in.p.ReadInput(s.name + ".awk")
	}
	if err != nil {
		in.fatal("cannot open source file `%s' for reading: %v", s.name, err)
	}
	s.text = string(text)
	return s
}
