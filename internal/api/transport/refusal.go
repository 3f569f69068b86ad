package transport

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/durafs/durafs/internal/api"
)

// refusalOf reads the error of an answer whose status is not a success.
func refusalOf(resp *http.Response) error {
	var e api.Error
	switch {
	case resp.StatusCode == http.StatusNotModified:
		return api.Errorf(api.CodePrecondition, "the file still has a version that If-None-Match names")
	case json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&e) != nil || e.Code == "":
		return api.Errorf(api.CodeFailed, "the daemon answered %s", resp.Status)
	}
	return refusal{&e}
}

// refusal is the daemon's error, and also matches the standard library's error of the same meaning.
type refusal struct{ wire *api.Error }

func (r refusal) Error() string { return r.wire.Error() }
func (r refusal) Unwrap() error { return r.wire }

func (r refusal) Is(target error) bool {
	// A route that an older daemon lacks says nothing of a file.
	if r.wire.Missing == "route" || r.wire.Missing == "method" {
		return false
	}
	return errors.Is(standardError(r.wire.Code), target) || errors.Is(finerErrno(r.wire.Errno), target)
}

// finerErrno returns an errno that says more than the code with which it comes.
func finerErrno(name string) error {
	return map[string]error{
		"ELOOP": syscall.ELOOP, "ENAMETOOLONG": syscall.ENAMETOOLONG, "EFBIG": syscall.EFBIG,
		"EROFS": syscall.EROFS, "EPERM": syscall.EPERM, "EDQUOT": syscall.EDQUOT,
	}[name]
}

func standardError(code api.Code) error {
	switch code {
	case api.CodeNotFound, api.CodeNoWorkspace:
		return fs.ErrNotExist
	case api.CodeExists:
		return fs.ErrExist
	case api.CodeDenied, api.CodeUnauthorized:
		return fs.ErrPermission
	case api.CodeInvalid:
		return fs.ErrInvalid
	case api.CodeNotDir:
		return syscall.ENOTDIR
	case api.CodeIsDir:
		return syscall.EISDIR
	case api.CodeNotEmpty:
		return syscall.ENOTEMPTY
	case api.CodeNoSpace:
		return syscall.ENOSPC
	default:
		return nil
	}
}
