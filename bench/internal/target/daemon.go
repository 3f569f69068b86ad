package target

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/bench/internal/host"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

const (
	workspace      = "bench"
	commandTimeout = 2 * time.Minute
)

// BuildDurafs builds the durafs command, as it is released, into dir.
func BuildDurafs(ctx context.Context, dir string) (binary string, err error) {
	binary = filepath.Join(dir, "durafs")
	// go run keeps the linked program in the build cache, where go build would link it anew each time.
	cmd := exec.CommandContext(ctx, "go", "run", "-buildvcs=false", "-exec", "cp", "github.com/durafs/durafs/cmd/durafs", binary)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build durafs (run this inside its repository, or name a binary with --durafs): %w\n%s",
			err, bytes.TrimSpace(out))
	}
	return binary, nil
}

// Daemon is a durafs daemon with a private DURAFS_HOME and one workspace, driven
// through the durafs command as a user drives it.
type Daemon struct {
	// Env is added to the environment of its commands.
	Env []string
	// Descriptors, unless it is 0, is their limit on open files, soft and hard.
	Descriptors int

	binary, root, home, mountPoint string
	// serve is the command that mounts or exports the workspace.
	serve []string

	// process is the daemon last seen. Close may read it while a hung call is in flight.
	process atomic.Pointer[os.Process]
}

// Status is the part of `durafs status WS --json` that the benchmark reads.
type Status struct {
	PID  int              `json:"pid"`
	Rows map[string]int64 `json:"rows"`
}

// NewDaemon prepares a daemon's folders under scratch. The first command starts it.
func NewDaemon(binary, scratch string) (*Daemon, error) {
	root, err := os.MkdirTemp(scratch, "durafs-")
	if err != nil {
		return nil, err
	}
	d := &Daemon{binary: binary, root: root, home: filepath.Join(root, "home"), mountPoint: root + "-mount"}
	return d, errors.Join(os.Mkdir(d.home, 0o700), os.Mkdir(d.mountPoint, 0o755))
}

