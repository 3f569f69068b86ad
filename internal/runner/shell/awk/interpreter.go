package awk

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

const gawkVersion = "5.2.1"

// An interpreter is one run of a program. It leaves a failure by a panic, which guard turns back into a value.
type interpreter struct {
	options
	p *program.Process
	// rules are by section, as the parser names those.
	rules     map[string][]statement
	functions map[string]*function
	builtins  map[string]builtin

	globals map[string]*cell
	// These globals are used for each record.
	nr, fnr, rs, rt, ofs, ors, ofmt, convfmt, subsep, ignoreCase *cell
	// locals are those of the innermost of calls, and returned is the result of the last.
	locals   []cell
	calls    int
	returned value
	at       place
	exit     int

	record record
	// splitter goes by whichever of FS, FPAT and FIELDWIDTHS was last set.
	splitter splitter
	main     mainInput
	streams
	patterns map[patternKey]*regex.Regexp
	// ascii is the last long text that was found to be all ASCII.
	ascii  string
	seed   float64
	random *rand.Rand
	// warned has the unknown escapes that have been reported.
	warned [256]bool
}

// A place is a line of a source.
type place struct {
	name string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", p.name, p.line)
}

// A failure ends the run. It has no message if the shell will give one.
type failure struct {
	exit    int
	message string
}

func newInterpreter(p *program.Process, o options) *interpreter {
	in := &interpreter{
		options: o, p: p, rules: map[string][]statement{}, functions: map[string]*function{}, globals: map[string]*cell{},
		streams: newStreams(p), patterns: map[patternKey]*regex.Regexp{},
	}
	define := func(name string, v value) *cell {
		in.global(name).value = v
		return in.global(name)
	}
	in.nr, in.fnr, in.ignoreCase = define("NR", num(0)), define("FNR", num(0)), define("IGNORECASE", num(0))
	in.rs, in.rt, in.subsep = define("RS", str("\n")), define("RT", str("")), define("SUBSEP", str("\x1c"))
	in.ofs, in.ors = define("OFS", str(" ")), define("ORS", str("\n"))
	in.ofmt, in.convfmt = define("OFMT", str("%.6g")), define("CONVFMT", str("%.6g"))
	define("FPAT", str("[^[:space:]]+"))
	define("RSTART", num(0))
	define("RLENGTH", num(0))
	define("ARGIND", num(0))
	define("ARGC", count(1+len(o.operands)))
	define("inplace::enable", num(1))
	in.globalArray("ARGV").fill(0, append([]string{p.Name}, o.operands...))
	info := in.globalArray("PROCINFO")
	info.at("version").value, info.at("platform").value = str(gawkVersion), str("posix")
	info.at("pid").value, info.at("strftime").value = count(os.Getpid()), str("%a %b %e %H:%M:%S %Z %Y")
	for name, text := range p.Env {
		in.globalArray("ENVIRON").at(name).value = input(text)
	}
	in.variable("FS").target().set(str(" "))
	in.record.in, in.builtins = in, in.newBuiltins()
	in.reseed(1)
	return in
}

func (in *interpreter) global(name string) *cell {
	if in.globals[name] == nil {
		in.globals[name] = new(cell)
	}
	return in.globals[name]
}

func (in *interpreter) warn(format string, args ...any) {
	in.p.Warn("%vwarning: %s", in.at, fmt.Sprintf(format, args...))
}

func (in *interpreter) fatal(format string, args ...any) {
	panic(failure{exitFatal, fmt.Sprintf("%vfatal: %s", in.at, fmt.Sprintf(format, args...))})
}

func (in *interpreter) refuse(format string, args ...any) {
	in.fatal("%v", program.Unsupported(format+" in awk", args...))
}

func (in *interpreter) checkKilled() {
	if in.p.Ctx.Err() != nil {
		panic(failure{exit: exitFatal})
	}
}

// guard returns the failure that ends a step, if one does.
func (in *interpreter) guard(step func()) (failed *failure) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			failed = &cause
		default:
			panic(cause)
		}
	}()
	step()
	return nil
}

// finish closes what is open, and returns the exit status.
func (in *interpreter) finish(failed *failure) int {
	in.at = place{}
	report := func(failed *failure) {
		if failed != nil {
			if in.exit = failed.exit; failed.message != "" {
				in.p.Warn("%s", failed.message)
			}
		}
	}
	report(failed)
	for len(in.opened) > 0 {
		report(in.guard(func() { in.close(in.opened[0]) }))
	}
	in.abandonInput()
	report(in.guard(func() { in.flush(in.stdout) }))
	return in.exit
}

func isAssignment(arg string) bool {
	length := nameLength(arg)
	return span(arg, letters) > 0 && strings.HasPrefix(arg[length:], "=")
}

// assign carries out NAME=VALUE from the command line.
func (in *interpreter) assign(arg string) {
	name, text, _ := strings.Cut(arg, "=")
	if _, isBuiltin := in.builtins[name]; isBuiltin || isOneOf(name, keywords) {
		in.fatal("cannot use gawk builtin `%s' as variable name", name)
	}
	in.assignment('=', in.variable(name), constant(input(in.unescape(text)))).eval()
}

func (in *interpreter) run() {
	for _, assignment := range in.assignments {
		in.assign(assignment)
	}
	begin := in.rules["BEGIN"]
	delete(in.rules, "BEGIN")
	if in.runRules(sequence(begin)) != exiting && len(in.rules) > 0 {
		in.runRules(in.eachRecord)
	}
	in.main.done = true
	in.commitRewrite()
	in.runRules(sequence(in.rules["END"]))
}

func (in *interpreter) eachRecord() flow {
	rules := sequence(in.rules[""])
	for {
		text, found := in.nextRecord()
		if !found {
			return onward
		}
		in.record.set(text)
		switch in.runRules(rules) {
		case nextFile:
			in.endFile()
		case exiting:
			return exiting
		}
	}
}

// runRules takes up a flow that leaves by a panic, from the middle of an expression.
func (in *interpreter) runRules(rules statement) (result flow) {
	locals, calls := in.locals, in.calls
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case flow:
			result, in.locals, in.calls = cause, locals, calls
		default:
			panic(cause)
		}
	}()
	return rules()
}
