package server

import (
	"errors"

	"github.com/durafs/durafs/internal/api"
)

// NoRoom is the error of a workspace that could not be opened for want of descriptors. Nothing has been done.
type NoRoom struct{}

func (e NoRoom) Error() string { return e.Unwrap().Error() }

func (NoRoom) Unwrap() error {
	return api.Errorf(api.CodeUnavailable, "the daemon has no descriptors to spare, since all its open workspaces are in use: "+
		"try again, or start it with a higher limit on open files")
}

// inviteRetry tells the client that it may send the same request again, if that is so.
func (c *call) inviteRetry(err error) error {
	if errors.As(err, new(NoRoom)) && !c.begun && !c.changed {
		c.w.Header().Set("Retry-After", "1")
	}
	return err
}
