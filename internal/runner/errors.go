package runner

import (
	"errors"
	"fmt"
	"io/fs"
)

var (
	// ErrBusy refuses a run past the limit.
	ErrBusy = errors.New("EEXEC_BUSY")
	// ErrMemory means that a backend ended a job for taking more memory than its limit.
	ErrMemory = errors.New("the run took more memory than its backend allows")

	errTimeout   = errors.New("the run timed out")
	errCancelled = errors.New("the run was cancelled")
	errOutput    = errors.New("the run wrote more output than its backend allows")
)

// kinded has its own text, and matches a general error.
type kinded struct {
	text string
	kind error
}

func (k kinded) Error() string { return k.text }
func (k kinded) Unwrap() error { return k.kind }

func invalid(format string, args ...any) error {
	return kinded{fmt.Sprintf(format, args...), fs.ErrInvalid}
}

// absent is the error for a run or a backend that does not exist.
type absent struct {
	kinded
	what string
}

// Missing is for api.MissingOf.
func (a absent) Missing() string { return a.what }

func missing(what, format string, args ...any) error {
	return absent{kinded{fmt.Sprintf(format, args...), fs.ErrNotExist}, what}
}