func (d *Daemon) prepare(ctx context.Context, args ...string) *exec.Cmd {
	cmd := shielded(ctx, d.binary, args...)
	if d.Descriptors != 0 {
		cmd = shielded(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -n %d && exec "$0" "$@"`, d.Descriptors), d.binary}, args...)...)
	}
	// An inherited DURAFS_SERVER would turn the benchmark on the user's own daemon.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DURAFS_") })
	cmd.Env = slices.Concat(fakebucket.Isolate(cmd.Env), d.Env, []string{"DURAFS_HOME=" + d.home})
	return cmd
}

// command lets a command finish even if ctx ends: a mount that was cut short
// could appear after the clean-up.
func (d *Daemon) command(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	return d.commandIn(ctx, "", stdin, args...)
}

// RunIn runs a durafs command in a working folder.
func (d *Daemon) RunIn(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return d.commandIn(ctx, dir, nil, args...)
}

func (d *Daemon) commandIn(ctx context.Context, dir string, stdin []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
	defer cancel()
	cmd := d.prepare(ctx, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("durafs %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// Status reports on the daemon and its workspace.
func (d *Daemon) Status(ctx context.Context) (Status, error) {
	return d.status(ctx, "status", workspace, "--json")
}

func (d *Daemon) status(ctx context.Context, args ...string) (Status, error) {
	out, err := d.command(ctx, nil, args...)
	if err != nil {
		return Status{}, err
	}
	var status Status
	if err := json.Unmarshal(out, &status); err != nil {
		return Status{}, fmt.Errorf("read the output of durafs status: %w", err)
	}
	if status.PID <= 0 {
		return Status{}, fmt.Errorf("durafs status names no pid: %s", out)
	}
	process, err := os.FindProcess(status.PID)
	if err != nil {
		return Status{}, err
	}
	d.process.Store(process)
	return status, nil
}

// Put writes a whole file with `durafs fs put`.
func (d *Daemon) Put(ctx context.Context, name string, data []byte) error {
	return d.PutIn(ctx, workspace, name, data)
}

// PutIn is Put for any workspace.
func (d *Daemon) PutIn(ctx context.Context, workspace, name string, data []byte) error {
	_, err := d.command(ctx, data, "fs", "put", workspace, "/"+name)
	return err
}

// Collect runs `durafs gc`.
func (d *Daemon) Collect(ctx context.Context) error {
	_, err := d.command(ctx, nil, "gc", workspace)
	return err
}

// Mount mounts the workspace over FUSE. Closing the target closes d. On a host
// that mounts no FUSE server at all, the error is a [host.UnsupportedError].
func (d *Daemon) Mount(ctx context.Context) (*Target, error) {
	d.serve = []string{"mount", workspace, d.mountPoint, "--via", "fuse"}
	if _, err := d.start(ctx); err != nil {
		probe, probeErr := Null(ctx, d.root)
		if probeErr == nil {
			return nil, errors.Join(err, probe.Close(ctx))
		} else if host.IsUnsupported(probeErr) {
			return nil, probeErr
		}
		return nil, err
	}
	return mounted(ctx, NameDurafs, "`durafs mount --via fuse`, with its defaults", d.mountPoint, d)
}

// start runs d.serve, and returns its output.
func (d *Daemon) start(ctx context.Context) ([]byte, error) {
	out, err := d.command(ctx, nil, d.serve...)
	if err == nil {
		_, err = d.Status(ctx)
	}
	return out, err
}

// MountWithStockLoop is Mount, for a daemon that has not started yet.
func (d *Daemon) MountWithStockLoop(ctx context.Context) (*Target, error) {
	d.Env = append(d.Env, "DURAFS_FUSE_LOOP=stock")
	t, err := d.Mount(ctx)
	if err == nil {
		t.Name, t.About = NameStockLoop, "durafs on go-fuse's own loop, which never polls"
	}
	return t, err
}

// PID is that of the daemon last seen.
func (d *Daemon) PID() int { return d.process.Load().Pid }

// EvictStore drops the database's pages from the page cache.
func (d *Daemon) EvictStore() error { return evictAll(d.home) }

func evictAll(dir string) error {
	if err := host.SyncFS(dir); err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return host.Evict(path)
	})
}

func (d *Daemon) rest(ctx context.Context) error {
	// A checkpoint that waits for the disk looks idle, and goes on after the sync.
	pid := d.PID()
	for range 2 {
		if err := errors.Join(awaitIdle(ctx, pid), host.SyncFS(d.home)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) reclaim(ctx context.Context) error {
	// The kernel lets go of deleted files after unlink has returned, and only then can they be freed.
	if err := awaitIdle(ctx, d.PID()); err != nil {
		return err
	}
	if err := d.Collect(ctx); err != nil {
		return err
	}
	return d.rest(ctx)
}

func (d *Daemon) chill(ctx context.Context) error { return d.Restart(ctx, true) }

// Restart gives the mount a new daemon, and may drop the store from the host's cache in between.
func (d *Daemon) Restart(ctx context.Context, evict bool) error {
	err := d.stop(ctx)
	if err != nil {
		return err
	}
	if evict {
		err = d.EvictStore()
	}
	_, startErr := d.start(ctx)
	return errors.Join(err, startErr)
}

// Remount repeats the command that mounted the workspace.
func (d *Daemon) Remount(ctx context.Context) error {
	_, err := d.command(ctx, nil, d.serve...)
	return err
}

// stop returns once the daemon has exited, and kills one that will not.
func (d *Daemon) stop(ctx context.Context) error {
	process := d.process.Load()
	if process == nil {
		_, err := d.command(ctx, nil, "stop")
		return err
	}
	killer := time.AfterFunc(exitGrace, func() { _ = process.Kill() })
	_, err := d.command(ctx, nil, "stop")
	for deadline := time.Now().Add(2 * exitGrace); host.Running(process.Pid) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	if !killer.Stop() {
		err = errors.Join(err, fmt.Errorf("the durafs daemon (pid %d) did not stop within %v, and was killed", process.Pid, exitGrace))
	}
	return err
}

// Close stops the daemon, which ends its mount, and removes its files. It may be called twice.
func (d *Daemon) Close(ctx context.Context) error { return d.close(ctx) }

func (d *Daemon) close(ctx context.Context) error {
	if _, err := os.Stat(d.root); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	stopErr := d.stop(ctx)
	if err := host.Detach(ctx, d.mountPoint); err != nil {
		return errors.Join(stopErr, err)
	}
	return errors.Join(stopErr, os.RemoveAll(d.mountPoint), os.RemoveAll(d.root))
}
