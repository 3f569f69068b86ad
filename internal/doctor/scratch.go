package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/fusehost"
	"github.com/durafs/durafs/internal/rawtext"
)

const (
	stepWait = 30 * time.Second
	// graceWait is for what should take a moment.
	graceWait  = 5 * time.Second
	logName    = "log"
	tempPrefix = "durafs-doctor"
	// macHome has a space as the default does, so that runs and sockets are where they would be.
	macHome = "Application Support"
)

var errHangs = errors.New("it hangs")

// makeTemp makes a folder in which this user may mount, and returns its real path.
func makeTemp() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return "", err
	}
	if fusehost.AppArmorMayRefuse(filepath.Join(parent, "mount")) {
		parent = "/tmp"
	}
	if runtime.GOOS == "darwin" {
		parent = macParent(parent)
	}
	return os.MkdirTemp(parent, tempPrefix)
}

// macParent leaves room in the scratch home for an NFS socket, as the default home has and a Mac's own TMPDIR does not.
func macParent(temp string) string {
	const maxParent = 30
	if len(temp) > maxParent {
		return "/private/tmp"
	}
	return temp
}

func noTemp(err error) Finding {
	return finding("temp", Problem, `export TMPDIR="$HOME"`, "nothing can be tried without a temporary folder: %v", err)
}

// scratch is a folder with a home, a daemon and a mount point. Only child processes touch the
// mount: one that hangs can be left, where a thread would keep this process from ending.
type scratch struct {
	program, dir string
	home         home.Dir
	daemon       *os.Process // nil until it is started
	ended        chan struct{}
	orderly      atomic.Bool // it has ended, and cleared up after itself
}

func newScratch() (*scratch, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := makeTemp()
	if err != nil {
		return nil, err
	}
	name := "home"
	if runtime.GOOS == "darwin" {
		name = macHome
	}
	h, err := home.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &scratch{program: program, dir: dir, home: h, ended: make(chan struct{})}, nil
}

func (s *scratch) mountPoint() string { return filepath.Join(s.dir, "mount") }

// command knows nothing of the user's home, server or bucket, but keeps the choices of how to mount.
// It has its own session, so that Ctrl-C does not cut the clearing up short.
func (s *scratch) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "DURAFS_") && name != "DURAFS_FUSE_LOOP" && name != "DURAFS_NFS_TRANSPORT"
	})
	cmd.Env = append(cmd.Env, home.Variable+"="+string(s.home))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// start returns once the daemon answers.
func (s *scratch) start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, logName))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command("serve")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.daemon = cmd.Process
	go func() {
		s.orderly.Store(cmd.Wait() == nil)
		close(s.ended)
	}()
	ctx, cancel := context.WithTimeout(ctx, stepWait)
	defer cancel()
	for {
		if _, err := launch.Observe(ctx, s.home); err == nil {
			return nil
		}
		select {
		case <-s.ended:
			return errors.New("it exited as it started")
		case <-ctx.Done():
			return fmt.Errorf("it does not answer: %w", ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// durafs runs a command, and returns its output. It kills one that takes too long, and does not wait for it to end.
func (s *scratch) durafs(ctx context.Context, args ...string) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	defer func() { _ = cmd.Process.Kill() }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(stepWait):
		return nil, fmt.Errorf("%w: no answer in %v", errHangs, stepWait)
	case err := <-ended:
		if err == nil {
			return stdout.Bytes(), nil
		}
		complaint := strings.TrimPrefix(strings.TrimSpace(cmp.Or(stderr.String(), stdout.String(), err.Error())), "durafs: ")
		if detail, lacking := strings.CutPrefix(complaint, errLacking.Error()); lacking {
			return nil, fmt.Errorf("%w%s", errLacking, detail)
		}
		return nil, errors.New(complaint)
	}
}

// clear ends the daemon and its mounts, and removes the folder.
func (s *scratch) clear(ctx context.Context) Finding {
	var err error
	if s.daemon != nil {
		_ = s.daemon.Signal(syscall.SIGTERM)
		select {
		case <-s.ended:
		case <-time.After(graceWait):
			_ = s.daemon.Kill()
		}
		if !s.orderly.Load() {
			_, _ = s.durafs(ctx, "status") // starts another, which takes over what it has left
		}
		_, err = s.durafs(ctx, "stop", "--force")
	}
	if err == nil {
		err = os.RemoveAll(s.dir)
	}
	if err != nil {
		fix := fmt.Sprintf("%s=%s durafs stop --force && rm -r %s", home.Variable, rawtext.ShellWord(string(s.home)), rawtext.ShellWord(s.dir))
		return finding("cleanup", Problem, fix, "%s is left: %v", s.dir, err)
	}
	return finding("cleanup", OK, "", "nothing is left")
}
