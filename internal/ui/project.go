package ui

import (
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

// folderPause is the least time between two reads of a project's folder.
const folderPause = 10 * time.Second

// hostFolder returns the folder of the host that the workspace's main follows, if it is a project's.
// Such a branch takes only an apply and its undo.
func (v *visit) hostFolder() string {
	summary, _ := admin.In(v.tree).Locate(v.ctx) // a token that may not ask reaches no project
	return string(summary.Folder)
}

// folderReads has when each project's folder was last read.
type folderReads struct {
	mu   sync.Mutex
	last map[string]time.Time
}

// due says whether a folder should be read now, and counts on that being done.
func (r *folderReads) due(folder string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.last[folder]) < folderPause {
		return false
	}
	if r.last == nil {
		r.last = map[string]time.Time{}
	}
	r.last[folder] = time.Now()
	return true
}

// readFolder has a project's main catch up with the user's own edits, so that conflicts with those show. A dry run of
// any branch's apply does that.
func (v *visit) readFolder(branch api.Ref) {
	if folder := v.hostFolder(); folder != "" && v.folders.due(folder) {
		_, _ = v.on(branch).Apply(v.ctx, api.ApplyOptions{DryRun: true}) // a real apply reports its own errors
	}
}
