package target

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/durafs/durafs/bench/internal/host"
)

// Run runs a durafs command, and returns its output.
func (d *Daemon) Run(ctx context.Context, args ...string) ([]byte, error) {
	return d.command(ctx, nil, args...)
}

// Folder is an empty folder on which the daemon can mount. Close clears it.
func (d *Daemon) Folder() string { return d.mountPoint }

// Home is the folder of its workspaces.
func (d *Daemon) Home() string { return d.home }

// Rest returns once the running daemon has nothing left to do, and its disk is written back.
func (d *Daemon) Rest(ctx context.Context) error {
	if _, err := d.status(ctx, "status", "--json"); err != nil {
		return err
	}
	return d.rest(ctx)
}

// PeakMiB returns the most memory that the running daemon has had.
func (d *Daemon) PeakMiB(ctx context.Context) (float64, error) {
	status, err := d.status(ctx, "status", "--json")
	if err != nil {
		return 0, err
	}
	peak, err := host.PeakMemory(status.PID)
	return float64(peak) / (1 << 20), err
}

// Server is how clients reach a daemon over TCP.
type Server struct{ URL, Token string }

// NewServer chooses a free port on loopback.
func NewServer(ctx context.Context, token string) (Server, error) {
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return Server{}, err
	}
	return Server{URL: "http://" + probe.Addr().String(), Token: token}, probe.Close()
}

// Serve starts `durafs serve` on loopback, in place of a daemon that is running.
func (d *Daemon) Serve(ctx context.Context) (Server, error) {
	server, err := NewServer(ctx, rand.Text())
	if err = errors.Join(err, d.stop(ctx)); err != nil {
		return Server{}, err
	}
	return d.ServeAs(ctx, server)
}

// Terminate sends SIGTERM to a daemon that was served, and waits for it to exit.
func (d *Daemon) Terminate(ctx context.Context) error {
	process := d.process.Load()
	err := process.Signal(syscall.SIGTERM)
	for err == nil && host.Running(process.Pid) {
		err = sleep(ctx, 5*time.Millisecond)
	}
	return err
}

// ServeAs starts `durafs serve` with a given address and token.
func (d *Daemon) ServeAs(ctx context.Context, server Server, flags ...string) (Server, error) {
	cmd := d.prepare(context.WithoutCancel(ctx), append([]string{"serve", "--listen", strings.TrimPrefix(server.URL, "http://")}, flags...)...)
	cmd.Env = append(cmd.Env, "DURAFS_TOKEN="+server.Token)
	if err := cmd.Start(); err != nil {
		return Server{}, err
	}
	d.process.Store(cmd.Process)
	go func() { _ = cmd.Wait() }()
	for began := time.Now(); ; {
		err := server.health(ctx)
		if err == nil {
			return server, nil
		}
		if sleep(ctx, 10*time.Millisecond) != nil || time.Since(began) > exitGrace {
			return Server{}, fmt.Errorf("durafs serve does not answer: %w", err)
		}
	}
}

func (s Server) health(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/health", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
