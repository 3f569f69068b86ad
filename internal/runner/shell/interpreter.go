package shell

import (
	"context"
	"reflect"
	"sync"
	"unsafe"

	"github.com/ewhauser/gbash/shell/expand"
	"github.com/ewhauser/gbash/shell/syntax"
)

// An interpreter is one of gbash's shells or subshells. gbash has no way to end one, so this file, and no other,
// reaches into its fields. go.mod fixes the version, and testdata/corpus/jobs.txt fails if a field has moved.
type interpreter struct{ reflect.Value }

// field returns a field of a struct, or of what a pointer points to, so that it can be read and set.
func field(v reflect.Value, names ...string) reflect.Value {
	for _, name := range names {
		f := reflect.Indirect(v).FieldByName(name)
		v = reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
	}
	return v
}

// A call is what gbash keeps in a tool's context, under a key of its own.
type call struct {
	shell interpreter
	// vars has all of the shell's variables, exported or not.
	vars expand.Environ
}

// callOf returns the nearest call in a context. There is one for each tool, and for each folder that a glob reads.
func callOf(ctx context.Context) call {
	for {
		link := reflect.ValueOf(ctx)
		if link.Type().String() == "*context.valueCtx" {
			if value := field(link, "val").Elem(); value.IsValid() && value.Type().String() == "*interp.HandlerContext" {
				return call{interpreter{field(value, "runner").Elem()}, field(value, "Env").Interface().(expand.Environ)}
			}
		}
		ctx = field(link, "Context").Interface().(context.Context)
	}
}

// id is the same for all values that stand for one shell.
func (sh interpreter) id() uintptr { return sh.UnsafeAddr() }

// pid is $BASHPID.
func (sh interpreter) pid() int { return int(field(sh.Value, "bashPID").Int()) }

// top is the shell that runs the script.
func (sh interpreter) top() interpreter { return interpreter{field(sh.Value, "signalOwner").Elem()} }

// hasGlobStar says whether shopt -s globstar is set. It is known while a word is expanded.
func (sh interpreter) hasGlobStar() bool { return field(sh.Value, "ecfg", "GlobStar").Bool() }

// command is the one that the shell is running, or nil.
func (sh interpreter) command() syntax.Command {
	command, _ := field(sh.Value, "analysis", "cmd").Interface().(syntax.Command)
	return command
}

// exit makes a shell exit once its tool returns, with that tool's status. Only that tool may call it.
func (sh interpreter) exit() { field(sh.Value, "exit", "exiting").SetBool(true) }

// halt is "set -n" from outside: the shell runs nothing more, not even a trap.
func (sh interpreter) halt() {
	const noexec = 6
	field(sh.Value, "opts").Index(noexec).SetBool(true)
}

// catches says whether a shell, or a script that it is running, traps or ignores a signal.
func (sh interpreter) catches(signal int) bool {
	has := func(sh interpreter) bool {
		actions := field(sh.Value, "traps", "actions")
		return actions.MapIndex(reflect.ValueOf(signal).Convert(actions.Type().Key())).IsValid()
	}
	caught := has(sh)
	for _, script := range field(sh.Value, "signalChildren").Interface().(*sync.Map).Range {
		child := interpreter{reflect.ValueOf(script).Elem()}
		caught = caught || int(field(child.Value, "signalParentBASHPID").Int()) == sh.pid() && has(child)
	}
	return caught
}

// A job is a background command or a process substitution. Its number in $! is its place among its shell's, from 1.
type job struct {
	shell        interpreter
	substitution bool
	done         <-chan struct{}
	// status may be set once it is done.
	status *uint8
}

func (sh interpreter) jobs() (jobs []job) {
	for _, proc := range field(sh.Value, "bgProcs").Seq2() {
		jobs = append(jobs, job{
			shell:        interpreter{field(proc, "runner").Elem()},
			substitution: field(proc, "procSubst").Bool(),
			done:         field(proc, "done").Interface().(chan struct{}),
			status:       field(proc, "exit", "code").Addr().Interface().(*uint8),
		})
	}
	return jobs
}
