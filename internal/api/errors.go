package api

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/durafs/durafs/internal/rawtext"
)

// Code is the kind of an Error, for programs to act on.
type Code string

// The kinds of error.
const (
	CodeInvalid      Code = "invalid"
	CodeRefused      Code = "refused"
	CodeNoWorkspace  Code = "no_workspace"
	CodeNotFound     Code = "not_found"
	CodeExists       Code = "exists"
	CodeNotDir       Code = "not_dir"
	CodeIsDir        Code = "is_dir"
	CodeNotEmpty     Code = "not_empty"
	CodeUnauthorized Code = "unauthorized"
	CodeDenied       Code = "denied"
	CodeBusy         Code = "busy"
	CodeLocked       Code = "locked"
	CodeForeign      Code = "foreign"
	CodeNewerFormat  Code = "newer_format"
	CodeDamaged      Code = "damaged"
	CodeNoSpace      Code = "no_space"
	CodeStopping     Code = "stopping"
	CodeOwned        Code = "owned"
	CodeUnavailable  Code = "unavailable"
	CodeUnpushed     Code = "unpushed"
	CodeChanged      Code = "changed"
	CodeExecBusy     Code = "EEXEC_BUSY"
	CodePrecondition Code = "precondition_failed"
	CodeFailed       Code = "failed"
)

// Error is a failure as it crosses the wire.
type Error struct {
	Code    Code           `json:"code"`
	Message rawtext.String `json:"message"`
	// Missing says what is not there, with CodeNotFound and CodeNoWorkspace: "file", "branch", "run" and so on.
	Missing string `json:"missing,omitempty"`
	// Errno names the number that a file system would give for the failure, such as "ELOOP", if there is one.
	Errno string `json:"errno,omitempty"`
}

func (e *Error) Error() string { return string(e.Message) }

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: rawtext.String(fmt.Sprintf(format, args...))}
}

// Missing returns an Error of CodeNotFound, which says what kind of thing is not there.
func Missing(what, format string, args ...any) error {
	return &Error{Code: CodeNotFound, Missing: what, Message: rawtext.String(fmt.Sprintf(format, args...))}
}

// MissingOf returns what an error of CodeNotFound says is not there. Those of other packages say it by a method.
func MissingOf(err error) string {
	var says interface{ Missing() string }
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Missing
	} else if errors.As(err, &says) {
		return says.Missing()
	}
	return "file"
}

// CodeOf returns the code of an Error, or the one that fits an error of the standard library.
// The server knows those of the daemon's own packages too.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	switch {
	case errors.Is(err, fs.ErrInvalid):
		return CodeInvalid
	case errors.Is(err, fs.ErrClosed):
		return CodeStopping
	case errors.Is(err, io.ErrUnexpectedEOF):
		return CodeInvalid
	case errors.Is(err, fs.ErrNotExist):
		return CodeNotFound
	case errors.Is(err, fs.ErrExist):
		return CodeExists
	case errors.Is(err, fs.ErrPermission):
		return CodeDenied
	}
	return CodeFailed
}
