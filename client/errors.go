package client

import (
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// ErrUnreachable means that the daemon gave no answer, or only part of one. A
// change that was asked for may or may not have been made.
var ErrUnreachable = transport.ErrUnreachable

// Error is a failure that the daemon has reported. Find it with errors.As.
type Error = api.Error

// Code is the kind of an Error.
type Code = api.Code

// CodeOf returns the kind of an error. It is CodeFailed for one that has no kind.
func CodeOf(err error) Code { return api.CodeOf(err) }

// The kinds of error. A later daemon may have more.
const (
	CodeInvalid      = api.CodeInvalid
	CodeRefused      = api.CodeRefused
	CodeNoWorkspace  = api.CodeNoWorkspace
	CodeNotFound     = api.CodeNotFound
	CodeExists       = api.CodeExists
	CodeNotDir       = api.CodeNotDir
	CodeIsDir        = api.CodeIsDir
	CodeNotEmpty     = api.CodeNotEmpty
	CodeUnauthorized = api.CodeUnauthorized
	CodeDenied       = api.CodeDenied
	CodeBusy         = api.CodeBusy
	CodeLocked       = api.CodeLocked
	CodeForeign      = api.CodeForeign
	CodeNewerFormat  = api.CodeNewerFormat
	CodeDamaged      = api.CodeDamaged
	CodeNoSpace      = api.CodeNoSpace
	CodeStopping     = api.CodeStopping
	CodeOwned        = api.CodeOwned
	CodeUnavailable  = api.CodeUnavailable
	CodeChanged      = api.CodeChanged
	CodeExecBusy     = api.CodeExecBusy
	CodePrecondition = api.CodePrecondition
	CodeFailed       = api.CodeFailed
	CodeRateLimited  = api.CodeRateLimited
	CodeKeyReused    = api.CodeKeyReused
)
