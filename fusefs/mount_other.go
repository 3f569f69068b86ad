//go:build !linux

package fusefs

import (
	"errors"
	"fmt"

	"github.com/durafs/durafs/billyfs"
)

// Server serves one mount.
type Server struct{}

// Available says why FUSE cannot be used: this is not Linux.
func Available() error { return fmt.Errorf("FUSE mounts need Linux: %w", errors.ErrUnsupported) }

// Mount fails as Available does.
func Mount(*billyfs.FS, string, Options) (*Server, error) { return nil, Available() }

// Unmount fails as Available does.
func (*Server) Unmount() error { return Available() }

// Detach fails as Available does.
func (*Server) Detach() error { return Available() }

// Done returns nil: there are no mounts.
func (*Server) Done() <-chan struct{} { return nil }

// Announce fails as Available does.
func Announce() error { return Available() }

// IsDead finds no dead mount.
func IsDead(string) bool { return false }

// ClearDead finds nothing to clear.
func ClearDead(string) (cleared bool, err error) { return false, nil }

// Abort finds nothing to abort.
func Abort(string) error { return nil }
