package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

const (
	notRunning = "not running; the next command starts it"
	// lowDisk is about what one workspace's log can take.
	lowDisk = 64 << 20
	ownHome = "export " + home.Variable + `="$HOME/durafs"`
)

func unusableHome(err error) Finding { return finding("home", Problem, ownHome, "%v", err) }

func checkDisk(h home.Dir) Finding {
	var disk unix.Statfs_t
	if err := unix.Statfs(string(h), &disk); err != nil {
		return unusableHome(err)
	}
	free := disk.Bavail * uint64(disk.Bsize)
	switch {
	case onNetwork(&disk):
		return finding("home", Problem, "export "+home.Variable+`="/var/tmp/durafs-$USER"`, "%s is on a network file system, where SQLite's locks do not hold", h)
	case free < lowDisk:
		return finding("home", Problem, "durafs list  # then, for each: durafs gc WS", "%s has only %s free", h, humanize.IBytes(free))
	}
	return finding("home", OK, "", "%s, with %s free", h, humanize.IBytes(free))
}

func checkConfig(h home.Dir) Finding {
	path := h.Config()
	if _, err := runner.LoadConfig(path); err != nil {
		return finding("config", Problem, "${EDITOR:-vi} "+rawtext.ShellWord(path), "%v", err)
	}
	return finding("config", OK, "", "valid, or absent")
}

// checkDaemon returns the daemon's state, and then any trouble that it reports.
func checkDaemon(ctx context.Context, h home.Dir) []Finding {
	status, err := launch.Observe(ctx, h)
	switch {
	case errors.Is(err, launch.ErrNotRunning):
		return []Finding{finding("daemon", OK, "", notRunning)}
	case errors.Is(err, launch.ErrCrashed):
		return []Finding{finding("daemon", Problem, "durafs status", "%v", err)}
	case errors.Is(err, launch.ErrSuspended):
		return []Finding{finding("daemon", Problem, fmt.Sprintf("kill -CONT %d", status.PID), "pid %d does not answer, since it is suspended", status.PID)}
	case err != nil && status.PID == 0:
		return []Finding{finding("daemon", Problem, "durafs status", "%v: see %s", err, h.Log())}
	case status.Protocol != api.Protocol && status.Protocol != 0:
		return []Finding{finding("daemon", Problem, "durafs stop", "pid %d is durafs %s, which speaks another protocol", status.PID, status.Version)}
	case err != nil:
		return []Finding{finding("daemon", Problem, fmt.Sprintf("kill -9 %d; durafs status", status.PID),
			"pid %d does not answer; it may be busy, and killing it loses what is not yet committed: see %s", status.PID, h.Log())}
	}
	findings := []Finding{finding("daemon", OK, "", "pid %d, durafs %s", status.PID, status.Version)}
	for _, ws := range status.Open {
		if ws.Failure != "" {
			findings = append(findings, finding("workspace", Problem, "durafs export "+rawtext.ShellWord(string(ws.Name))+" rescued",
				"%s has changes that are not on disk; free some space, or export it to another disk: %s", ws.Name, ws.Failure))
		}
	}
	for _, m := range status.Mirrors {
		if m.Failure != "" {
			findings = append(findings, finding("mirror", Problem, "durafs sync "+rawtext.ShellWord(string(m.Dir)), "the last sync of %s failed: %s", m.Dir, m.Failure))
		}
	}
	return findings
}
