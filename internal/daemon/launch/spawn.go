package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/daemon/home"
)

// BackgroundFlag is the flag of the serve command with which a daemon is started
// by another command.
const BackgroundFlag = "background"

// ReplicaVariable names the environment variable that turns replication on. A daemon has that of the command that started it.
const ReplicaVariable = "DURAFS_REPLICA"

// The variables with the replica's other settings.
const (
	RetainVariable     = "DURAFS_RETAIN"
	KeyVariable        = "DURAFS_REPLICA_KEY"
	RecipientsVariable = "DURAFS_REPLICA_RECIPIENTS"
)

// spawn starts a daemon, and returns once it has recovered and is listening.
func spawn(ctx context.Context, h home.Dir, warn func(string)) error {
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot start the daemon: %w", err)
	}
	log, err := os.OpenFile(h.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("cannot start the daemon: %w", err)
	}
	defer func() { _ = log.Close() }()
	reports, reportsIn, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("cannot start the daemon: %w", err)
	}
	defer func() { _ = reports.Close() }()

	withholdDescriptors()
	cmd := exec.Command(program, "serve", "--"+BackgroundFlag)
	cmd.Dir = "/"
	cmd.Env = append(cmd.Environ(), home.Variable+"="+string(h))
	for _, name := range []string{KeyVariable, RecipientsVariable} { // since the daemon has another working folder
		if path := strings.TrimSpace(os.Getenv(name)); path != "" {
			if path, err := filepath.Abs(path); err == nil {
				cmd.Env = append(cmd.Env, name+"="+path)
			}
		}
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{reportsIn}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	_ = reportsIn.Close()
	if err != nil {
		return fmt.Errorf("cannot start the daemon: %w", err)
	}
	go func() { _ = cmd.Wait() }()

	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { tellOfUpgrade(ctx, h, warn) })
	stopWatching := func() { cancel(); watching.Wait() }
	defer stopWatching()
	return hear(reports, h, func(warning string) {
		stopWatching() // warn is for one goroutine
		warn(warning)
	})
}

// tellOfUpgrade says why a start takes long. A daemon gives no status before it upgrades or has started.
func tellOfUpgrade(ctx context.Context, h home.Dir, warn func(string)) {
	daemon := admin.NewClient(h.Dial)
	defer daemon.Close()
	_ = poll(ctx, h, func(ctx context.Context) (bool, error) { // the start reports any failure
		status, err := daemon.Status(ctx)
		for _, ws := range status.Open {
			if ws.Upgrade != nil {
				warn(fmt.Sprintf("waiting for %s to be upgraded: 'durafs status' shows how far that has got", ws.Name))
			}
		}
		return err == nil, nil
	})
}

// withholdDescriptors keeps what this process inherited from passing to the
// daemon, where a stray pipe would keep the caller waiting for its end.
func withholdDescriptors() {
	open, err := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	for fd := 3; err != nil && fd < 1024; fd++ {
		syscall.CloseOnExec(fd)
	}
}
