//go:build linux

package fusefs

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// A step asks the announcer for one call.
type step struct {
	Mount    string
	Minor    uint32 // of the mount's device number
	ReadOnly bool
	Secret   string // the lobby's name
	// Path leads to the folder whose number is Dir, from the mount's root or from the lobby.
	InLobby bool
	Path    []string
	Dir     uint64

	Call call
	Name string // in that folder; empty for the folder itself
	Node uint64 // that the name leads to
}

// A call is named for what the announcer does. Its comment has the events that follow.
type call uint8

const (
	callAttrib     call = iota // IN_ATTRIB
	callModify                 // IN_MODIFY
	callClose                  // IN_CLOSE_WRITE
	callCloseGhost             // the same, but only for the folder's watchers
	callCreate                 // IN_CREATE, IN_MODIFY, IN_CLOSE_WRITE
	callMknod                  // IN_CREATE
	callMkdir                  // IN_CREATE
	callUnlink                 // IN_DELETE, and IN_DELETE_SELF if the node has no name left
	callRmdir                  // likewise
)

// isStaged says whether a call needs its name to seem other than it is.
func (c call) isStaged() bool { return c >= callCloseGhost }

// These errors are stage's answers to the announcer. On neither does the kernel drop an entry, or try again.
const (
	nameCleared = syscall.EALREADY
	calledOff   = syscall.ECANCELED
)

// An outcome is how a step has ended.
type outcome uint8

const (
	done       outcome = iota // or a later change has overtaken it
	moved                     // the path does not lead to the folder
	refused                   // the announcer's user may not make the call
	inUse                     // the kernel holds the node, and the cue was not bold
	notMounted                // the mount is not at that path
	readOnly                  // the mount is, and the announcer's user cannot get round that
	broken                    // there is no announcer
)

var errReadOnly = errors.New("it is read-only, which needs root and Linux 5.12")

// announcer is the process that makes the calls. The server cannot make them itself: killed
// during one, it would wait for its own answer for ever. This process gets an error then.
type announcer struct {
	cmd      *exec.Cmd
	input    io.Closer
	steps    *gob.Encoder
	outcomes *gob.Decoder
}

func startAnnouncer(command []string) (*announcer, error) {
	cmd := exec.Command(command[0], command[1:]...)
	// It keeps no folder busy, and gets no signal from a terminal.
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the announcer: %w", err)
	}
	a := &announcer{cmd, input, gob.NewEncoder(input), gob.NewDecoder(output)}
	// Its first word says that it is ready, so that no step's turn has to last for its start.
	if err := a.outcomes.Decode(new(outcome)); err != nil {
		a.stop()
		return nil, fmt.Errorf("start the announcer: %w", err)
	}
	return a, nil
}

func (a *announcer) ask(s step) (result outcome, err error) {
	if err = a.steps.Encode(s); err == nil {
		err = a.outcomes.Decode(&result)
	}
	if err != nil {
		return broken, fmt.Errorf("the announcer has ended: %w", err)
	}
	return result, nil
}

// stop returns when the process has gone.
func (a *announcer) stop() {
	_ = a.input.Close()
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait() // which reports the kill
}

// Announce is all that an [Announcer] has to do. It takes its
// work from standard input, answers on standard output, and returns when the mount has no more.
func Announce() error {
	runtime.LockOSThread() // the server knows its calls by their thread
	defer runtime.UnlockOSThread()
	steps, outcomes := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for result := done; ; {
		if err := outcomes.Encode(result); err != nil {
			return err
		}
		var s step
		if err := steps.Decode(&s); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		result = s.perform()
	}
}
