package find

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// The exit statuses of xargs.
const (
	exitFailed    = 123
	exitAborted   = 124
	exitSignalled = 125
	exitCannotRun = 126
	exitNotFound  = 127
)

// maxProcs bounds -P, and is what -P 0 means.
const maxProcs = 256

// A dispatcher is one run of xargs.
type dispatcher struct {
	xargsOptions
	p       *program.Process
	command []string
	// slots holds the numbers that no running command has.
	slots   chan int
	running sync.WaitGroup
	started bool
	// fatal is the status of the first failure that stops xargs.
	fatal  atomic.Int32
	failed atomic.Bool
	saying sync.Mutex // guards p.Stderr
}

func xargs(p *program.Process) int {
	d := &dispatcher{p: p}
	flags := p.Flags()
	d.declare(flags)
	version := flags.Bool("version", false, "say which xargs this is")
	if exit, done := p.Parse(flags, spellOut(p.Args), 1); done {
		return exit
	}
	if *version {
		return printVersion(p, findutils)
	}
	if d.maxProcs < 0 || d.maxChars < 1 {
		return p.Fail(1, "the value for -P must be at least 0, and that for -s at least 1")
	}
	if d.overruled {
		p.Warn("warning: the options -I, -L and -n are mutually exclusive; only the last counts")
	}
	if d.showsLimits {
		fmt.Fprintf(p.Stderr, "Size of command buffer we are actually using: %d\n", d.maxChars)
	}
	if d.command = flags.Args(); len(d.command) == 0 {
		d.command = []string{"echo"}
	}
	in, err := p.Input(d.file)
	if err != nil {
		return p.Fail(1, "Cannot open input file ‘%s’: %v", d.file, err)
	}
	defer in.Close()
	return d.run(&itemReader{
		in: bufio.NewReader(in), delimiter: d.delimiter, wholeLines: d.placeholder != "", last: d.last, limit: d.maxChars,
	})
}

func (d *dispatcher) run(items *itemReader) int {
	if d.maxProcs == 0 || d.maxProcs > maxProcs {
		d.maxProcs = maxProcs
	}
	d.slots = make(chan int, d.maxProcs)
	for slot := range d.maxProcs {
		d.slots <- slot
	}
	dispatch := d.appendItems
	if d.placeholder != "" {
		dispatch = d.substituteItems
	}
	err := dispatch(items)
	d.running.Wait()
	switch {
	case d.fatal.Load() != 0:
		return int(d.fatal.Load())
	case !errors.Is(err, io.EOF):
		return d.p.Fail(1, "%v", err)
	case d.failed.Load():
		return exitFailed
	}
	return 0
}

// substituteItems runs the command for each item. Like appendItems, it ends with io.EOF if all went well.
func (d *dispatcher) substituteItems(items *itemReader) error {
	for d.fatal.Load() == 0 {
		item, _, err := items.next()
		if err != nil {
			return err
		}
		d.start(slices.Concat(d.command[:1], substitute(d.command[1:], d.placeholder, item)))
	}
	return io.EOF
}

// appendItems runs the command with as many items after it as the limits allow.
func (d *dispatcher) appendItems(items *itemReader) error {
	var pending []string
	room := d.maxChars - commandSize(d.command)
	size, lines := 0, 0
	flush := func() {
		d.start(slices.Concat(d.command, pending))
		pending, size, lines = nil, 0, 0
	}
	for d.fatal.Load() == 0 {
		item, endsLine, err := items.next()
		if err == nil && len(item) >= room {
			err = errTooLong
		}
		if err != nil {
			if len(pending) > 0 || errors.Is(err, io.EOF) && !d.started && !d.skipEmpty {
				flush()
			}
			return err
		}
		if size+len(item) >= room {
			if d.maxLines > 0 || d.exact && d.maxArgs > 0 {
				return errors.New("argument list too long")
			}
			flush()
		}
		pending, size = append(pending, item), size+len(item)+1
		if endsLine {
			lines++
		}
		if len(pending) == d.maxArgs || endsLine && lines == d.maxLines {
			flush()
		}
	}
	return io.EOF
}

// start runs a command once a slot is free. If only one may run at a time, it waits for the end.
func (d *dispatcher) start(args []string) {
	slot := <-d.slots
	if d.fatal.Load() != 0 {
		d.slots <- slot
		return
	}
	d.started = true
	for i := range args { // an argument is a string of C
		args[i], _, _ = strings.Cut(args[i], "\x00")
	}
	if d.verbose {
		d.trace(args)
	}
	child := program.Child{Args: args}
	if d.slotName != "" {
		child.Args = slices.Concat([]string{"env", fmt.Sprintf("%s=%d", d.slotName, slot)}, args)
	}
	if d.file != "-" {
		child.Stdin = d.p.Stdin
	}
	d.running.Go(func() {
		exit, err := d.p.Start(child)
		d.ended(args[0], exit, err)
		d.slots <- slot
	})
	if d.maxProcs == 1 {
		d.running.Wait()
	}
}

func (d *dispatcher) trace(args []string) {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; arg == "" || strings.ContainsAny(arg, " \t\n!\"$&'()*;<=>?[\\^`|") {
			words[i] = rawtext.ShellWord(arg)
		}
	}
	d.saying.Lock()
	defer d.saying.Unlock()
	fmt.Fprintln(d.p.Stderr, strings.Join(words, " "))
}

func (d *dispatcher) ended(name string, exit int, err error) {
	switch {
	case errors.Is(err, program.ErrNotFound):
		d.abort(exitNotFound, name, startFailure(err))
	case err != nil:
		d.abort(exitCannotRun, name, startFailure(err))
	case exit == 255:
		d.abort(exitAborted, name, "exited with status 255; aborting")
	case exit == 128+int(syscall.SIGPIPE):
		d.abort(exitSignalled, name, "terminated by signal 13")
	case exit != 0:
		d.failed.Store(true)
	}
}

func (d *dispatcher) abort(exit int32, name, cause string) {
	if d.fatal.CompareAndSwap(0, exit) {
		d.saying.Lock()
		defer d.saying.Unlock()
		d.p.Warn("%s: %s", name, cause)
	}
}
