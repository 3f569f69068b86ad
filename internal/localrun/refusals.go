package localrun

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
)

const (
	maxRefusedHosts = 20
	// maxLog is the size at which the log of refusals is set aside, in place of the one before it.
	maxLog = 1 << 20
)

// noteRefusal does not write to the terminal, which is the command's.
func (r *run) noteRefusal(branch, host string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	host = rawtext.Name(fmt.Sprintf("%.253s", host))
	if len(r.result.Refused) < maxRefusedHosts && !slices.Contains(r.result.Refused, host) {
		r.result.Refused = append(r.result.Refused, host)
	}
	path := filepath.Join(r.project.State, "refused.log")
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		_ = os.Rename(path, path+".1")
	}
	if log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		defer log.Close()
		if _, err := fmt.Fprintln(log, time.Now().UTC().Format(time.RFC3339), branch, host); err == nil {
			r.result.Log = path
		}
	}
}
