package server

import (
	"errors"
	"net/http"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

func wireError(err error) *api.Error {
	e := &api.Error{Code: codeOf(err), Message: rawtext.String(err.Error()), Errno: errnoOf(err)}
	switch e.Code {
	case api.CodeNotFound:
		e.Missing = api.MissingOf(err)
	case api.CodeNoWorkspace:
		e.Missing = "workspace"
	}
	return e
}

// errnoOf names the errno that a mount would give for a failure, or is empty if that would say nothing.
func errnoOf(err error) string {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return e.Errno
	}
	switch errno := billyfs.Errno(err); errno {
	case unix.EIO:
		return ""
	case unix.ESTALE: // a request names a path, and no inode
		return "ENOENT"
	default:
		return unix.ErrnoName(errno)
	}
}

func statusOf(e *api.Error) int {
	if e.Missing == missingMethod {
		return http.StatusMethodNotAllowed
	}
	switch e.Code {
	case api.CodeInvalid, api.CodeRefused:
		return http.StatusBadRequest
	case api.CodeUnauthorized:
		return http.StatusUnauthorized
	case api.CodeDenied:
		return http.StatusForbidden
	case api.CodeNoWorkspace, api.CodeNotFound:
		return http.StatusNotFound
	case api.CodeExists, api.CodeNotDir, api.CodeIsDir, api.CodeNotEmpty, api.CodeBusy, api.CodeLocked, api.CodeForeign, api.CodeNewerFormat, api.CodeOwned, api.CodeUnpushed, api.CodeChanged:
		return http.StatusConflict
	case api.CodePrecondition:
		return http.StatusPreconditionFailed
	case api.CodeKeyReused:
		return http.StatusUnprocessableEntity
	case api.CodeExecBusy, api.CodeRateLimited:
		return http.StatusTooManyRequests
	case api.CodeNoSpace:
		return http.StatusInsufficientStorage
	case api.CodeStopping, api.CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// codeOf gives each error of the daemon the code with which it crosses the wire.
func codeOf(err error) api.Code {
	if e := (*api.Error)(nil); errors.As(err, &e) {
		return e.Code
	}
	if errors.As(err, new(*replica.OwnedError)) {
		return api.CodeOwned
	}
	for _, known := range []struct {
		err  error
		code api.Code
	}{
		{sync.ErrRefused, api.CodeRefused},
		{replica.ErrLost, api.CodeOwned},
		{replica.ErrUnsent, api.CodeUnavailable},
		{replica.ErrUnavailable, api.CodeUnavailable},
		{runner.ErrBusy, api.CodeExecBusy},
		{vfscore.ErrNoSpace, api.CodeNoSpace},
		{vfscore.ErrDamaged, api.CodeDamaged},
		{vfscore.ErrForeign, api.CodeForeign},
		{vfscore.ErrNewerFormat, api.CodeNewerFormat},
		{vfscore.ErrLocked, api.CodeLocked},
		{vfscore.ErrNotDir, api.CodeNotDir},
		{vfscore.ErrIsDir, api.CodeIsDir},
		{vfscore.ErrNotEmpty, api.CodeNotEmpty},
		{vfscore.ErrReadOnly, api.CodeDenied},
		{vfscore.ErrNameTooLong, api.CodeInvalid},
		{vfscore.ErrTooLarge, api.CodeInvalid},
		{vfscore.ErrLoop, api.CodeInvalid},
	} {
		if errors.Is(err, known.err) {
			return known.code
		}
	}
	return api.CodeOf(err)
}
